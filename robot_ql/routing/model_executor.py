"""The fast executor: each move takes the time that the estimates give it, with no physics."""

from robot_ql.navigation.actions import NO_DOOR, Action, ActionResult, ActionStatus, Cross, Interrupt, Reach, Stay
from robot_ql.routing.route_mdp import RouteMDP


def outcome(routes: RouteMDP, move: int, door: int, shut: bool) -> tuple[int, ActionResult]:
    """The place at which a move ends, and its result."""
    place = int(routes.graph.moves["shut" if shut else "target"][move])
    seconds = (routes.estimates.shut_seconds if shut else routes.estimates.seconds)[move]
    return place, _result(routes, ActionStatus.BLOCKED if shut else ActionStatus.DONE, place, seconds, door)


class ModelExecutor:
    """Carries out moves by looking them up."""

    def __init__(self, routes: RouteMDP, place: int, shut_doors: frozenset[int]) -> None:
        self._routes, self._place, self._shut = routes, place, shut_doors

    def execute(self, action: Action, interrupt: Interrupt | None = None) -> ActionResult:
        if not isinstance(action, Cross | Reach):
            seconds = action.seconds if isinstance(action, Stay) else 0.0
            return _result(self._routes, ActionStatus.DONE, self._place, seconds, NO_DOOR)
        door = action.doors[0] if isinstance(action, Cross) else action.door
        self._place, result = outcome(self._routes, action.move, door, door in self._shut)
        return result


def _result(routes: RouteMDP, status: ActionStatus, place: int, seconds: float, door: int) -> ActionResult:
    return ActionResult(
        status, int(routes.graph.places["room"][place]), routes.graph.point(place), float(seconds), door
    )
