"""Where the robot is in the graph, and what its trip has shown so far."""

import math

from robot_ql.geometry import Point
from robot_ql.motion.planner import driving_distance
from robot_ql.navigation.actions import NO_DOOR, Action, ActionResult, ActionStatus, Cross, Ending, Halt, Reach, Stay
from robot_ql.routing.route_mdp import DoorObservations, RouteMDP
from robot_ql.routing.transition_model import Traversal

_MOST_SURPRISES = 6
_AT_PLACE_METRES, _TURNING_METRES = 0.6, 0.5
_FATAL = {ActionStatus.LOST: Ending.LOST, ActionStatus.EMPTY: Ending.STRANDED}
_GIVING_UP = {ActionStatus.STUCK: Ending.STUCK, ActionStatus.UNSAFE: Ending.LOST}


class TripState:
    """The place that the robot is at, and what it has seen and done on this trip."""

    def __init__(self, routes: RouteMDP, position: Point) -> None:
        self._graph, self._plan = routes.graph, routes.plan
        self.room, self.position = routes.plan.room_at(*position), position
        self.place = routes.graph.place_at(self.room, position)
        self.seen = DoorObservations()
        self.traversals: list[Traversal] = []
        self.ending: Ending | None = None
        self.gave_up = Ending.UNREACHABLE
        """How the trip ends if no way is left."""
        self._surprises = 0

    def observe(self, action: Action, outcome: ActionResult) -> bool:
        """Take in an outcome, and tell whether it has changed which ways are open."""
        graph, stop = self._graph, outcome.stop
        stretch = self._stretch(outcome.door)
        self.room, self.position = outcome.room, outcome.position
        self.ending = _FATAL.get(stop)
        self.gave_up = _GIVING_UP.get(stop, self.gave_up)
        if stop == ActionStatus.MOVED:
            # Doors that were judged from the wrong pose have not been seen at all.
            self._surprises += 1
            self.ending = Ending.LOST if self._surprises > _MOST_SURPRISES else None
            self.seen, self.traversals = DoorObservations(), []
        if not isinstance(action, Cross | Reach | Stay) or stop not in (
            ActionStatus.DONE,
            ActionStatus.BLOCKED,
            *_GIVING_UP,
        ):
            if stop != ActionStatus.DONE or not isinstance(action, Halt):
                self.place = graph.place_at(self.room, self.position)
            return stop == ActionStatus.MOVED
        move = graph.moves[action.move]
        if stop != ActionStatus.UNSAFE:  # which says nothing of the door
            self.traversals.append(Traversal(action.move, outcome.door, stop, outcome.seconds, outcome.energy, stretch))
        if stop == ActionStatus.DONE:
            self.place = int(move["target"])
            self.seen.open |= {outcome.door} - {NO_DOOR}
            return False
        if outcome.door == NO_DOOR:
            self.seen.blocked_places.add(int(move["target"]))
        else:
            self.seen.shut.add(outcome.door)
            self.seen.open.discard(outcome.door)
        in_place = graph.kind == "doors" and self.room == graph.places["room"][move["shut"]]
        self.place = int(move["shut"]) if in_place else graph.place_at(self.room, self.position)
        return True

    def _stretch(self, door: int) -> float:
        place = self._graph.point(self.place)
        if self._graph.kind != "doors" or door == NO_DOOR or math.dist(place, self.position) < _AT_PLACE_METRES:
            return 1.0
        target = self._plan.doors[door].centre.point
        driven, usual = (driving_distance(self._plan, self.room, target, each) for each in (self.position, place))
        return (driven + _TURNING_METRES) / (usual + _TURNING_METRES)

    def look_again(self) -> None:
        """Forget what was found shut."""
        self.seen = DoorObservations(self.seen.open)
        self.place = self._graph.place_at(self.room, self.position)


def news_of(routes: RouteMDP, outcome: ActionResult) -> str:
    if outcome.stop == ActionStatus.MOVED:
        return f"found itself in {routes.plan.rooms[outcome.room]}"
    what = "the way" if outcome.door == NO_DOOR else routes.plan.doors[outcome.door].name
    if outcome.stop == ActionStatus.STUCK:
        return f"got stuck at {what}"
    if outcome.stop == ActionStatus.UNSAFE:
        return f"is too unsure of its pose to pass the keep-out zones on the way to {what}"
    return f"found {what} {'blocked' if outcome.door == NO_DOOR else 'shut'}"
