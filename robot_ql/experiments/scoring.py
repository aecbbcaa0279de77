"""Judging a robot's claims by the true pose, in a world that may differ from its plan."""

import math

from robot_ql.experiments.oracle import true_matching
from robot_ql.floorplan.plan import NO_ROOM, Plan
from robot_ql.geometry import wrap
from robot_ql.navigation.actions import Ending
from robot_ql.navigation.goal import TOLERANCE_METRES, TOLERANCE_RADIANS, Goal
from robot_ql.simulation.conditions import passable
from robot_ql.simulation.simulator import Simulator
from robot_ql.tasks.results import EpisodeReport


def at_goal(goal: Goal, plan: Plan, simulator: Simulator) -> bool:
    """Rooms and spots are matched by name."""
    true, pose = simulator.world.plan, simulator.pose
    if goal.dock:
        return simulator.charging()
    if goal.point is None:
        room = true.room_at(*pose.point)
        return room != NO_ROOM and true.rooms[room] == plan.rooms[goal.room]
    point, heading = true_matching(plan, true).moved(goal.point), goal.heading
    if goal.name in true.layout.spots:
        point, heading = true.locate(goal.name, "")
    facing = heading is None or abs(wrap(pose.heading - heading)) <= TOLERANCE_RADIANS
    return facing and math.dist(pose.point, point) <= TOLERANCE_METRES


def false_claims(report: EpisodeReport, plan: Plan, simulator: Simulator) -> int:
    """A wrong word on whether it is at its goal, and each door that it called shut and could have passed."""
    world, matching = simulator.world, true_matching(plan, simulator.world.plan)
    wrong = report.ending == Ending.UNREACHABLE if at_goal(report.goal, plan, simulator) else report.ending.success
    called_shut = [
        (matching.doors.get(door), matching.moved(position)) for door, position in report.called_shut.items()
    ]
    return wrong + sum(
        door is not None and door not in simulator.shut_doors and passable(world, door, position)
        for door, position in called_shut
    )
