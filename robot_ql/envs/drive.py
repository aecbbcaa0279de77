"""Driving by ranges as a Gymnasium environment."""

import math
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import shapely
from gymnasium import spaces

from robot_ql.arrays import Floats
from robot_ql.envs.world_env import Step, WorldEnv, check_choice
from robot_ql.errors import InputError
from robot_ql.experiments.scoring import at_goal
from robot_ql.experiments.simulation import LIDAR_BEAMS, Simulation, as_name
from robot_ql.floorplan.world import RobotLike, WorldLike
from robot_ql.geometry import Point, Pose, bearing, wrap
from robot_ql.navigation.control_loop import check_can_see
from robot_ql.navigation.goal import Goal, GoalName
from robot_ql.robot.interface import TICK_SECONDS
from robot_ql.simulation.scene import clutter_of
from robot_ql.simulation.sensed_robot import beams_of

if TYPE_CHECKING:
    from robot_ql.views.sketch import Sketch

_REWARDS = {"arrived": 10.0, "collision": -10.0, "keep_out": -10.0}
_COST_OF_A_TICK = 0.01
# A drawn start or goal leaves this gap round the robot, and the two are this far apart, where the room allows.
_GAP, _LEAST_APART = 0.2, 1.0


class DriveEnv(WorldEnv):
    """Steer to a goal without touching anything. Nothing brakes for the learner."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": round(1 / TICK_SECONDS)}  # noqa: RUF012
    option_names = ("start", "goal")
    _simulation: Simulation

    def __init__(
        self,
        world: WorldLike = "four_rooms",
        *,
        robot: RobotLike | None = None,
        goal: GoalName | None = None,
        pose: Literal["estimate", "true"] = "estimate",
        lidar_beams: int = LIDAR_BEAMS,
        render_mode: str | None = None,
    ) -> None:
        super().__init__(world, robot, render_mode)
        plan = self._plan
        check_can_see(plan.robot)
        check_choice("pose", pose, ("estimate", "true"))
        self._fixed_goal = None if goal is None else self._goal_named(goal)
        self._true_pose, self._lidar_beams = pose == "true", lidar_beams
        self._limits = np.array([plan.robot.top_speed, math.radians(plan.robot.top_turn_rate_deg)])
        self._open_floors: dict[int, Floats] = {}
        reach, across = beams_of(plan.robot, lidar_beams)[1], math.dist(plan.bounds[:2], plan.bounds[2:])
        self._low = np.array([*0 * reach, -1, -1, 0, -math.pi], np.float32)
        self._high = np.array([*reach, 1, 1, across, math.pi], np.float32)
        self.observation_space = spaces.Box(self._low, self._high, dtype=np.float32)
        self.action_space = spaces.Box(-1, 1, (2,), np.float32)

    def step(self, action: Any) -> Step:
        simulation, before = self._simulation, math.dist(self._simulation.pose.point, self._aim)
        simulation.step(*(_shares(action) * self._limits))
        outcome = self._outcome()
        reward = before - math.dist(simulation.pose.point, self._aim) - _COST_OF_A_TICK
        info = self._info()
        if outcome:
            reward += _REWARDS[outcome]
            info |= {"outcome": outcome, "is_success": outcome == "arrived"}
        return self._observe(), reward, outcome is not None, False, info

    def close(self) -> None:
        if hasattr(self, "_simulation"):
            self._simulation.close()

    def _begin(self, options: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        plan, rng = self._plan, self.np_random
        goal = self._goal_named(options["goal"]) if "goal" in options else self._fixed_goal
        start = plan.start_pose(as_name(options["start"])) if "start" in options else self._draw_start(goal)
        if goal is None:
            room = plan.room_at(*start.point)
            x, y = self._draw_point(room, start.point)
            goal = Goal(f"{x:.2f},{y:.2f}", room, (x, y))
        elif not (goal.point or goal.dock) and plan.room_at(*start.point) == goal.room:
            raise InputError(
                f"`options=`: start: is in the goal, {goal.name}. Give another room, or a point as the goal."
            )
        self.close()
        self._simulation = Simulation(self.world, start, seed=int(rng.integers(2**63)), lidar_beams=self._lidar_beams)
        self._goal, self._aim = goal, self._aim_of(goal)
        return self._observe(), self._info()

    def _goal_named(self, name: GoalName) -> Goal:
        """Any heading will do, since the observation has no place for one. A spot's name would bring its own back."""
        goal = Goal.of(self._plan, as_name(name))
        return goal._replace(name=",".join(f"{part:g}" for part in goal.point), heading=None) if goal.point else goal

    def _aim_of(self, goal: Goal) -> Point:
        return goal.point or (self._plan.require_charger() if goal.dock else self._plan.start_spot(goal.room)).point

    def _draw_start(self, goal: Goal | None) -> Pose:
        rng, rooms = self.np_random, list(range(len(self._plan.rooms)))
        if goal and not (goal.point or goal.dock):
            rooms.remove(goal.room)
        if not rooms:
            raise InputError("`goal=`: is the only room, so the robot is there already. Give a spot or x,y.")
        point = self._draw_point(rooms[rng.integers(len(rooms))], self._aim_of(goal) if goal else None)
        return Pose(*point, rng.uniform(-math.pi, math.pi))

    def _draw_point(self, room: int, away_from: Point | None) -> Point:
        points = self._open_floor(room)
        if away_from:
            apart = np.hypot(*(points - away_from).T)
            points = points[apart >= min(_LEAST_APART, apart.max())]
        x, y = points[self.np_random.integers(len(points))].tolist()
        return x, y

    def _open_floor(self, room: int) -> Floats:
        """Points that are clear of the plan, the clutter and any door that may be shut."""
        if room not in self._open_floors:
            plan, (window, floor) = self._plan, self._plan.main_floor(room)
            points = plan.grid.points(window, floor)
            doors = [plan.doors[door].outline(plan.doors[door].depth) for door in plan.doors_of[room]]
            others = shapely.distance(shapely.points(points), shapely.union_all([clutter_of(self.world), *doors]))
            gaps = np.fmin(plan.clearance[window][floor], others) - plan.robot.radius
            self._open_floors[room] = points[gaps >= min(_GAP, gaps.max())]
        return self._open_floors[room]

    def _outcome(self) -> str | None:
        simulation = self._simulation
        if simulation.keep_out_entries or simulation.collisions:
            return "keep_out" if simulation.keep_out_entries else "collision"
        return "arrived" if at_goal(self._goal, self._plan, simulation.simulator) else None

    def _observe(self) -> np.ndarray:
        senses = self._simulation.senses
        pose = self._simulation.pose if self._true_pose else senses.estimate
        goal = math.dist(pose.point, self._aim), wrap(bearing(pose.point, self._aim) - pose.heading)
        values = np.concatenate([senses.ranges, (senses.speed, senses.turn_rate) / self._limits, goal])
        return values.astype(np.float32).clip(self._low, self._high)

    def _info(self) -> dict[str, Any]:
        return {"true_pose": np.array(self._simulation.pose), "goal": np.array(self._aim)}

    def _draw(self, sketch: "Sketch") -> np.ndarray:
        simulation = self._simulation
        return sketch.draw(simulation.pose, self._aim, simulation.simulator.shut_doors, (), f"{simulation.time:.1f} s")


def _shares(action: Any) -> Floats:
    try:
        shares = np.asarray(action, dtype=float).reshape(2)
        if np.isfinite(shares).all():
            return shares.clip(-1, 1)
    except (TypeError, ValueError):
        pass
    raise InputError(f"The action is {action!r:.80}. Give two numbers from -1 to 1: the speed and the turn rate.")
