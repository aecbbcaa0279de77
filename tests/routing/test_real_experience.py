"""What a real robot met outranks what a simulation assumed, in any order and at any odds."""

from dataclasses import replace

import numpy as np
import pytest

import robot_ql
from robot_ql.navigation.actions import ActionStatus
from robot_ql.routing.experience import Experience
from robot_ql.routing.records import EpisodeRecord, SweepRecord
from robot_ql.routing.route_mdp import bare_routes
from robot_ql.tasks.collect.room_model import RoomModel

from .conftest import driven

ROUTES = bare_routes(robot_ql.load_world("flat").plan)
PLAN, GRAPH, PLANNED = ROUTES.plan, ROUTES.graph, ROUTES.estimates.seconds
HALL = int(np.bincount(GRAPH.move_rooms).argmax())
MET, UNMET = (int(move) for move in GRAPH.moves_from(HALL)[:2])
ELSEWHERE = int(np.flatnonzero(GRAPH.move_rooms != HALL)[-1])
OTHER_ROOM = int(GRAPH.move_rooms[ELSEWHERE])
DRAIN = 1 / (60 * PLAN.robot.battery_minutes)


def traversal(move, pace=1.0, stop=ActionStatus.DONE, drain=DRAIN):
    seconds = pace * PLANNED[move]
    return driven(PLAN, GRAPH, move, seconds, stop, drain * seconds)


def trip(*traversals, sweeps=()):
    return EpisodeRecord(1.0, True, 0, False, traversals, sweeps)


@pytest.fixture(params=["before", "after", "between"])
def knowing(request):
    """Four real trips among 400 simulated ones."""

    def experience(real, simulated):
        real, simulated = [real._replace(real=True)], [simulated] * 100
        orders = {"before": real * 4 + simulated * 4, "after": simulated * 4 + real * 4}
        return Experience(GRAPH, PLAN, orders.get(request.param, (real + simulated) * 4))

    return experience


@pytest.mark.parametrize(
    ("met", "assumed"), [(ActionStatus.BLOCKED, ActionStatus.DONE), (ActionStatus.DONE, ActionStatus.BLOCKED)]
)
def test_door_odds(knowing, met, assumed):
    experience = knowing(
        trip(traversal(MET, stop=met)), trip(traversal(MET, stop=assumed), traversal(UNMET, stop=assumed))
    )
    doors = GRAPH.moves["door"][[MET, UNMET]]
    chances = experience.routes.estimates.open_chance[doors]
    assert chances == pytest.approx([0.99, 0.01] if met == ActionStatus.DONE else [0.13, 1], abs=0.01)
    assert experience.transitions.sightings[doors].sum(axis=1).tolist() == [4, 400]


@pytest.mark.parametrize(("met", "assumed"), [(3, 1), (1, 3), (3, 3)])
def test_times_and_paces(knowing, met, assumed):
    simulated = trip(*(traversal(move, assumed) for move in (MET, UNMET, ELSEWHERE)))
    estimates = knowing(trip(traversal(MET, met)), simulated).routes.estimates
    assert (estimates.seconds / PLANNED)[[MET, UNMET, ELSEWHERE]] == pytest.approx([met, met, assumed], rel=0.1)
    assert estimates.pace[[HALL, OTHER_ROOM]] == pytest.approx([met, assumed], rel=0.1)


@pytest.mark.parametrize("assumed", [(1, 3), (3, 1)])
def test_a_move_that_no_real_robot_made_keeps_what_is_its_own(knowing, assumed):
    estimates = knowing(trip(traversal(MET)), trip(*map(traversal, (MET, UNMET), assumed))).routes.estimates
    assert (estimates.seconds / PLANNED)[[MET, UNMET]] == pytest.approx([1, assumed[1]], rel=0.12)


@pytest.mark.parametrize(("met", "assumed"), [(2, 1), (1, 2)])
def test_yields_and_drains(knowing, met, assumed):
    drains = {1: 0.65 * DRAIN, 2: DRAIN}

    def sweep(room, times):
        return SweepRecord(PLAN.rooms[room], 1.0, 0, 100 * times, 100 * times * drains[times], 10 * times)

    simulated = trip(sweeps=(sweep(HALL, assumed), sweep(OTHER_ROOM, assumed)))
    yields, rooms = RoomModel(knowing(trip(sweeps=(sweep(HALL, met),)), simulated)).yields(), [HALL, OTHER_ROOM]
    assert yields.pieces[rooms] == pytest.approx([10 * met, 10 * assumed], rel=0.1)
    assert yields.sweep_seconds[rooms] == pytest.approx([100 * met, 100 * assumed], rel=0.1)
    assert yields.drain[rooms] == pytest.approx(drains[met], rel=0.1)


def test_a_sweep_that_was_barely_begun_says_little(knowing):
    real, simulated = (
        trip(sweeps=(sweep,))
        for sweep in (
            SweepRecord(PLAN.rooms[HALL], 0.01, 0, 1, DRAIN, 0),
            SweepRecord(PLAN.rooms[HALL], 1, 0, 99, 0.1, 20),
        )
    )
    assert RoomModel(knowing(real, simulated)).yields().pieces[HALL] > 18


def test_resuming_does_not_reopen_a_door_that_the_robot_found_shut(ring):
    table = robot_ql.train(ring(), trips=8)
    move = table.graph.move_names.index("a-b")
    found_shut = EpisodeRecord(
        5.0, True, 0, True, (driven(table.world.plan, table.graph, move, 5.0, ActionStatus.BLOCKED),), ()
    )
    table = replace(table, history=table.history + (found_shut,) * 4)
    habit = robot_ql.findings(table).doors["a-b"]
    table = robot_ql.resume(table, trips=12)
    assert robot_ql.findings(table).doors["a-b"] == habit
    assert habit == (pytest.approx(0.13, abs=0.01), 0, 4)
    assert robot_ql.run(table, "a", "c").rooms == ["a", "d", "c"]
