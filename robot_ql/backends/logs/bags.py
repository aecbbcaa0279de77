"""ROS 1 and ROS 2 bags: the scans of one topic, the lidar's mount from tf, and the odometry at each scan."""

import logging
import math
from pathlib import Path
from typing import Any

import numpy as np

from robot_ql.backends.logs.bag_messages import METADATA, ODOMETRY, SCAN, TRANSFORMS, Bag, open_bag
from robot_ql.backends.logs.log import Log, check_size, logged_robot, scan_reading
from robot_ql.backends.logs.transforms import FrameTree, Sample, frame_name, poses_at, sample
from robot_ql.errors import InputError
from robot_ql.geometry import Pose
from robot_ql.robot.interface import Reading

_SIGNATURES = (b"#ROSBAG", b"SQLite format 3", b"\x89MCAP")
_BASE_FRAMES = ("base_footprint", "base_link")
_MOST_TILT = math.radians(20)
_LONGEST_RANGE, _LONGEST_SWEEP_SECONDS = 100.0, 1.0
_NOWHERE = Pose(0.0, 0.0, 0.0)
_log = logging.getLogger(__name__)


def is_bag(path: Path) -> bool:
    if path.is_dir() or path.name == METADATA or path.suffix in (".bag", ".db3", ".mcap", ".zstd"):
        return True
    with path.open("rb") as file:
        return file.read(16).startswith(_SIGNATURES)


def read_bag(path: Path, scan_topic: str | None = None, odom_topic: str | None = None) -> Log:
    """Odometry comes from `odom_topic` if that is given, else from tf, else from the only Odometry topic."""
    with open_bag(path) as bag:
        topic = bag.choose(SCAN, scan_topic, "scan_topic")
        if topic is None:
            raise InputError(f"{path}: has no sensor_msgs/LaserScan messages. Record the lidar's topic too.")
        readings, frame, reach = _scans(bag, topic)
        tree = _frames(bag)
        base, samples = _odometry(bag, tree, frame, odom_topic)
        mount, upside_down = _mount(path, tree, frame, base)
        times = [reading.time for reading in readings]
        if samples and (min(samples)[0] > max(times) or max(samples)[0] < min(times)) and len(times) > 1:
            _log.warning("%s: the odometry's clock is not the lidar's, so only the scans are used.", path)
        poses = poses_at(samples, times) if samples else [_NOWHERE] * len(times)
    for reading in readings if upside_down else ():
        reading.scan[:, 0] *= -1
    placed = [reading._replace(odometry=pose) for reading, pose in zip(readings, poses, strict=True)]
    return Log(path, logged_robot(path, mount, reach), placed)


def _stamp(message: Any, recorded: float) -> float:
    """Some drivers leave the header's stamp empty."""
    return float(message.header.stamp.sec + message.header.stamp.nanosec / 1e9) or recorded


def _scans(bag: Bag, topic: str) -> tuple[list[Reading], str, float]:
    """The readings, the lidar's frame and its range."""
    readings: list[Reading] = []
    frames, reach, points = set(), 0.0, 0
    for scan, recorded in bag.messages(topic):
        points += len(scan.ranges)
        check_size(bag.path, len(readings) + 1, points)
        if not math.isfinite(scan.angle_min + scan.angle_increment):
            raise InputError(f"{bag.path}: {topic}: scan {len(readings)} has no angles. Check the lidar's driver.")
        time, steps, ranges = _stamp(scan, recorded), np.arange(len(scan.ranges)), scan.ranges.astype(float)
        longest = scan.range_max if 0 < scan.range_max < _LONGEST_RANGE else _LONGEST_RANGE
        ranges[~((ranges > 0) & ~(ranges < scan.range_min) & (ranges < longest))] = np.inf
        timed = abs(scan.time_increment) * len(steps) < _LONGEST_SWEEP_SECONDS
        times = time + steps * scan.time_increment if timed else None
        readings.append(scan_reading(time, scan.angle_min + steps * scan.angle_increment, ranges, _NOWHERE, times))
        frames.add(frame_name(scan.header.frame_id))
        reach = max(reach, longest)
    if len(frames) != 1:
        raise InputError(f"{bag.path}: {topic}: has the scans of {len(frames)} lidars. Record one lidar to a topic.")
    return readings, frames.pop(), reach


def _frames(bag: Bag) -> FrameTree:
    tree = FrameTree()
    for message, recorded in bag.messages(*bag.topics(*TRANSFORMS)):
        for each in message.transforms:
            placed = sample(_stamp(each, recorded), each.transform.translation, each.transform.rotation)
            tree.add(frame_name(each.header.frame_id), frame_name(each.child_frame_id), placed)
    return tree


def _odometry(bag: Bag, tree: FrameTree, lidar: str, chosen: str | None) -> tuple[str, list[Sample]]:
    """The robot's own frame, and its poses by odometry."""
    lineage = tree.lineage(lidar)
    for frame in () if chosen else lineage[:-1]:
        if "odom" in tree.parents[frame].rpartition("/")[2].lower() and len(tree.samples[frame]) > 1:
            return frame, tree.samples[frame]
    base = next((frame for frame in reversed(lineage) if frame.endswith(_BASE_FRAMES)), _BASE_FRAMES[-1])
    topic, samples, child = bag.choose(ODOMETRY, chosen, "odom_topic"), [], base
    if topic is None:
        _log.warning("%s: has no odometry, in tf or as a topic, so only the scans are used.", bag.path)
    for message, recorded in bag.messages(topic) if topic else ():
        samples.append(sample(_stamp(message, recorded), message.pose.pose.position, message.pose.pose.orientation))
        child = frame_name(message.child_frame_id)
    return child if tree.fixed(lidar, child) is not None else base, samples


def _mount(path: Path, tree: FrameTree, lidar: str, base: str) -> tuple[Pose, bool]:
    """Where the lidar is on the robot, and whether it is upside down."""
    matrix = tree.fixed(lidar, base)
    if matrix is None:
        _log.warning("%s: tf does not join '%s' to '%s', so the lidar counts as at the centre.", path, lidar, base)
        return _NOWHERE, False
    if not (abs(matrix[2, 2]) > math.cos(_MOST_TILT) and np.isfinite(matrix).all()):
        raise InputError(f"{path}: tf: the lidar '{lidar}' is not level. Choose one that is, with `scan_topic=`.")
    return Pose(float(matrix[0, 3]), float(matrix[1, 3]), math.atan2(matrix[1, 0], matrix[0, 0])), matrix[2, 2] < 0
