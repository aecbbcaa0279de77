"""The fast executor: each move takes the time that the estimates give it, with no physics."""

from robot_ql.navigation.actions import NO_DOOR, Action, ActionResult, ActionStatus, Cross, Interrupt, Reach, Stay
from robot_ql.routing.route_mdp import RouteMDP


class ModelExecutor:
    """Carries out moves by looking them up."""

    def __init__(self, routes: RouteMDP, place: int, shut_doors: frozenset[int]) -> None:
        self._graph, self._estimates, self._place, self._shut = (routes.graph, routes.estimates, place, shut_doors)

    def execute(self, action: Action, interrupt: Interrupt | None = None) -> ActionResult:
        status, seconds, door = ActionStatus.DONE, action.seconds if isinstance(action, Stay) else 0.0, NO_DOOR
        if isinstance(action, Cross | Reach):
            door = action.doors[0] if isinstance(action, Cross) else action.door
            if door in self._shut:
                status, seconds = ActionStatus.BLOCKED, self._estimates.shut_seconds[action.move]
            else:
                seconds = self._estimates.seconds[action.move]
            self._place = int(self._graph.moves["target" if status == ActionStatus.DONE else "shut"][action.move])
        room = int(self._graph.places["room"][self._place])
        return ActionResult(status, room, self._graph.point(self._place), float(seconds), door)
