"""The `go` task on the fast model."""

import numpy as np
import pytest
from scipy.sparse import csgraph, csr_array

from robot_ql import load_world
from robot_ql.navigation.actions import ActionStatus, Ending
from robot_ql.navigation.goal import Goal
from robot_ql.routing.model_executor import ModelExecutor
from robot_ql.routing.route_mdp import bare_routes
from robot_ql.routing.transition_model import MoveSample, TransitionModel
from robot_ql.supervisor.episode import run_episode
from robot_ql.tasks.go.agent import GoPolicy

ROUTES = bare_routes(load_world("house").plan)
PLAN, GRAPH = ROUTES.plan, ROUTES.graph


def trip(policy, start, goal, shut=frozenset()):
    agent = policy.agent(Goal.in_room(PLAN, goal), PLAN.start_spot(start).point, 1.0, np.random.default_rng(0))
    return run_episode(agent, ModelExecutor(ROUTES, start, shut))


def rooms_entered(episode):
    return [PLAN.rooms[outcome.room] for _, outcome in episode.steps if outcome.seconds]


def looks(transitions, pattern, door=0):
    move = int(np.flatnonzero(GRAPH.moves["door"] == door)[0])
    for is_open in pattern:
        transitions.add_trip([MoveSample(move, door, bool(is_open), 5, 1)], False, len(PLAN.doors))
    return transitions.estimates().open_chance[door]


def test_expected_sweeps_find_dijkstras_times():
    moves, count = GRAPH.moves, len(GRAPH.places)
    backwards = csr_array((ROUTES.estimates.seconds, (moves["target"], moves["source"])), (count, count))
    for goal in range(len(PLAN.rooms)):
        seconds = csgraph.dijkstra(backwards, indices=np.flatnonzero(GRAPH.arrivals(goal)), min_only=True)
        values = ROUTES.values(goal)
        legal = ~np.isnan(values)
        assert -values[legal] == pytest.approx((ROUTES.estimates.seconds + seconds[moves["target"]])[legal], abs=0.01)


def test_the_table_alone_chooses_the_route():
    start, goal = PLAN.rooms.index("r1"), PLAN.rooms.index("r3")
    values = ROUTES.values(goal)
    assert rooms_entered(trip(GoPolicy(ROUTES, {goal: values}), start, goal)) == ["r3"]
    values[np.array(GRAPH.move_names) == "r1-r3"] = -1000
    values[(np.array(GRAPH.move_names) == "r1-r2") & (GRAPH.move_rooms != start)] = -1000
    assert rooms_entered(trip(GoPolicy(ROUTES, {goal: values}), start, goal)) == ["r2", "r4", "r3"]


@pytest.mark.parametrize("seed", range(25))
def test_whatever_is_shut_a_trip_arrives_if_it_can_and_never_loops(seed):
    rng = np.random.default_rng(seed)
    shut = frozenset(np.flatnonzero(rng.random(len(PLAN.doors)) < 0.4).tolist())
    start, goal = rng.choice(len(PLAN.rooms), 2, replace=False).tolist()
    links = np.zeros((len(PLAN.rooms),) * 2)
    for number, door in enumerate(PLAN.doors):
        links[door.rooms] += number not in shut
    parts = csgraph.connected_components(links, directed=False)[1]
    episode = trip(GoPolicy(ROUTES), start, goal, shut)
    assert episode.ending == (Ending.ARRIVED if parts[start] == parts[goal] else Ending.UNREACHABLE)
    tries = [outcome.door for _, outcome in episode.steps if outcome.status == ActionStatus.BLOCKED]
    assert max(map(tries.count, tries), default=0) <= 2


def test_values_that_lead_in_a_circle_are_repaired_on_the_way():
    nonsense = np.where(np.isnan(ROUTES.values(11)), np.nan, -GRAPH.moves["metres"])
    assert trip(GoPolicy(ROUTES, {11: nonsense}), 0, 11).ending == Ending.ARRIVED


def test_door_odds_are_learned_and_follow_a_change_either_way():
    transitions = TransitionModel(GRAPH, PLAN)
    assert looks(transitions, [0, 0, 1, 0, 0] * 8) == pytest.approx(0.2, abs=0.04)
    assert looks(transitions, [1] * 10) > 0.9
    assert looks(transitions, [0] * 10) < 0.25


def test_a_door_counts_once_in_a_trip():
    transitions = TransitionModel(GRAPH, PLAN)
    transitions.add_trip([MoveSample(0, 3, False, 5, 1)] * 4, False, len(PLAN.doors))
    assert transitions.sightings[3].tolist() == [1, 0]


def test_doubt_about_a_door_grows_while_it_goes_untried():
    transitions = TransitionModel(GRAPH, PLAN)
    looks(transitions, [0] * 20)
    before = transitions.doubt()[0]
    looks(transitions, [1] * 200, door=1)
    assert transitions.doubt()[0] > 3 * before


def test_one_slow_move_tells_about_the_rest_of_its_room_only():
    transitions, planned = TransitionModel(GRAPH, PLAN), ROUTES.estimates.seconds
    for _ in range(5):
        transitions.add_trip(
            [MoveSample(0, int(GRAPH.moves["door"][0]), True, 2.5 * planned[0], 1)], False, len(PLAN.doors)
        )
    ratios, same_room = transitions.estimates().seconds / planned, GRAPH.move_rooms == GRAPH.move_rooms[0]
    assert ratios[same_room] == pytest.approx(2.5, abs=0.15)
    assert ratios[~same_room] == pytest.approx(1)
