"""A trip or a mission in the simulator, whose caller chooses each action."""

import numpy as np

from robot_ql.experiments.sim_trial import SimulatedRun, Trial
from robot_ql.floorplan.plan import CHARGER
from robot_ql.floorplan.world import World
from robot_ql.geometry import Pose
from robot_ql.navigation.actions import Action, ActionResult, ActionStatus, Ending, Interrupt, Stay, Sweep
from robot_ql.navigation.goal import Goal
from robot_ql.navigation.navigator import Navigator
from robot_ql.routing.graph import NO_MOVE
from robot_ql.routing.route_mdp import RouteMDP
from robot_ql.routing.trip_state import TripState
from robot_ql.tasks.collect.return_energy import only_seen_open
from robot_ql.tasks.go.agent import GoAgent, GoPolicy
from robot_ql.tasks.go.asker import STANDSTILL


class DrivenTrip(TripState):
    """What a `ModelTrip` looks up, this drives on the robot's own sensors."""

    def __init__(
        self,
        world: World,
        routes: RouteMDP,
        start: Pose,
        goal: Goal,
        shut_doors: frozenset[int],
        rng: np.random.Generator,
    ) -> None:
        super().__init__(routes, start.point)
        run = SimulatedRun(world, GoPolicy(routes), Trial(start, goal, shut_doors, (int(rng.integers(2**63)),)))
        self.simulator, self._navigator = run.simulator, Navigator(run.loop)
        self._flat: Interrupt | None = (lambda _: run.simulator.battery.empty) if goal.mission else None

    def move(self, move: int) -> ActionResult:
        return self.do(self._graph.action(move, self._plan, set()))

    def stand(self, seconds: float) -> ActionResult:
        result = self.execute(Stay(NO_MOVE, seconds))
        self.observe(STANDSTILL, result)
        return result

    def do(self, action: Action) -> ActionResult:
        result = self.execute(action)
        self.observe(action, result)
        return result

    def execute(self, action: Action) -> ActionResult:
        """Without taking in the result."""
        result = self._navigator.execute(action, self._flat)
        return result._replace(status=ActionStatus.EMPTY) if self.simulator.battery.empty else result


class DrivenMission:
    """What a `ModelMission` looks up, this drives. The charge is the gauge's."""

    def __init__(self, world: World, routes: RouteMDP, shut_doors: frozenset[int], rng: np.random.Generator) -> None:
        self._routes, self._home = routes, Goal(CHARGER, routes.plan.charger_room, dock=True, mission=True)
        self.trip = DrivenTrip(world, routes, routes.plan.require_charger(), self._home, shut_doors, rng)
        self.charge = 1.0
        self.swept: set[int] = set()
        self.ending: Ending | None = None

    def move(self, move: int) -> ActionResult:
        return self._take(self.trip.move(move))

    def stand(self, seconds: float) -> ActionResult:
        return self._take(self.trip.stand(seconds))

    def sweep(self) -> ActionResult:
        self.swept.add(self.trip.room)
        return self._take(self.trip.do(Sweep()))

    def go_home(self) -> ActionResult:
        routes, trip = self._routes, self.trip
        values = routes.values(self._home.room, seen=only_seen_open(routes, trip.seen))
        agent = GoAgent(routes, values, self._home, trip)
        total = ActionResult(ActionStatus.DONE, trip.room, trip.position, 0.0)
        while not isinstance(decision := agent.decide(), Ending):
            result = trip.execute(decision.action)
            agent.observe(decision.action, result)
            total = self._take(result)._replace(
                seconds=total.seconds + result.seconds,
                energy=total.energy + result.energy,
                pieces=total.pieces + result.pieces,
            )
        self.ending = decision
        return total

    def _take(self, result: ActionResult) -> ActionResult:
        self.charge, self.ending = result.charge, self.trip.ending
        return result
