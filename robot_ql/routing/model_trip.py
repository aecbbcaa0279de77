"""A trip by doors on the fast model, for callers that make millions of moves and want no log of them."""

from robot_ql.navigation.actions import ActionResult, ActionStatus, Ending
from robot_ql.routing.model_executor import outcome
from robot_ql.routing.route_mdp import DoorObservations, RouteMDP


class MoveTable:
    """Every move's door, and its outcomes with that door open and shut."""

    def __init__(self, routes: RouteMDP) -> None:
        self.doors: list[int] = routes.graph.moves["door"].tolist()
        self.outcomes = [
            (outcome(routes, move, door, False), outcome(routes, move, door, True))
            for move, door in enumerate(self.doors)
        ]
        self.start_spots = [routes.graph.point(room) for room in range(len(routes.plan.rooms))]


class ModelTrip:
    """Where the robot is and what it has seen, as in a `TripState`."""

    ending: Ending | None = None
    """The model never gets lost."""

    def __init__(self, table: MoveTable, room: int, shut_doors: frozenset[int]) -> None:
        self._table, self._shut, self.seen = table, shut_doors, DoorObservations()
        self.set_down(room)

    def set_down(self, room: int) -> None:
        self.place = self.room = room
        self.position = self._table.start_spots[room]

    def move(self, move: int) -> ActionResult:
        door = self._table.doors[move]
        shut = door in self._shut
        self.place, result = self._table.outcomes[move][shut]
        self.room, self.position = result.room, result.position
        (self.seen.shut if shut else self.seen.open).add(door)
        return result

    def stand(self, seconds: float) -> ActionResult:
        return ActionResult(ActionStatus.DONE, self.room, self.position, seconds)
