"""The rubbish mission as a Gymnasium environment."""

import math
from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np
from gymnasium import spaces

from robot_ql.envs.rooms import wasted_seconds
from robot_ql.envs.world_env import Step, WorldEnv, check_flag
from robot_ql.errors import InputError
from robot_ql.experiments.driven_trip import DrivenMission
from robot_ql.experiments.model_mission import MissionTable, ModelMission
from robot_ql.experiments.oracle import informed_routes
from robot_ql.floorplan.world import RobotLike, WorldLike
from robot_ql.motion.planner import check_dock
from robot_ql.navigation.actions import ActionResult, Ending
from robot_ql.routing.route_mdp import bare_routes
from robot_ql.simulation.conditions import draw_shut_doors
from robot_ql.tasks.collect.reward import Costs
from robot_ql.tasks.collect.terms import CollectTerms
from robot_ql.tasks.go.limits import MAX_STEPS
from robot_ql.tasks.go.terms import ObservationForm, action_number, step_info

if TYPE_CHECKING:
    from robot_ql.views.sketch import Sketch

_ENERGY_COST = Costs().energy
_FINAL = (Ending.DOCKED, Ending.STRANDED)


class CollectEnv(WorldEnv):
    """Bring home the most pieces on one charge. No guard sends the robot home: that is for the learner to find out."""

    _mission: ModelMission | DrivenMission
    _pieces: int
    _steps: int

    def __init__(
        self,
        world: WorldLike = "flat",
        *,
        robot: RobotLike | None = None,
        physics: bool = False,
        observation: ObservationForm = "discrete",
        stranded_cost: float = 10.0,
        render_mode: str | None = None,
    ) -> None:
        super().__init__(world, robot, render_mode)
        physics = check_flag("physics", physics)
        if not isinstance(stranded_cost, int | float | np.number) or not 0 <= stranded_cost < math.inf:
            raise InputError(f"`stranded_cost=`: is {stranded_cost!r}. Give a number of pieces, 0 or more.")
        check_dock(self._plan)
        self._terms = terms = CollectTerms(
            bare_routes(self._plan) if physics else informed_routes(self.world), observation
        )
        self._table = None if physics else MissionTable(self.world)
        self._wasted_seconds, self._stranded_cost = wasted_seconds(self.world), float(stranded_cost)
        self._driven: DrivenMission | None = None
        self.action_space = spaces.Discrete(terms.actions)
        self.observation_space = (
            spaces.Box(-1, 1, (terms.size,), np.float32) if terms.vector else spaces.Discrete(terms.size)
        )

    def step(self, action: Any) -> Step:
        terms, mission = self._terms, self._mission
        if mission.ending:
            raise gymnasium.error.ResetNeeded("The mission is over. Call reset() for another.")
        result = self._try(action_number(action))
        illegal, result = result is None, result or mission.stand(self._wasted_seconds)
        self._pieces, self._steps = self._pieces + result.pieces, self._steps + 1
        # Counted here and not by a wrapper, or a robot that dawdled until the limit would keep its pieces.
        if self._steps >= MAX_STEPS and not mission.ending:
            mission.ending = Ending.STUCK
        reward, ending = result.pieces - _ENERGY_COST * result.energy, mission.ending
        info = terms.info(mission) | step_info(illegal, result.status)
        if ending:
            docked = ending == Ending.DOCKED
            # Only pieces that are brought home count.
            reward -= 0.0 if docked else self._pieces + self._stranded_cost
            info |= {"outcome": ending.value, "pieces": self._pieces * docked}
        terminated = ending in _FINAL
        return terms.observation(mission), reward, terminated, bool(ending) and not terminated, info

    def action_masks(self) -> np.ndarray:
        """True for each legal action, under the name that maskable learners look for."""
        return self._terms.mask(self._mission).astype(bool)

    def close(self) -> None:
        if self._driven:
            self._driven.trip.simulator.close()

    def _try(self, action: int) -> ActionResult | None:
        """None if it is illegal."""
        terms, mission = self._terms, self._mission
        if not (0 <= action < terms.actions and terms.mask(mission)[action]):
            return None
        if action == terms.sweep:
            return mission.sweep()
        return mission.go_home() if action == terms.go_home else mission.move(terms.moves[mission.trip.place][action])

    def _begin(self, options: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        rng, terms = self.np_random, self._terms
        self._shut, self._pieces, self._steps = draw_shut_doors(self.world, rng), 0, 0
        if self._table:
            self._mission = ModelMission(self._table, self._shut, rng)
        else:
            self.close()
            self._mission = self._driven = DrivenMission(self.world, terms.routes, self._shut, rng)
        return terms.observation(self._mission), terms.info(self._mission)

    def _draw(self, sketch: "Sketch") -> np.ndarray:
        mission, simulator = self._mission, self._driven.trip.simulator if self._driven else None
        swept = ", ".join(self._plan.rooms[room] for room in sorted(mission.swept)) or "nothing"
        return sketch.draw(
            simulator.pose if simulator else mission.trip.position,
            self._plan.require_charger().point,
            self._shut,
            simulator.rubbish if simulator else (),
            f"battery {100 * mission.charge:.0f} %, {self._pieces} pieces, swept {swept}",
        )
