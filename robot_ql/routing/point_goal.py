"""Q values for a goal that is a point. Driving to it across its room is one more action, which ends the trip."""

from dataclasses import replace

import numpy as np

from robot_ql.arrays import Bools, Floats
from robot_ql.geometry import Point
from robot_ql.motion.planner import driving_distance
from robot_ql.navigation.actions import NO_DOOR
from robot_ql.routing.graph import MOVE, Graph
from robot_ql.routing.route_mdp import RouteMDP
from robot_ql.routing.trip_state import TripState


def values_to_point(routes: RouteMDP, room: int, point: Point, trip: TripState) -> tuple[Floats, Bools]:
    """Q for the graph's moves, and the places from which it is best to drive straight to the point.

    From the others in its room, a way out through one door and back in through another is quicker.
    """
    plan, graph, estimates = routes.plan, routes.graph, routes.estimates
    sources, goal = np.flatnonzero(graph.places["room"] == room), len(graph.places)
    positions = [trip.position if place == trip.place else graph.point(place) for place in sources.tolist()]
    metres = np.array([driving_distance(plan, room, point, position) for position in positions])
    at, last_seconds = graph.first_move[sources + 1], metres * estimates.pace[room] / plan.robot.top_speed
    last_moves = np.array([(source, goal, NO_DOOR, source, 0.0, 0.0) for source in sources.tolist()], MOVE)
    extended = replace(
        routes,
        graph=Graph(
            graph.kind, (), np.append(graph.places, graph.places[:1]), (), np.insert(graph.moves, at, last_moves)
        ),
        estimates=replace(
            estimates,
            seconds=np.insert(estimates.seconds, at, last_seconds),
            shut_seconds=np.insert(estimates.shut_seconds, at, last_seconds),
        ),
    )
    all_values = extended.values_for(np.arange(goal + 1) == goal, seen=trip.seen)
    values, best = all_values[extended.graph.moves["target"] != goal], np.full(goal, -np.inf)
    np.fmax.at(best, graph.moves["source"], trip.from_here(routes, values))
    arrivals = np.zeros(goal, dtype=bool)
    arrivals[sources] = routes.reward(last_seconds, True) >= best[sources]
    return np.where(arrivals[graph.moves["source"]], np.nan, values), arrivals
