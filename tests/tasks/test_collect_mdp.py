from dataclasses import replace

import numpy as np
import pytest

from robot_ql import load_world
from robot_ql.routing.experience import Experience
from robot_ql.routing.records import EpisodeRecord
from robot_ql.routing.route_mdp import DoorObservations, bare_routes
from robot_ql.tasks.collect.mdp import GO_HOME, MOST_TRACKED_ROOMS, SWEEP, learn_collect_table
from robot_ql.tasks.collect.return_energy import ReturnEnergy
from robot_ql.tasks.collect.room_model import RoomModel

from ..routing.conftest import driven

# Two wings that mirror each other about the charger's room.
WINGS = """
rooms: {far_west: [0, 0, 3, 3], west: [3, 0, 6, 3], west_hall: [6, 0, 10, 3], home: [10, 0, 13, 3],
        east_hall: [13, 0, 17, 3], east: [17, 0, 20, 3], far_east: [20, 0, 23, 3]}
doors: [{at: [3, 1.5], width: 0.8}, {at: [6, 1.5], width: 0.8}, {at: [10, 1.5], width: 0.8},
        {at: [13, 1.5], width: 0.8}, {at: [17, 1.5], width: 0.8}, {at: [20, 1.5], width: 0.8}]
charger: {at: [11.5, 0.3], facing_deg: -90}
robot: {battery_minutes: 10}
"""


def experience_with(bare, slow_room):
    """Every move driven, at the plan's pace but in one room."""
    graph, seconds = bare.graph, bare.estimates.seconds.copy()
    if slow_room:
        seconds[graph.move_rooms == bare.plan.rooms.index(slow_room)] *= 5
    traversals = tuple(
        driven(bare.plan, graph, move, seconds[move], energy=seconds[move] / 600) for move in range(len(seconds))
    )
    return Experience(graph, bare.plan, [EpisodeRecord(0, True, 0, False, traversals, ())] * 3)


def turns_home(experience, name, charge):
    """Having swept all but the two far rooms."""
    rooms, routes = experience.plan.rooms, experience.routes
    swept = {room for room, each in enumerate(rooms) if not each.startswith("far")}
    table = learn_collect_table(routes, RoomModel(experience).yields(), swept=swept)
    choices, values = table.options(routes, rooms.index(name), charge, swept)
    return choices[values.argmax()] == GO_HOME


def test_at_the_same_charge_it_turns_home_only_where_the_way_back_has_proved_slow(write_world):
    bare = bare_routes(load_world(write_world(WINGS)).plan)
    decisions = {
        slow: [turns_home(experience_with(bare, slow), room, 0.2) for room in ("west", "east")]
        for slow in ("west_hall", "east_hall", None)
    }
    assert decisions == {"west_hall": [True, False], "east_hall": [False, True], None: [False, False]}


@pytest.mark.parametrize("minutes", [4, 30])
def test_drains_that_were_learned_for_another_battery_are_not_taken_at_face_value(write_world, minutes):
    learned = experience_with(bare_routes(load_world(write_world(WINGS)).plan), None)
    plan = load_world(write_world(WINGS.replace("minutes: 10", f"minutes: {minutes}"))).plan
    assert RoomModel(Experience(learned.graph, plan, learned.history)).yields().drain == pytest.approx(
        1 / 60 / minutes, rel=0.11
    )


def test_the_way_home_counts_only_on_doors_seen_open(ring):
    routes = bare_routes(load_world(ring("charger: {at: [0.3, 1.2], facing_deg: 180}")).plan)
    plan, drain = routes.plan, np.full(4, 1 / 600)
    long_way = {plan.door_number(name, "") for name in ("a-d", "c-d", "b-c")}
    near, far = (
        ReturnEnergy.by_doors_seen_open(routes, drain, DoorObservations(doors)).charge_needed(1, (3.5, 1))
        for doors in (long_way | {plan.door_number("a-b", "")}, long_way)
    )
    assert far - near > 8 / 600


def test_the_table_stays_bounded_in_a_larger_house():
    bare = bare_routes(load_world("house").plan)
    experience = Experience(bare.graph, bare.plan)
    table = learn_collect_table(experience.routes, RoomModel(experience).yields())
    assert 4 <= len(table.rooms) <= MOST_TRACKED_ROOMS
    assert table.values.nbytes < 10e6


def test_a_doubtful_gauge_leaves_the_chargers_room_for_last(write_world):
    experience = experience_with(bare_routes(load_world(write_world(WINGS)).plan), None)
    routes, rooms = experience.routes, experience.plan.rooms
    pieces = np.array([{"home": 4.0, "east": 4.5}.get(name, 0.0) for name in rooms])
    yields = replace(RoomModel(experience).yields(), pieces=pieces, sweep_seconds=np.full(len(rooms), 150.0))

    def loss_from_sweeping_home_first(doubt):
        table = learn_collect_table(routes, yields, charge=0.65, doubt=doubt)
        choices, values = table.options(routes, rooms.index("home"), 0.65, ())
        return values.max() - values[choices == SWEEP].item()

    assert loss_from_sweeping_home_first(0.07) > loss_from_sweeping_home_first(0.0) + 0.5
