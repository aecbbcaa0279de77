"""The reason for a detour, in words."""

from robot_ql.arrays import Floats
from robot_ql.routing.route_mdp import DoorObservations, RouteMDP, best_move

USUALLY_OPEN, SLOW_PACE = 0.93, 1.3


def door_habit(routes: RouteMDP, door: int) -> str:
    chance = routes.estimates.open_chance[door]
    return f"{routes.plan.doors[door].name} is open about {5 * round(20 * chance)} % of the time"


def room_pace(routes: RouteMDP, room: int) -> str:
    return f"{routes.plan.rooms[room]} is slow, taking {routes.estimates.pace[room]:.1f} times as long as on the plan"


def why_not_shortest(routes: RouteMDP, values: Floats, seen: DoorObservations, move: int) -> str:
    """What lies on the best way by the bare plan's `values` that made the table choose another move, if it did."""
    graph = routes.graph
    step = best_move(graph, values, int(graph.moves["source"][move]))
    if step is None or values[step] - values[move] < 0.5:
        return ""
    if graph.moves["door"][step] in seen.open:
        return ""  # the way back, which was explained when the detour began
    avoided = graph.move_names[step]
    findings = []
    while step is not None:
        door, room = int(graph.moves["door"][step]), int(graph.move_rooms[step])
        if routes.estimates.pace[room] > SLOW_PACE:
            findings.append(room_pace(routes, room))
        if routes.estimates.open_chance[door] < USUALLY_OPEN and door not in seen.open:
            findings.append(door_habit(routes, door))
        step = best_move(graph, values, int(graph.moves["target"][step]))
    return f"the way by {avoided} is shorter, but {' and '.join(findings) or 'it has proved slower'}"
