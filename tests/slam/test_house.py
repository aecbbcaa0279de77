import math
import subprocess
import sys
import time

import numpy as np
import pytest
import shapely
from scipy import ndimage

import robot_ql
from robot_ql.errors import InputError
from robot_ql.geometry import Pose
from robot_ql.mapping.slam import Occupancy, Slam
from robot_ql.mapping.slam.frames import between
from robot_ql.robot.spec import Imperfections

from .generated import centres, house_tour, on_plan, seen_from_first, solids


@pytest.fixture(scope="module")
def house():
    return house_tour("ld06", Imperfections())


def mapped(plan, readings, prior=None):
    slam = Slam(plan.robot, prior)
    for reading in readings:
        slam.update(reading)
    slam.finish()
    return slam


def check_map(occupancy, plan, start):
    walls = solids(plan)
    occupied, free = (on_plan(occupancy, cells, start) for cells in (occupancy.occupied, occupancy.free))
    assert np.percentile(shapely.distance(occupied, walls.boundary), 99) < 0.05
    assert shapely.contains_xy(walls.buffer(-0.035), *shapely.get_coordinates(free).T).sum() < 10
    assert len(free) * 0.05**2 > 0.96 * shapely.union_all(plan.floors).difference(walls).area
    # Every face, thin walls' too, has an occupied cell beside it.
    faces = shapely.points(shapely.get_coordinates(shapely.segmentize(walls.boundary, 0.1)))
    faces = faces[shapely.contains(shapely.union_all(plan.floors).buffer(-0.01), faces)]
    _, gaps = shapely.STRtree(occupied).query_nearest(faces, return_distance=True, all_matches=False)
    assert np.mean(gaps < 0.06) > 0.98


def test_a_house_is_mapped_within_the_tick(house):
    plan, readings, poses = house
    Slam.warm_up()
    slam, seconds, errors = Slam(plan.robot), [], []
    for number, (reading, true) in enumerate(zip(readings, seen_from_first(poses), strict=True)):
        began = time.thread_time()
        slam.update(reading)
        seconds.append(time.thread_time() - began)
        errors.append(math.inf if slam.lost else math.dist(slam.pose.point, true[:2]))
        if number % 10 == 0:
            slam.occupancy()
    assert np.percentile(seconds, 99.8) < 0.005
    assert max(errors) < 0.05
    slam.finish()
    check_map(slam.occupancy(), plan, poses[0])
    # Drawing bit by bit leaves nothing behind.
    at_once = mapped(plan, readings).occupancy()
    assert slam.occupancy().occupied.sum() == pytest.approx(at_once.occupied.sum(), rel=0.02)


def test_a_slow_lidar_on_bad_wheels():
    plan, readings, poses = house_tour("rplidar-a1", Imperfections(wheel_error=(0.03, 0.05), latency_ticks=1))
    check_map(mapped(plan, readings).occupancy(), plan, poses[0])


def test_an_earlier_map_is_extended_and_keeps_its_walls(house):
    plan, readings, poses = house
    earlier = mapped(plan, readings[:800]).occupancy()
    later = mapped(plan, readings[800:], (earlier, between(poses[0], poses[800]).ahead(0.08, -0.06, 0.03))).occupancy()
    check_map(later, plan, poses[0])
    old, new = ({*map(tuple, centres(each, each.occupied).round(3))} for each in (earlier, later))
    assert len(old - new) < 0.005 * len(old) < 0.004 * len(new)
    beside_walls = earlier.free & ndimage.binary_dilation(earlier.occupied)
    assert not new & {*map(tuple, centres(earlier, beside_walls).round(3))}


def test_what_has_gone_from_an_earlier_map_is_cleared(house):
    plan, readings, _ = house
    earlier = mapped(plan, readings[:100]).occupancy()
    column, row = ((np.array([0.6, 0.0]) - earlier.origin) / 0.05).astype(int)
    earlier.occupied[row : row + 5, column], earlier.free[row : row + 5, column] = True, False
    later = mapped(plan, readings[:100], (earlier, Pose(0, 0, 0))).occupancy()
    assert np.hypot(*(centres(later, later.occupied) - (0.6, 0.1)).T).min() > 0.5


def test_a_covered_lidar_is_lost_and_clears_nothing(house):
    plan, readings, poses = house
    slam = mapped(plan, readings[:60])
    floor = slam.occupancy().free.sum()
    for reading in readings[60:75]:
        slam.update(reading._replace(scan=reading.scan * (1, np.inf, 1)))
    assert slam.lost
    assert slam.occupancy().free.sum() == floor
    for reading in readings[75:90]:
        slam.update(reading)
    assert not slam.lost
    assert math.dist(slam.pose.point, between(poses[0], poses[89]).point) < 0.05


def test_beams_with_no_return_clear_no_further_than_their_neighbours(house):
    plan, readings, _ = house
    angles = np.linspace(0, math.tau, 450, endpoint=False)
    scan = np.column_stack([angles, np.where(np.abs(angles - 3) < 0.4, np.inf, 1.5), np.zeros(450)])
    occupancy = mapped(plan, [readings[0]._replace(time=0.0, scan=scan)] * 3).occupancy()
    floor = centres(occupancy, occupancy.free) - (0.03, 0)
    assert np.hypot(*floor.T).max() < 1.55
    assert np.hypot(*(floor - (-1.2, 0.17)).T).min() < 0.05


def test_times_that_run_backwards_are_noticed(house):
    plan, readings, poses = house
    truth, logged = seen_from_first(poses), []
    for reading, pose in zip(readings[:900], truth.tolist(), strict=False):
        scan = reading.scan * (1, 1, -1) + (0, 0, 2 * reading.time)
        logged.append(reading._replace(scan=scan, odometry=Pose(*pose)))
    turned = mapped(plan, logged).trajectory()[:, 2] - truth[:900, 2]
    assert np.percentile(np.abs(np.sin(turned)), 95) < math.radians(0.5)


def test_bad_arguments_are_refused(house):
    with pytest.raises(InputError, match="has no lidar"):
        Slam(robot_ql.load_robot("default"))
    empty = np.zeros((3, 3), bool)
    with pytest.raises(InputError, match="prior: has no floor"):
        Slam(house[0].robot, (Occupancy(empty, empty, (0.0, 0.0)), Pose(0, 0, 0)))


def test_warming_up_loads_every_kernel():
    program = """
import sys
from robot_ql.mapping.slam import Slam
Slam.warm_up()
for name, module in list(sys.modules.items()):
    if name.startswith("robot_ql.mapping.slam.") or name.endswith("scan_matcher"):
        for each in vars(module).values():
            # The others are only called by kernels.
            if hasattr(each, "signatures") and each.targetoptions.get("inline") != "always" and not each.signatures:
                print(each.__name__)
"""
    unloaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    assert set(unloaded.split()) <= {"_line", "_state", "_foreground"}
