"""Replaying a log through the localiser that drives the robot."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from robot_ql.arrays import Bools, Floats
from robot_ql.backends.logs import Log, read_log
from robot_ql.errors import InputError
from robot_ql.files import atomic_write
from robot_ql.floorplan.map_walls import plan_of_map
from robot_ql.floorplan.plan import Plan
from robot_ql.floorplan.ros_map import read_map
from robot_ql.geometry import Pose, wrap
from robot_ql.localization.passive import PassiveLocalization, prepare
from robot_ql.supervisor.trace import scan_line

_SCANS_BETWEEN_REPORTS = 200


@dataclass(frozen=True, eq=False)
class Replay:
    """Where the localiser put the robot's centre at each scan of a log, in the log's own order."""

    plan: Plan
    times: Floats
    poses: Floats
    spreads: Floats
    lost: Bools
    searches: int
    cpu_seconds: float
    """For tracking and searching. Reading the files, and building the plan's fields, are left out."""

    @property
    def pose(self) -> Pose:
        return Pose(*self.poses[-1].tolist())

    @property
    def success(self) -> bool:
        """It knew where it was at the end."""
        return not self.lost[-1]

    def save_trace(self, path: str | Path) -> None:
        columns = self.times.tolist(), self.poses.tolist(), self.spreads.tolist(), self.lost.tolist()
        with atomic_write(Path(path)) as file:
            file.writelines(scan_line(*row) for row in zip(*columns, strict=True))


def localize(
    log: Log | str | Path,
    map: str | Path,
    start: str | Sequence[float] | None = None,
    *,
    trace: str | Path | None = None,
    on_progress: Callable[[int, int], None] | None = None,
) -> Replay:
    """Follow a log on a ROS map. `start` is the pose at the first scan, as `x,y,deg` or a Pose, and may be wrong."""
    told, occupancy = None if start is None else _pose(start), read_map(Path(map))
    log = log if isinstance(log, Log) else read_log(log)
    if not (log.lidar and any(len(reading.scan) for reading in log.readings)):
        raise InputError(f"{log.path}: has no scans. Check that the lidar was spinning, and record it again.")
    plan = plan_of_map(occupancy, log.robot, str(map))
    prepare(plan, log.readings[0])
    began, rows = time.process_time(), []
    passive = PassiveLocalization(plan, log.readings[0], told)
    localizer = passive.localizer
    for number, reading in enumerate(log.readings):
        passive.update(reading)
        rows.append((reading.time, *localizer.pose, localizer.spread, passive.lost))
        if on_progress and number % _SCANS_BETWEEN_REPORTS == 0:
            on_progress(number, len(log.readings))
    seconds, table = time.process_time() - began, np.array(rows)
    replay = Replay(plan, table[:, 0], table[:, 1:4], table[:, 4], table[:, 5] > 0, passive.searches, seconds)
    if trace:
        replay.save_trace(trace)
    return replay


def _pose(start: str | Sequence[float]) -> Pose:
    try:
        x, y, heading = (float(part) for part in (start.split(",") if isinstance(start, str) else start))
    except (ValueError, TypeError):
        x = y = heading = math.nan
    if not abs(x) + abs(y) + abs(heading) < 1e8:
        raise InputError(f"`start=`: '{start}' is not a pose. Give x,y,deg in the map's frame, such as 1.5,-2,90.")
    return Pose(x, y, wrap(math.radians(heading) if isinstance(start, str) else heading))
