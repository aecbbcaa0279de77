import numpy as np
import pytest

from robot_ql.geometry import Pose
from robot_ql.localization.scan_matcher import align, field_of_surfels

TRUE = Pose(2.0, 1.5, 0.4)


def room(ends=True):
    """The field of a room's walls, and points on them as seen from TRUE."""
    walls = [(x, y, 0, side) for x in np.arange(0, 5.5, 0.05) for y, side in ((0.25, 1), (3.5, -1))]
    walls += [(x, y, side, 0) for y in np.arange(0.25, 3.5, 0.05) for x, side in ((0, 1), (5.5, -1)) if ends]
    return field_of_surfels(np.array(walls), 0.05, 0.5), np.array([TRUE.offset_of(*each[:2]) for each in walls[::3]])


def test_a_scan_is_aligned_despite_clutter():
    field, points = room()
    clutter = np.random.default_rng(0).uniform(-0.7, 0.7, (len(points) // 4, 2))
    match = align(field, np.concatenate([points, clutter]), TRUE.ahead(0.2, -0.15, 0.08))
    assert match.pose == pytest.approx(TRUE, abs=0.005)
    assert match.inliers == pytest.approx(0.8, abs=0.02)


def test_a_bare_corridor_leaves_its_direction_to_the_prior():
    field, points = room(ends=False)
    match = align(field, points, Pose(2.0, 1.6, 0.4), np.eye(3) * 100, Pose(2.1, 1.6, 0.4))
    assert match.pose == pytest.approx((2.1, 1.5, 0.4), abs=0.005)
    assert match.information[0, 0] < 1e-6 * match.information[1, 1]


def test_the_far_face_of_a_thin_wall_is_passed_over():
    faces = np.array([(x, y, 0, side) for x in np.arange(-2, 2, 0.05) for y, side in ((1.0, -1), (1.08, 1))])
    match = align(field_of_surfels(faces, 0.05, 0.3), faces[::2, :2].copy(), Pose(0.0, 0.09, 0.0))
    assert match.pose.y == pytest.approx(0, abs=0.002)


def test_an_empty_field_leaves_the_guess():
    match = align(field_of_surfels(np.empty((0, 4)), 0.05, 0.5), room()[1], TRUE)
    assert match.pose == pytest.approx(TRUE)
    assert match.inliers == 0
