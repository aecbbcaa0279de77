from robot_ql.navigation.actions import ActionStatus
from robot_ql.routing.records import Traversal


def driven(plan, graph, move, seconds, status=ActionStatus.DONE, energy=0.0):
    """The log's entry for a move of a graph."""
    source, target, door, _, metres, _ = graph.moves[move].tolist()
    names = plan.rooms[graph.move_rooms[move]], *graph.names_of(move), plan.doors[door].name
    return Traversal(*names, graph.point(source), graph.point(target), status, 0.0, seconds, energy, metres)
