"""Doing once, with no robot, whatever is slow the first time.

Numba compiles each kernel on its first call, which on a Raspberry Pi would leave the robot standing in a
doorway for a minute.
"""

import numpy as np

from robot_ql.floorplan.plan import Plan
from robot_ql.localization.global_localization import find_poses
from robot_ql.localization.symmetry import symmetries
from robot_ql.motion.planner import Destination, Surroundings, driving_distance, find_path
from robot_ql.motion.pure_pursuit_controller import PurePursuit
from robot_ql.motion.viewpoints import landmark_viewpoint
from robot_ql.navigation.actions import ActionFeedback, Decision
from robot_ql.navigation.control_loop import ControlLoop
from robot_ql.navigation.goal import Goal
from robot_ql.robot.dummy import DummyRobot
from robot_ql.tasks.task import Task

_TICKS = 10


def warm_up(task: Task, goal: Goal, plan: Plan) -> None:
    """`plan` has the robot that will drive."""
    spot = plan.start_spot(goal.room)
    loop = ControlLoop(plan, DummyRobot(plan.robot), spot)
    for _ in range(_TICKS):
        loop.tick(0.0, 0.0)
    find_poses(plan, loop.localizer.sightings, loop.pose[:])
    symmetries(plan)
    loop.localizer.outline()
    if berth := loop.berth():
        berth.room(loop.stopping_distance)
        berth.breached_by(np.array([loop.pose.point]))
    landmark_viewpoint(plan, Surroundings(plan, loop.pose.point, 1.0, loop.obstacles, berth), ())

    loop.obstacles.forget()
    path = find_path(plan, spot.point, goal.room, Destination(spot.ahead(0.3).point, 1.0), loop.obstacles)
    if path is not None:
        PurePursuit(plan.robot, path, stop_at_end=True).steer(spot, plan.clearance_at(*spot.point))
        loop.obstacles.crowds(path, plan.robot.radius)
    driving_distance(plan, goal.room, spot.point, spot.point)

    policy = task.policy(explain=True)
    task.routes.values(goal.room)
    # One decision only: with a user's `policy=` the first is to stand still, so the function is not called.
    decision = policy.agent(goal, spot.point, 1.0, np.random.default_rng(0)).decide()
    if isinstance(decision, Decision) and decision.interrupt:
        decision.interrupt(ActionFeedback(spot.point, 1.0, 1.0))
    task.warm_up()
