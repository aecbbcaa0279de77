"""A building, its map as SLAM would draw it, and CARMEN logs of a drive through it."""

import math

import numpy as np
import pytest
import shapely
from PIL import Image

from robot_ql import Pose

ROOMS = shapely.union_all([shapely.box(0, 0, 9, 5), shapely.box(6, 4, 8, 9), shapely.box(-3, 1, 1, 2.2)])
FLOOR = ROOMS.difference(shapely.union_all([shapely.box(4, 2.2, 4.6, 2.8), shapely.box(1, 4.3, 2.5, 5)]))
ANGLES = np.radians(np.arange(180) - 90)


def save_map(folder, floor=FLOOR, unseen=None):
    """Walls are two pixels thick about the true surface, and all that is behind them is unknown."""
    left, bottom, right, top = floor.buffer(1).bounds
    x, y = np.meshgrid(np.arange(left + 0.025, right, 0.05), np.arange(bottom + 0.025, top, 0.05))
    grey = np.where(shapely.contains_xy(floor, x, y), 254, 205)
    grey[shapely.contains_xy(floor.boundary.buffer(0.05), x, y)] = 0
    if unseen:
        grey[shapely.contains_xy(unseen, x, y)] = 205
    Image.fromarray(grey[::-1].astype(np.uint8)).save(folder / "map.png")
    keys = f"origin: [{left}, {bottom}, 0]\nresolution: 0.05\nnegate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.196"
    (folder / "map.yaml").write_text(f"image: map.png\n{keys}")
    return folder / "map.yaml"


def ranges_from(pose, floor, reach):
    corners, ring = shapely.get_coordinates(shapely.get_rings(shapely.get_parts(floor)), return_index=True)
    corners, joined = corners @ (1, 1j) - complex(*pose.point), ring[1:] == ring[:-1]
    starts, sides = corners[:-1][joined], np.diff(corners)[joined]
    rays = np.exp(1j * (pose.heading + ANGLES))[:, None]
    across = (rays.conj() * sides).imag + 1e-12
    metres, along = (starts.conj() * sides).imag / across, (starts.conj() * rays).imag / across
    return np.where((metres > 0) & (metres < reach) & (along >= 0) & (along <= 1), metres, 81.9).min(axis=1)


def save_log(folder, poses, wheels=lambda number, step: step, floor=FLOOR, people=False, reach=40):
    """`wheels` turns each true step, as forward, left and turn, into what the odometry reports."""
    rng, odometry, lines = np.random.default_rng(0), Pose(20, -7, 1), []
    for number, (last, pose) in enumerate(zip([poses[0], *poses], poses, strict=False)):
        step = Pose(*last.offset_of(*pose.point), math.remainder(pose.heading - last.heading, math.tau))
        odometry = odometry.ahead(*wheels(number, step))
        ranges = ranges_from(pose, floor, reach) + rng.normal(0, 0.01, len(ANGLES))
        if people:
            ranges[number % 140 : number % 140 + 40] = ranges[number % 140 : number % 140 + 40].clip(max=0.7)
        place = " ".join(f"{part:.5f}" for part in odometry)
        text = " ".join(f"{metres:.2f}" for metres in ranges)
        lines.append(f"FLASER 180 {text} {place} {place} {976052857.33753 + number / 5:.6f} host 0\n")
    (folder / "drive.clf").write_text("".join(lines))
    return folder / "drive.clf"


@pytest.fixture(scope="session")
def tour():
    """Round the pillar, then backwards."""
    poses = [Pose(1.5, 1, 0)]
    for count, forward, turn in ((45, 0.1, 0), (25, 0.16, math.pi / 25), (30, 0.1, 0), (20, -0.1, 0)):
        for _ in range(count):
            poses.append(poses[-1].ahead(forward, 0, turn))
    return poses
