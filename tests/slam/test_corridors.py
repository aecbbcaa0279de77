import math
from dataclasses import replace

import numpy as np
import pytest

from robot_ql.geometry import Pose
from robot_ql.mapping.slam import Slam, map_log
from robot_ql.mapping.slam.constraints import within
from robot_ql.mapping.slam.frames import between
from robot_ql.mapping.slam.pose_graph import PoseGraph
from robot_ql.mapping.slam.slicing import complete

from .generated import corridor_log, relative_errors, revisits

LOOP = [(0, 0), (80, 0), (80, 50), (0, 50), (0, 0), (40, 0)]
BEND = [(0, 0), (20, 0), (20, 12)]


@pytest.fixture(scope="module")
def drifting():
    """Bent scans make the matching itself drift by metres."""
    return corridor_log(LOOP, step=0.6, twist=0.01)


@pytest.mark.parametrize("live", [False, True])
def test_a_long_loop_is_closed(drifting, live):
    log, truth = drifting
    slam, jumps = Slam(log.robot, live=live), []
    for reading in log.readings:
        before = slam.pose
        slam.update(reading)
        jumps.append(math.dist(before.point, slam.pose.point))
    assert max(jumps) > 1.5
    assert math.dist(slam.pose.point, truth[-1, :2]) < 0.4
    slam.finish()
    metres, degrees = relative_errors(slam.trajectory(), truth, revisits(truth))
    assert metres.mean() < 0.08
    assert degrees.mean() < 0.2


def test_corners_that_look_alike_are_not_joined():
    log, truth = corridor_log([(0, 0), (120, 0), (120, 12), (10, 12), (10, 24), (120, 24), (120, 36)], 1, step=0.8)
    assert np.hypot(*(map_log(log).poses - truth)[:, :2].T).max() < 1.5


def test_calibrated_wheels_measure_a_bare_corridor():
    log, truth = corridor_log([(0, 0), (9, 0), (9, 9), (0, 9), (0, 18), (70, 18)], door_every=999, reach=10, wheels=2)
    bare = np.flatnonzero((truth[:, 0] > 15) & (truth[:, 0] < 55))
    metres, _ = relative_errors(map_log(log).poses, truth, bare[None, [0, -1]])
    assert metres[0] < 0.8  # the wheels alone are 1.6 m out


@pytest.mark.parametrize("fault", ["reversing as forward", "heading jumps"])
def test_scans_overrule_the_wheels(fault):
    log, truth = corridor_log(BEND, step=0.1, door_every=3, wheels=0.2)
    order = [*range(len(truth)), *range(len(truth) - 2, 150, -1)]
    pose, readings = Pose(0.0, 0.0, 0.0), []
    for number, (last, scan) in enumerate(zip([0, *order], order, strict=False)):
        x, y, turn = between(log.readings[last].odometry, log.readings[scan].odometry)
        pose = {
            "reversing as forward": pose.ahead(abs(x), y, turn),
            "heading jumps": pose.ahead(x, y, turn + 0.42 * (number % 50 == 49)),
        }[fault]
        readings.append(log.readings[scan]._replace(odometry=pose))
    poses = map_log(replace(log, readings=readings)).poses
    assert np.abs(poses - truth[order]).max() < 0.15


def test_small_spaces_need_no_odometry():
    log, truth = corridor_log([(0, 0), (4, 0), (4, 4), (8, 4)], step=0.1)
    readings = [reading._replace(odometry=Pose(0.0, 0.0, 0.0)) for reading in log.readings]
    assert np.abs(map_log(replace(log, readings=readings)).poses - truth).max() < 0.15


def test_someone_walking_ahead_does_not_hold_the_robot_back():
    log, truth = corridor_log([(0, 0), (35, 0)], step=0.08, door_every=999, reach=15, wheels=0.2, people=1)
    assert np.abs(map_log(log).poses - truth).max() < 0.3


def test_the_result_is_repeatable():
    log, _ = corridor_log(BEND)
    first, second = map_log(log), map_log(log)
    assert np.array_equal(first.poses, second.poses)
    assert np.array_equal(first.occupancy.occupied, second.occupancy.occupied)


@pytest.mark.parametrize("coarse", [False, True])
def test_the_graph_closes_a_ring_and_dismisses_a_false_edge(coarse):
    graph, step, count = PoseGraph(), Pose(0.5, 0.0, math.tau / 200), 200
    graph.add_edge(0, graph.add_node(graph.pose(0)), graph.pose(0), within(0.001, 0.001))
    for node in range(1, count + 1):
        measured = step._replace(heading=step.heading * 1.03)
        graph.add_edge(node, graph.add_node(graph.pose(node).ahead(*measured)), measured, within(0.01, 0.003))
    graph.add_edge(1, count + 1, graph.pose(0), within(0.01, 0.003))
    graph.add_edge(1, count // 2, Pose(3.0, 0.0, 0.0), within(0.01, 0.003), robust=True)
    complete(graph.optimise(20, 1e-4, coarse))
    assert math.hypot(*graph.pose(count + 1).point) < 0.02
    assert math.hypot(*graph.pose(count // 2 + 1).point) == pytest.approx(count * 0.5 / math.pi, abs=0.15)
