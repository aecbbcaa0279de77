"""Door sills on which the wheels spin for a while without moving the robot."""

from robot_ql.floorplan.world import World
from robot_ql.geometry import Pose

_CLEAR_METRES = 0.15


class Sills:
    """The true world's sills, and how long the wheels have left to spin."""

    def __init__(self, world: World) -> None:
        seconds = world.simulation.sills
        self._sills = [(door, seconds[door.name]) for door in world.plan.doors if seconds.get(door.name)]
        self._met: set[str] = set()
        self._seconds_left = 0.0
        self.spun = 0.0, 0.0
        """Radians that the left and right wheels have turned on the spot."""

    def visit(self, pose: Pose) -> None:
        """A sill catches the robot once on each crossing, as its axle comes into the doorway."""
        for door, seconds in self._sills:
            ahead, aside = door.centre.offset_of(*pose.point)
            if abs(ahead) > door.depth / 2 + _CLEAR_METRES or abs(aside) > door.width / 2:
                self._met.discard(door.name)
            elif abs(ahead) <= door.depth / 2 and door.name not in self._met:
                self._met.add(door.name)
                self._seconds_left = seconds

    def hold(self, speeds: tuple[float, float], seconds: float) -> bool:
        """Whether wheels that turn at these rad/s only spin, for this step."""
        if self._seconds_left < seconds / 2:
            return False
        self._seconds_left -= seconds * any(speeds)
        self.spun = self.spun[0] + speeds[0] * seconds, self.spun[1] + speeds[1] * seconds
        return True
