"""Where the robot is in the graph, and what its trip has shown so far."""

import math

from robot_ql.arrays import Floats
from robot_ql.geometry import Point
from robot_ql.motion.planner import driving_distance
from robot_ql.navigation.actions import (
    NO_DOOR,
    Action,
    ActionResult,
    ActionStatus,
    Cross,
    Ending,
    Halt,
    Reach,
    Stay,
    Sweep,
)
from robot_ql.routing.records import SweepRecord, Traversal
from robot_ql.routing.route_mdp import DoorObservations, RouteMDP

_MOST_SURPRISES = 6
_AT_PLACE_METRES, _TURNING_METRES = 0.6, 0.5
_FATAL = {ActionStatus.LOST: Ending.LOST, ActionStatus.EMPTY: Ending.STRANDED}
_GIVING_UP = {ActionStatus.STUCK: Ending.STUCK, ActionStatus.UNSAFE: Ending.LOST}
_LOGGED = (ActionStatus.DONE, ActionStatus.BLOCKED, ActionStatus.STUCK)
# A way that is unsafe for now is closed for this trip, but says nothing of its door.
_TELLING = (*_LOGGED, ActionStatus.UNSAFE)


class TripState:
    """The place that the robot is at, and what it has seen and done on this trip."""

    def __init__(self, routes: RouteMDP, position: Point) -> None:
        self._graph, self._plan = routes.graph, routes.plan
        self.room, self.position = routes.plan.room_at(*position), position
        self.place = routes.graph.place_at(self.room, position)
        self.seen = DoorObservations()
        self.traversals: list[Traversal] = []
        self.sweeps: list[SweepRecord] = []
        self.ending: Ending | None = None
        self.gave_up = Ending.UNREACHABLE
        """How the trip ends if no way is left."""
        self._surprises, self.seconds = 0, 0.0

    def observe(self, action: Action, result: ActionResult) -> bool:
        """Take in a result, and tell whether it has changed which ways are open."""
        graph, status = self._graph, result.status
        self._log(action, result)
        self.room, self.position = result.room, result.position
        self.ending = _FATAL.get(status)
        self.gave_up = _GIVING_UP.get(status, self.gave_up)
        if status == ActionStatus.MOVED:
            # Doors that were judged from the wrong pose have not been seen at all.
            self._surprises += 1
            self.ending = Ending.LOST if self._surprises > _MOST_SURPRISES else None
            self.seen, self.traversals, self.sweeps = DoorObservations(), [], []
        if not isinstance(action, Cross | Reach | Stay) or status not in _TELLING:
            if status != ActionStatus.DONE or not isinstance(action, Halt):
                self.place = graph.place_at(self.room, self.position)
            return status == ActionStatus.MOVED
        move = graph.moves[action.move]
        if status == ActionStatus.DONE:
            self.place = int(move["target"])
            self.seen.open |= {result.door} - {NO_DOOR}
            self.seen.shut.discard(result.door)
            self.seen.blocked_places.discard(self.place)
            return False
        if result.door == NO_DOOR:
            self.seen.blocked_places.add(int(move["target"]))
        else:
            self.seen.shut.add(result.door)
            self.seen.open.discard(result.door)
        in_place = graph.kind == "doors" and self.room == graph.places["room"][move["shut"]]
        self.place = int(move["shut"]) if in_place else graph.place_at(self.room, self.position)
        return True

    def _log(self, action: Action, result: ActionResult) -> None:
        plan, graph, room = self._plan, self._graph, self._plan.rooms[self.room]
        effort, self.seconds = (self.seconds, result.seconds, result.energy), self.seconds + result.seconds
        if isinstance(action, Sweep):
            self.sweeps.append(SweepRecord(room, result.share, *effort, result.pieces))
        elif isinstance(action, Cross | Reach | Stay) and result.status in _LOGGED:
            door = "" if result.door == NO_DOOR else plan.doors[result.door].name
            metres = float(graph.moves["metres"][action.move]) * self._stretch(result.door)
            where = room, *graph.names_of(action.move), door, self.position, result.position
            self.traversals.append(Traversal(*where, int(result.status), *effort, metres))

    def _stretch(self, door: int) -> float:
        place = self._graph.point(self.place)
        if self._graph.kind != "doors" or door == NO_DOOR or math.dist(place, self.position) < _AT_PLACE_METRES:
            return 1.0
        target = self._plan.doors[door].centre.point
        driven, usual = (driving_distance(self._plan, self.room, target, each) for each in (self.position, place))
        return (driven + _TURNING_METRES) / (usual + _TURNING_METRES)

    def from_here(self, routes: RouteMDP, values: Floats) -> Floats:
        """Q, with this state's moves corrected for where the robot really stands.

        One that has not come by a move is in the state of the room's start spot, however far from that it is.
        """
        graph, plan, spot = self._graph, self._plan, self._graph.point(self.place)
        if graph.kind != "doors" or self.place != self.room or math.dist(spot, self.position) < _AT_PLACE_METRES:
            return values
        values, seconds_a_metre = values.copy(), routes.estimates.pace[self.room] / plan.robot.top_speed
        for move in graph.moves_from(self.place).tolist():
            door = plan.doors[graph.moves["door"][move]].centre.point
            here, usual = (driving_distance(plan, self.room, door, each) for each in (self.position, spot))
            values[move] += routes.reward.per_second * (here - usual) * seconds_a_metre
        return values

    def look_again(self) -> None:
        """Forget what was found shut."""
        self.seen = DoorObservations(self.seen.open)
        self.place = self._graph.place_at(self.room, self.position)


def news_of(routes: RouteMDP, result: ActionResult) -> str:
    if result.status == ActionStatus.MOVED:
        return f"found itself in {routes.plan.rooms[result.room]}"
    what = "the way" if result.door == NO_DOOR else routes.plan.doors[result.door].name
    if result.status == ActionStatus.STUCK:
        return f"got stuck at {what}"
    if result.status == ActionStatus.UNSAFE:
        return f"is too unsure of its pose to pass the keep-out zones on the way to {what}"
    return f"found {what} {'blocked' if result.door == NO_DOOR else 'shut'}"
