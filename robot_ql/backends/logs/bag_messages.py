"""Opening a ROS 1 or ROS 2 bag with `rosbags`, and choosing among its topics."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

from robot_ql.backends.logs.lines import MAX_BYTES, check_bytes
from robot_ql.errors import InputError, suggest
from robot_ql.inputs import note_input

SCAN, ODOMETRY = "sensor_msgs/msg/LaserScan", "nav_msgs/msg/Odometry"
TRANSFORMS = ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage")
METADATA = "metadata.yaml"
MAX_MESSAGES = 5_000_000


class Bag:
    """An open bag."""

    def __init__(self, path: Path, reader: Any) -> None:
        self.path, self._reader = path, reader

    def topics(self, *kinds: str) -> list[str]:
        return sorted({each.topic for each in self._reader.connections if each.msgtype in kinds and each.msgcount})

    def choose(self, kind: str, given: str | None, setting: str) -> str | None:
        """The topic that was asked for, or the only one of its kind."""
        topics, name = self.topics(kind), kind.rpartition("/")[2]
        if given:
            for topic in topics:
                if topic.lstrip("/") == given.lstrip("/"):
                    return topic
            raise InputError(f"{self.path}: `{setting}=`: '{given}' is not a {name} topic. {suggest(given, topics)}")
        if len(topics) > 1:
            raise InputError(f"{self.path}: has several {name} topics. Choose with `{setting}=`: {', '.join(topics)}.")
        return topics[0] if topics else None

    def messages(self, *topics: str) -> Iterator[tuple[Any, float]]:
        """Each message of these topics, with the seconds at which it was recorded."""
        connections, size = [each for each in self._reader.connections if each.topic in topics], 0
        if sum(each.msgcount for each in connections) > MAX_MESSAGES:
            raise InputError(f"{self.path}: has more than the limit of {MAX_MESSAGES:,} messages. Cut it shorter.")
        for connection, nanoseconds, data in self._reader.messages(connections) if connections else ():
            size += len(data)
            check_bytes(self.path, size)
            yield self._reader.deserialize(data, connection.msgtype), nanoseconds / 1e9


@contextmanager
def open_bag(path: Path) -> Iterator[Bag]:
    """Given a ROS 2 bag's folder, its metadata.yaml or one of its files, or a ROS 1 bag."""
    try:
        from rosbags.highlevel import AnyReader
        from rosbags.typesys import Stores, get_typestore
    except ImportError:
        raise InputError(f"{path}: reading a ROS bag needs rosbags. Install it with `pip install rosbags`.") from None
    source = _source(path)
    files = sorted(source.iterdir()) if source.is_dir() else [source]
    for file in files:
        note_input(file)
    try:
        _check_unpacked_size(path, [file for file in files if file.suffix == ".zstd"])
        # Bags from before ROS 2 Iron do not define their own messages.
        with AnyReader([source], default_typestore=get_typestore(Stores.ROS2_HUMBLE)) as reader:
            yield Bag(path, reader)
    except InputError:
        raise
    except Exception as error:  # a damaged bag raises whatever its database, decompressor or parser does
        raise InputError(
            f"{path}: cannot be read as a ROS bag: {str(error).rstrip('.') or type(error).__name__}. If its recording "
            "was cut short, repair it with `rosbag reindex` or `ros2 bag reindex`. A bag's name ends in .bag, .db3 or "
            ".mcap."
        ) from None


def _source(path: Path) -> Path:
    if path.name == METADATA or path.suffix == ".zstd":
        path = path.parent
    if not path.is_dir() or (path / METADATA).is_file():
        return path
    files = [file for file in path.iterdir() if file.suffix in (".db3", ".mcap", ".bag")]
    if len(files) != 1:
        raise InputError(f"{path}: is a folder with no {METADATA}. Give a ROS 2 bag's own folder, or one log's file.")
    return files[0]


def _check_unpacked_size(path: Path, files: list[Path]) -> None:
    """`rosbags` would unpack each of these whole, into a temporary folder."""
    size = 0
    for file in files:
        with import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd").open(file) as data:
            while block := data.read(MAX_BYTES // 100):
                size += len(block)
                check_bytes(path, size)
