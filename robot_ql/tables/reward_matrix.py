"""Fitting a user's reward matrix to the rooms and doors of a plan."""

from collections.abc import Mapping
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from robot_ql.errors import InputError
from robot_ql.floorplan.plan import Plan
from robot_ql.routing.graph_builders import room_graph
from robot_ql.textbook.cells import MOST_REWARD, whole_number
from robot_ql.textbook.exercise import state_named
from robot_ql.textbook.matrix import RewardMatrix, matrix_of, read_matrix

RoomRewards = dict[str, dict[str, float]]
"""Room to next room to reward, for the legal moves."""


def room_rewards(given: Any, plan: Plan, no_door: float | str | None = None) -> RoomRewards:
    """From a matrix file, a `RewardMatrix`, rows of numbers, or a mapping like the one that is returned."""
    where = str(given) if isinstance(given, str | Path) else "`rewards=`"
    if isinstance(given, str | Path):
        given = read_matrix(given, no_door)
    named = given if isinstance(given, Mapping) else _by_name(given, plan, where)
    rewards: RoomRewards = {room: {} for room in plan.rooms}
    graph, listed = room_graph(plan, stay=True), set()
    moves = set(map(graph.names_of, range(len(graph.moves))))
    for state, row in named.items():
        room = _room(state, plan, where)
        listed.add(room)
        if not isinstance(row, Mapping) or not all(
            isinstance(r, Real) and abs(float(r)) <= MOST_REWARD for r in row.values()
        ):
            raise InputError(f"{where}: the row '{state}' must map next rooms to finite numbers.")
        for next_state, reward in row.items():
            if (room, next_room := _room(next_state, plan, where)) not in moves:
                raise InputError(
                    f"{where}: has a move from {room} to {next_room}, but {plan.source} has no door that the robot can "
                    "take between them. Write -1 in that cell, or name the matrix's rows after the rooms."
                )
            rewards[room][next_room] = float(reward)
    if missing := [room for room in plan.rooms if room not in listed]:
        raise InputError(f"{where}: has no row for the room {missing[0]} of {plan.source}. Give it one for each room.")
    return rewards


def best_paid_room(rewards: RoomRewards) -> str:
    """The one room that it pays most to enter."""
    most = max((reward for row in rewards.values() for reward in row.values()), default=0.0)
    rooms = {room for row in rewards.values() for room, reward in row.items() if reward == most}
    if len(rooms) != 1:
        raise InputError("`rewards=`: no one room pays most to enter. Say where trips end, with `goal=ROOM`.")
    return rooms.pop()


def _by_name(given: Any, plan: Plan, where: str) -> RoomRewards:
    """Rows without names are the rooms in the order of the world file, unless the rooms are numbered like them."""
    matrix = given if isinstance(given, RewardMatrix) else matrix_of(given)
    states = matrix.states
    if not matrix.named and set(states) != set(plan.rooms):
        if len(states) != len(plan.rooms):
            raise InputError(
                f"{where}: has {len(states)} rows, and {plan.source} has {len(plan.rooms)} rooms. Give each room a row "
                "and a column."
            )
        states = tuple(plan.rooms)
    return {
        state: {states[column]: float(row[column]) for column in np.flatnonzero(~np.isnan(row))}
        for state, row in zip(states, matrix.rewards, strict=True)
    }


def _room(state: object, plan: Plan, where: str) -> str:
    """A spreadsheet may write the room 3 as 3.0."""
    number = None if str(state) in plan.rooms else whole_number(str(state))
    name = str(state if number is None else number)
    return plan.rooms[state_named(tuple(plan.rooms), name, f"{where}, as the rooms of {plan.source}")]
