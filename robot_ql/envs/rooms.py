"""A world as a Gymnasium environment, with an action for each door."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import gymnasium
import numpy as np
from gymnasium import spaces

from robot_ql.errors import InputError
from robot_ql.experiments.oracle import informed_routes
from robot_ql.experiments.sim_trial import SimulatedRun, Trial
from robot_ql.floorplan.world import World, as_world
from robot_ql.navigation.actions import Action, ActionResult, Stay
from robot_ql.navigation.goal import Goal
from robot_ql.routing.model_executor import ModelExecutor
from robot_ql.routing.route_mdp import bare_routes
from robot_ql.routing.trip_state import TripState
from robot_ql.simulation.conditions import draw_shut_doors
from robot_ql.tasks.go.agent import GoPolicy


class RoomsEnv(gymnasium.Env[Any, Any]):
    """Get to the goal room in the fewest seconds. docs/gymnasium.md describes the spaces and the rewards."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 2}  # noqa: RUF012

    def __init__(
        self,
        world: World | str | Path = "six_rooms",
        goal: str | None = None,
        physics: bool = False,
        observation: Literal["discrete", "vector"] = "discrete",
        render_mode: str | None = None,
    ) -> None:
        if observation not in ("discrete", "vector"):
            raise InputError(f"observation is '{observation}'. Choose from: discrete, vector.")
        self.world, self.render_mode = as_world(world), render_mode
        self._physics, self._vector = physics, observation == "vector"
        plan = self._plan = self.world.plan
        self._routes = bare_routes(plan) if physics else informed_routes(self.world)
        graph = self._graph = self._routes.graph
        self._goals = list(range(len(plan.rooms))) if goal is None else [plan.room_number(goal, "goal")]
        self._origins = {room: self._routes.origins(room) for room in self._goals}
        if not any(self._origins.values()):
            raise InputError(f"{plan.source}: no goal can be reached from another room. Add a door.")
        self._move_by_door = np.full((len(graph.places), len(plan.doors)), -1)
        self._move_by_door[graph.moves["source"], graph.moves["door"]] = np.arange(len(graph.moves))
        # As long as the longest move, so that an illegal action is never a cheap way to pass a step.
        self._wasted_seconds = float(np.ceil(informed_routes(self.world).estimates.seconds.max()))
        self.action_space = spaces.Discrete(len(plan.doors))
        self.observation_space = (
            spaces.Box(-1, 1, (2 * len(plan.rooms) + len(plan.doors) + 2,), np.float32)
            if self._vector
            else spaces.Discrete(len(graph.places) * len(self._goals))
        )
        self._sim: SimulatedRun | None = None
        self._sketch: Any = None

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        """`options` may name a `start` room and a `goal`."""
        super().reset(seed=seed)
        self.close()
        plan, rng, options = self._plan, self.np_random, options or {}
        goals = [goal for goal in self._goals if self._origins[goal]]
        self._goal = plan.room_number(options["goal"], "goal") if "goal" in options else goals[rng.integers(len(goals))]
        if self._goal not in goals:
            raise InputError(f"goal: {options['goal']} is not a goal that this environment can reach.")
        origins = self._origins[self._goal]
        room = (
            plan.room_number(options["start"], "start") if "start" in options else origins[rng.integers(len(origins))]
        )
        if room not in origins:
            raise InputError("start: give a room that is not the goal, and from which doors lead to it.")
        start, self._shut = plan.start_spot(room), draw_shut_doors(self.world, rng)
        self._trip = TripState(self._routes, start.point)
        self._execute: Callable[[Action], ActionResult] = ModelExecutor(self._routes, room, self._shut).execute
        if self._physics:
            trial = Trial(start, Goal.in_room(plan, self._goal), self._shut, (int(rng.integers(2**63)),))
            self._sim = SimulatedRun(self.world, GoPolicy(self._routes), trial)
            self._execute = self._sim.supervisor.execute
        return self._observe(), self._info()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        trip, door = self._trip, int(action)
        move = int(self._move_by_door[trip.place, door]) if 0 <= door < len(self._plan.doors) else -1
        chosen: Action = self._graph.action(move, self._plan, set()) if move >= 0 else Stay(move, self._wasted_seconds)
        result = self._execute(chosen)
        if move >= 0:
            trip.observe(chosen, result)
        info = self._info() | {"illegal": move < 0, "stop": result.status.name.lower()}
        arrived = trip.room == self._goal and not trip.ending
        # Being lost or shut in is no achievement, so it cuts the episode short and does not end it.
        truncated = not arrived and (trip.ending is not None or not self.action_masks().any())
        return self._observe(), -result.seconds, arrived, truncated, info

    def action_masks(self) -> np.ndarray:
        """True for each legal action, under the name that maskable learners look for."""
        return np.asarray(self._move_by_door[self._trip.place] >= 0)

    def render(self) -> Any:
        if self.render_mode != "rgb_array":
            return None
        if self._sketch is None:
            from robot_ql.views.sketch import Sketch

            self._sketch = Sketch(self.world)
        position = self._sim.simulator.pose.point if self._sim else self._trip.position
        return self._sketch.draw(position, self._goal, self._shut)

    def close(self) -> None:
        if self._sim:
            self._sim.simulator.close()
            self._sim = None

    def _observe(self) -> Any:
        trip, rooms = self._trip, len(self._plan.rooms)
        if not self._vector:
            return self._goals.index(self._goal) * len(self._graph.places) + trip.place
        vector = np.zeros(2 * rooms + len(self._plan.doors) + 2, np.float32)
        vector[[trip.room, rooms + self._goal]] = 1
        doors = vector[2 * rooms : -2]
        doors[list(trip.seen.shut)], doors[list(trip.seen.open)] = -1, 1
        corner, far_corner = np.reshape(self._plan.bounds, (2, 2))
        vector[-2:] = (2 * (trip.position - corner) / (far_corner - corner) - 1).clip(-1, 1)
        return vector

    def _info(self) -> dict[str, Any]:
        rooms, place = self._plan.rooms, self._graph.place_names[self._trip.place]
        mask = self.action_masks().astype(np.int8)
        return {"action_mask": mask, "room": rooms[self._trip.room], "goal": rooms[self._goal], "place": place}
