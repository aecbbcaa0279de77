import numpy as np
import pytest

from robot_ql.geometry import Pose
from robot_ql.localization.scan_matcher import align, field_of_cells, field_of_surfels

TRUE = Pose(2.0, 1.5, 0.4)


def room(ends=True):
    """A grid whose walls are one cell thick, and their centres as seen from TRUE."""
    occupied = np.zeros((80, 120), bool)
    occupied[[5, 70], :] = True
    occupied[5:70, [5, 110]] = ends
    centres = (np.argwhere(occupied[:, :112])[::3, ::-1] + 0.5) * 0.05
    return field_of_cells(occupied, (0.0, 0.0), 0.05), np.array([TRUE.offset_of(*each) for each in centres])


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
    match = align(field_of_cells(np.zeros((4, 4), bool), (0.0, 0.0), 0.05), room()[1], TRUE)
    assert match.pose == pytest.approx(TRUE)
    assert match.inliers == 0
