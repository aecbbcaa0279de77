"""Online SLAM, fed one reading at a time."""

import math
from array import array

import numpy as np

from robot_ql.arrays import Floats
from robot_ql.errors import InputError
from robot_ql.geometry import Pose
from robot_ql.mapping.slam.back_end import BackEnd
from robot_ql.mapping.slam.correlative import search
from robot_ql.mapping.slam.frames import ORIGIN
from robot_ql.mapping.slam.front_end import FrontEnd
from robot_ql.mapping.slam.growing import Rows
from robot_ql.mapping.slam.occupancy import Occupancy, OccupancyGrid
from robot_ql.mapping.slam.prior import PriorMap
from robot_ql.mapping.slam.slicing import Sliced, advance, complete
from robot_ql.robot.interface import TICK_SECONDS, Reading
from robot_ql.robot.sensors import Lidar
from robot_ql.robot.spec import RobotSpec

_TICK_MICROSECONDS = 1200


class Slam:
    """Follows a lidar robot and maps what it sees, in the frame of its starting pose.

    With a `prior`, which is an earlier map and the robot's pose on it, the frame is that map's, and it is extended.
    Unless it is `live`, there is no tick to keep, and each update does all the work that is waiting.
    """

    def __init__(self, robot: RobotSpec, prior: tuple[Occupancy, Pose] | None = None, *, live: bool = True) -> None:
        if not robot.lidar:
            raise InputError(f"robot '{robot.name}': has no lidar, and sonars are too coarse to map with. Fit one.")
        self._prior = PriorMap(prior[0]) if prior else None
        start = Pose(*map(float, prior[1])) if prior else ORIGIN
        self._front, self._back = FrontEnd(robot, robot.lidar, start), BackEnd(self._prior)
        corner = self._prior.corner_near(start.point) if self._prior else start.point
        self._grid = OccupancyGrid(self._front.scans.origin, corner)
        self._track = array("d")
        """The front end's x, y and heading at each reading."""
        self._keyframes = Rows(2)
        """The number of each keyframe's reading, and its node."""
        self._job: Sliced[None] | None = None
        self._budget, self._watched = _TICK_MICROSECONDS if live else math.inf, False

    @property
    def pose(self) -> Pose:
        """Of the robot's centre. It jumps when a loop is closed."""
        return self._back.in_map(self._front.pose)

    @property
    def lost(self) -> bool:
        """The last few scans were missing or fitted nothing, so the pose rests on the wheels alone."""
        return self._front.lost

    @property
    def keyframes(self) -> int:
        return len(self._keyframes)

    @property
    def loop_closures(self) -> int:
        """How many times a keyframe has been matched to a place that was mapped earlier."""
        return self._back.closures

    def update(self, reading: Reading) -> None:
        """Match the scan, and then do a bounded share of the work that is waiting."""
        keyframe = self._front.update(reading)
        self._track.extend(self._front.pose)
        if keyframe:
            node = self._back.add(keyframe)
            self._grid.add(node, keyframe.surfels, keyframe.openings)
            self._keyframes.append((len(self._track) // 3 - 1, node))
            self._job = self._job or self._work()
        if self._job and advance(self._job, self._budget):
            self._job = None

    def finish(self) -> None:
        """Do what work is left, and optimise the whole graph. It takes longer than a tick. More readings may follow."""
        if self._job:
            complete(self._job)
            self._job = None
        complete(self._back.finish())

    @property
    def extends(self) -> bool:
        return self._prior is not None

    def occupancy(self, with_prior: bool = True) -> Occupancy:
        """The map, by the latest optimisation. Without the prior, it is only what has been seen this time."""
        self._watched = True
        complete(self._grid.redraw(self._back.graph))
        seen = self._grid.occupancy()
        return self._prior.extended(seen) if self._prior and with_prior else seen

    def trajectory(self) -> Floats:
        """A row for each reading so far: x, y and heading, by the latest optimisation."""
        track = np.array(self._track).reshape(-1, 3)
        if not len(self._keyframes):
            return track
        numbers, nodes = self._keyframes.array.astype(int).T
        poses, points = self._back.graph.poses[nodes], track[:, 0] + 1j * track[:, 1]
        turns = np.exp(1j * (poses[:, 2] - track[numbers, 2]))
        shifts = poses[:, 0] + 1j * poses[:, 1] - turns * points[numbers]
        # Each pose takes a blend of the corrections of the keyframes before and after it.
        turn, shift = (np.interp(np.arange(len(track)), numbers, each) for each in (turns, shifts))
        points = turn * points + shift
        return np.column_stack([points.real, points.imag, np.angle(turn * np.exp(1j * track[:, 2]))])

    @staticmethod
    def warm_up() -> None:
        """Compile every kernel, so that no tick has to."""
        robot, angles = RobotSpec(lidar=Lidar(model="ld06")), np.linspace(0, math.tau, 200, endpoint=False)
        ranges = 2 / np.maximum(np.abs(np.cos(angles)), np.abs(np.sin(angles)))
        prior = None
        for _ in range(2):
            slam = Slam(robot, prior)
            for time in (0.0, TICK_SECONDS):
                scan = np.column_stack([angles, ranges, np.full(len(angles), time)])
                slam.update(Reading(time, (0, 0), np.empty((0, 3)), False, math.nan, False, 0, scan))
            slam.finish()
            prior = slam.occupancy(), ORIGIN
        complete(search(np.zeros((1, 4)), np.zeros((1, 4)), ORIGIN, 0.2, 0.1))

    def _work(self) -> Sliced[None]:
        while self._back.waiting:
            yield from self._back.work()
            # For a caller who asks for the map as it grows, spare ticks keep it drawn.
            for cost in self._grid.redraw(self._back.graph) if self._watched else ():
                yield cost
                if self._back.waiting:
                    break
