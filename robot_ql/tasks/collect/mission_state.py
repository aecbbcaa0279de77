"""The state of a collect mission, which its strategy and its guard both read."""

from robot_ql.geometry import Point
from robot_ql.robot.battery.estimator import Reserve
from robot_ql.routing.route_mdp import RouteMDP
from robot_ql.routing.trip_state import TripState
from robot_ql.tasks.collect.room_model import Yields


class MissionState:
    """The trip so far, the charge, and the rooms that are swept."""

    def __init__(self, routes: RouteMDP, yields: Yields, position: Point, charge: float) -> None:
        self.routes, self.yields, self.charge = routes, yields, charge
        self.reserve = Reserve(charge, charge)
        """It plans on what is likely, and turns home on what is sure. At first, the battery is taken to be as rated."""
        self.trip = TripState(routes, position)
        self.swept: set[int] = set()
