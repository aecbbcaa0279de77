"""Recorded logs: one reader for each format, and the same readings from all."""

from pathlib import Path

from robot_ql.backends.logs.bags import is_bag, read_bag
from robot_ql.backends.logs.carmen import read_carmen
from robot_ql.backends.logs.log import Log
from robot_ql.backends.logs.recording import Recorder, is_recording, read_recording, recorded
from robot_ql.errors import InputError
from robot_ql.inputs import note_input

__all__ = ["Log", "Recorder", "read_log", "recorded"]


def read_log(path: str | Path, scan_topic: str | None = None, odom_topic: str | None = None) -> Log:
    """The readings of a CARMEN log, a ROS 1 or ROS 2 bag, or a recording. The topics choose among a bag's."""
    path = Path(path)
    note_input(path)
    try:
        if not (path.is_file() or path.is_dir()):
            raise InputError(f"{path}: there is no such file. Give a CARMEN log, a ROS bag or a recording.")
        bag = is_bag(path)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None
    if bag:
        return read_bag(path, scan_topic, odom_topic)
    if scan_topic or odom_topic:
        raise InputError(f"{path}: is not a ROS bag, so it has no topics. Leave out `scan_topic=` and `odom_topic=`.")
    return read_recording(path) if is_recording(path) else read_carmen(path)
