import math
import sys

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from robot_ql.backends.logs import bag_messages, read_log
from robot_ql.errors import InputError

rosbag1, rosbag2, typesys = (pytest.importorskip(f"rosbags.{name}") for name in ("rosbag1", "rosbag2", "typesys"))
TF = "tf2_msgs/msg/TFMessage"


class Messages:
    """A robot that drives 1 m and turns through 180° in a second. Its lidar is on a deck, turned to the left."""

    def __init__(self, ros1):
        self.ros1 = ros1
        self.store = typesys.get_typestore(typesys.Stores.ROS1_NOETIC if ros1 else typesys.Stores.ROS2_HUMBLE)
        if TF not in self.store.types:
            self.store.register(typesys.get_types_from_msg("geometry_msgs/TransformStamped[] transforms", TF))

    def make(self, kind, *fields):
        return self.store.types[kind.replace("/", "/msg/")](*fields)

    def header(self, seconds, frame):
        stamp = self.make("builtin_interfaces/Time", int(seconds), round(seconds % 1 * 1e9))
        return self.make("std_msgs/Header", *[0] * self.ros1, stamp, "/" * self.ros1 + frame)

    def turn(self, *angles):
        return self.make("geometry_msgs/Quaternion", *Rotation.from_euler("xyz", angles).as_quat())

    def link(self, seconds, parent, child, x, *angles):
        moved = self.make("geometry_msgs/Transform", self.make("geometry_msgs/Vector3", x, 0, 0), self.turn(*angles))
        link = self.make("geometry_msgs/TransformStamped", self.header(seconds, parent), child, moved)
        return self.make("tf2_msgs/TFMessage", [link])

    def odometry(self, seconds, x, heading):
        pose = self.make("geometry_msgs/Pose", self.make("geometry_msgs/Point", x, 0, 0), self.turn(0, 0, heading))
        twist = self.make("geometry_msgs/Twist", *[self.make("geometry_msgs/Vector3", 0, 0, 0)] * 2)
        pose = self.make("geometry_msgs/PoseWithCovariance", pose, np.zeros(36))
        twist = self.make("geometry_msgs/TwistWithCovariance", twist, np.zeros(36))
        return self.make("nav_msgs/Odometry", self.header(seconds, "odom"), "base_link", pose, twist)

    def all(self, roll=0.0, odometry="/tf", scans=("/scan",)):
        yield "/tf_static", self.link(0, "base_link", "deck", 0.1, 0, 0, math.pi / 2)
        yield "/tf_static", self.link(0, "deck", "laser", 0.05, roll, 0, 0)
        yield "/tf", self.link(10, "map", "odom", 50, 0, 0, 1)
        for seconds, x, heading in ((10, 0, 3.0), (11, 1, -3.0)):
            link = self.link(seconds, "odom", "base_link", x, 0, 0, heading)
            yield odometry, link if odometry == "/tf" else self.odometry(seconds, x, heading)
        ranges = np.array([1, np.nan, 0.05, 12, 2], np.float32)
        for topic in scans:
            fields = self.header(10.25, "laser"), -1, 1, 0.5, 0.01, 0.1, 0.1, 12, ranges, ranges[:0]
            yield topic, self.make("sensor_msgs/LaserScan", *fields)


def write_bag(folder, kind="sqlite3", **options):
    messages, path = Messages(kind == "ros1"), folder / ("run.bag" if kind == "ros1" else "run")
    if kind == "ros1":
        writer, serialize = rosbag1.Writer(path), messages.store.serialize_ros1
    else:
        plugin = rosbag2.StoragePlugin.MCAP if kind == "mcap" else rosbag2.StoragePlugin.SQLITE3
        writer, serialize = rosbag2.Writer(path, version=9, storage_plugin=plugin), messages.store.serialize_cdr
    if kind == "zstd":
        writer.set_compression(rosbag2.CompressionMode.FILE, rosbag2.CompressionFormat.ZSTD)
    with writer:
        connections = {}
        for number, (topic, message) in enumerate(messages.all(**options)):
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, message.__msgtype__, typestore=messages.store)
            writer.write(connections[topic], 20 * 10**9 + number, serialize(message, message.__msgtype__))
    return path


@pytest.mark.parametrize(
    ("kind", "odometry", "file"),
    [
        ("ros1", "/tf", ""),
        ("sqlite3", "/odom", ""),
        ("sqlite3", "/tf", "*.db3"),
        ("mcap", "/tf", "*.yaml"),
        ("mcap", "/odom", "*.mcap"),
        ("zstd", "/tf", ""),
    ],
)
def test_every_kind_of_bag_gives_the_same_reading(tmp_path, kind, odometry, file):
    path = write_bag(tmp_path, kind, odometry=odometry)
    log = read_log(next(path.glob(file)) if file else path)
    (reading,) = log.readings
    assert (log.lidar.x, log.lidar.y, log.lidar.heading_deg, log.lidar.max_range) == pytest.approx((0.1, 0.05, 90, 12))
    assert reading.odometry == pytest.approx((0.25, 0, 3 + (math.tau - 6) / 4))
    assert reading.scan[:, 1].tolist() == [1, math.inf, math.inf, math.inf, 2]
    assert reading.scan[-1] == pytest.approx([1, 2, 10.29])


def test_a_lidar_that_is_upside_down_sweeps_the_other_way(tmp_path):
    log = read_log(write_bag(tmp_path, roll=math.pi))
    assert (log.lidar.heading_deg, *log.readings[0].scan[[0, -1], 0]) == pytest.approx((90, 1, -1))


def test_a_tilted_lidar_is_refused(tmp_path):
    with pytest.raises(InputError, match="not level"):
        read_log(write_bag(tmp_path, roll=1.0))


def test_one_of_several_topics_must_be_chosen(tmp_path):
    path = write_bag(tmp_path, scans=("/front", "/rear"))
    with pytest.raises(InputError, match="`scan_topic=`: /front, /rear"):
        read_log(path)
    with pytest.raises(InputError, match="Did you mean '/rear'"):
        read_log(path, "/reer")
    assert len(read_log(path, "rear").readings) == 1


def test_a_bag_with_no_scans_or_too_much_in_it_is_refused(tmp_path, monkeypatch):
    path = write_bag(tmp_path, scans=())
    with pytest.raises(InputError, match="no sensor_msgs/LaserScan"):
        read_log(path)
    monkeypatch.setattr(bag_messages, "MAX_MESSAGES", 0)
    with pytest.raises(InputError, match="limit"):
        read_log(write_bag(tmp_path, "ros1"))


def test_a_damaged_bag_and_a_missing_extra_are_explained(tmp_path, monkeypatch):
    path = write_bag(tmp_path, "ros1")
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(InputError, match="reindex"):
        read_log(path)
    monkeypatch.setitem(sys.modules, "rosbags.highlevel", None)
    with pytest.raises(InputError, match=r"pip install rosbags"):
        read_log(path)
