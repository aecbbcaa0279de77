"""Lidar SLAM: scan matching against submaps, loop closure and a pose graph."""

from robot_ql.mapping.slam.map_file import save_ros_map
from robot_ql.mapping.slam.occupancy import Occupancy
from robot_ql.mapping.slam.offline import MappedLog, map_log
from robot_ql.mapping.slam.slam import Slam

__all__ = ["MappedLog", "Occupancy", "Slam", "map_log", "save_ros_map"]
