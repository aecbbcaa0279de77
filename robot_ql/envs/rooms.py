"""A world as a Gymnasium environment, with an action for each door."""

from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium import spaces

from robot_ql.envs.world_env import Step, WorldEnv, check_flag
from robot_ql.errors import InputError
from robot_ql.experiments.driven_trip import DrivenTrip
from robot_ql.experiments.oracle import informed_routes
from robot_ql.floorplan.world import RobotLike, World, WorldLike
from robot_ql.navigation.goal import Goal
from robot_ql.routing.model_trip import ModelTrip, MoveTable
from robot_ql.routing.route_mdp import bare_routes
from robot_ql.simulation.conditions import draw_shut_doors
from robot_ql.tasks.go.terms import ObservationForm, RoomsTerms, action_number, step_info

if TYPE_CHECKING:
    from robot_ql.views.sketch import Sketch


def wasted_seconds(world: World) -> float:
    """What an illegal action takes: as long as the longest move, so that it is never a cheap way to pass a step."""
    return float(np.ceil(informed_routes(world).estimates.seconds.max(initial=1.0)))


class RoomsEnv(WorldEnv):
    """Get to the goal room in the fewest seconds."""

    option_names = ("start", "goal")
    _trip: ModelTrip | DrivenTrip

    def __init__(
        self,
        world: WorldLike = "six_rooms",
        goal: str | None = None,
        physics: bool = False,
        observation: ObservationForm = "discrete",
        render_mode: str | None = None,
        robot: RobotLike | None = None,
    ) -> None:
        super().__init__(world, robot, render_mode)
        physics = check_flag("physics", physics)
        routes = bare_routes(self._plan) if physics else informed_routes(self.world)
        self._terms = terms = RoomsTerms(routes, goal, observation)
        self._origins = {room: origins for room in terms.goals if (origins := routes.origins(room))}
        """For each goal that can be reached, the rooms from which."""
        if not self._origins:
            raise InputError(f"{self._plan.source}: no goal can be reached from another room. Add a door.")
        self._table = None if physics else MoveTable(routes)
        self._wasted_seconds = wasted_seconds(self.world)
        self._driven: DrivenTrip | None = None
        self.action_space = spaces.Discrete(terms.actions)
        self.observation_space = (
            spaces.Box(-1, 1, (terms.size,), np.float32) if terms.vector else spaces.Discrete(terms.size)
        )

    def step(self, action: Any) -> Step:
        terms, trip, goal = self._terms, self._trip, self._goal
        move = terms.moves[trip.place].get(action_number(action))
        result = trip.stand(self._wasted_seconds) if move is None else trip.move(move)
        arrived = trip.room == goal and not trip.ending
        # Being lost or shut in is no achievement, so it cuts the episode short and does not end it.
        truncated = not arrived and (trip.ending is not None or not terms.way_left(trip, goal))
        info = terms.info(trip, goal) | step_info(move is None, result.status)
        return terms.observation(trip, goal), -result.seconds, arrived, truncated, info

    def action_masks(self) -> np.ndarray:
        """True for each legal action, under the name that maskable learners look for."""
        return self._terms.mask(self._trip).astype(bool)

    def close(self) -> None:
        if self._driven:
            self._driven.simulator.close()

    def _begin(self, options: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        plan, rng, terms = self._plan, self.np_random, self._terms
        room, self._goal = self._draw_trip(options)
        self._shut = draw_shut_doors(self.world, rng)
        if self._table:
            self._trip = ModelTrip(self._table, room, self._shut)
        else:
            self.close()
            start, goal = plan.start_spot(room), Goal.in_room(plan, self._goal)
            self._trip = self._driven = DrivenTrip(self.world, terms.routes, start, goal, self._shut, rng)
        return terms.observation(self._trip, self._goal), terms.info(self._trip, self._goal)

    def _draw_trip(self, options: dict[str, Any]) -> tuple[int, int]:
        """The start and the goal, each as given or at random."""
        rng, goals = self.np_random, list(self._origins)
        given = {name: self._plan.room_number(str(room), f"`options=`: {name}") for name, room in options.items()}
        if "goal" in given:
            if given["goal"] not in goals:
                raise InputError(f"`options=`: goal: {options['goal']} is not a goal that this environment can reach.")
            goals = [given["goal"]]
        if "start" in given:
            goals = [goal for goal in goals if given["start"] in self._origins[goal]]
            if not goals:
                raise InputError(
                    "`options=`: start: give a room that is not the goal, and from which doors lead to it."
                )
        goal = goals[rng.integers(len(goals))]
        origins = self._origins[goal]
        return given["start"] if "start" in given else origins[rng.integers(len(origins))], goal

    def _draw(self, sketch: "Sketch") -> np.ndarray:
        robot = self._driven.simulator.pose if self._driven else self._trip.position
        return sketch.draw(robot, self._plan.start_spot(self._goal).point, self._shut)
