"""How a lidar has moved between two scans that it took at rest: iterated closest points, point to line.

Points of the plane are complex numbers here, so that a turn is a product.
"""

import cmath
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from robot_ql.arrays import Floats

Cloud = NDArray[np.complex128]
_LINE_METRES, _NEIGHBOURS, _MOST_ROUGHNESS = 0.25, 24, 0.03
_REACHES = (0.4, 0.3, 0.2, 0.15, 0.1, 0.1, 0.06, 0.06, 0.04, 0.04)
_MOST_POINTS, _AGREEING_METRES = 600, 0.05
# How well the walls must pin the motion down in its least certain direction. A corridor does not.
_LEAST_GRIP = 0.03


class Motion(NamedTuple):
    """A rigid motion in the plane."""

    shift: complex
    turn: float


def cloud_of(scan: Floats) -> Cloud:
    angles, metres, _ = scan[np.isfinite(scan[:, 1])].T
    return np.asarray(metres * np.exp(1j * angles))


def _rows(cloud: Cloud) -> Floats:
    return np.column_stack([cloud.real, cloud.imag])


class _Surfaces:
    """Each point of a scan that lies on a smooth surface, with the normal there."""

    def __init__(self, cloud: Cloud) -> None:
        distances, near = KDTree(_rows(cloud)).query(_rows(cloud), _NEIGHBOURS)
        weights = (distances < _LINE_METRES) / (distances < _LINE_METRES).sum(axis=1, keepdims=True)
        centres = (cloud[near] * weights).sum(axis=1)
        offsets = cloud[near] - centres[:, None]
        along = (offsets**2 * weights).sum(axis=1)
        across = ((np.abs(offsets) ** 2 * weights).sum(axis=1) - np.abs(along)) / 2
        smooth = (weights[:, 4] > 0) & (across < _MOST_ROUGHNESS**2)
        self._centres, self._normals = centres[smooth], 1j * np.exp(0.5j * np.angle(along[smooth]))
        self._tree = KDTree(_rows(self._centres))

    def gaps(self, cloud: Cloud, reach: float) -> tuple[Floats, Floats]:
        """For the points within reach of a surface: how far off it, and how a shift and turn change that."""
        distances, nearest = self._tree.query(_rows(cloud), distance_upper_bound=reach + _LINE_METRES / 2)
        cloud, nearest = cloud[np.isfinite(distances)], nearest[np.isfinite(distances)]
        normals = self._normals[nearest]
        gaps = ((cloud - self._centres[nearest]) / normals).real
        slopes = np.column_stack([normals.real, normals.imag, (1j * cloud / normals).real])
        return gaps[np.abs(gaps) < reach], slopes[np.abs(gaps) < reach]


def match(before: Cloud, after: Cloud, guesses: Iterable[Motion]) -> Motion | None:
    """The second pose as seen from the first. None if the scans do not show it."""
    if min(len(before), len(after)) < 4 * _NEIGHBOURS:
        return None
    surfaces, after = _Surfaces(before), after[:: 1 + len(after) // _MOST_POINTS]
    best, most_agreeing = None, len(after) / 2
    for shift, turn in guesses:
        for reach in _REACHES:
            gaps, slopes = surfaces.gaps(after * cmath.exp(1j * turn) + shift, reach)
            x, y, more = np.linalg.lstsq(slopes, -gaps)[0].tolist()
            shift, turn = shift * cmath.exp(1j * more) + complex(x, y), turn + more
        gaps, slopes = surfaces.gaps(after * cmath.exp(1j * turn) + shift, _AGREEING_METRES)
        if len(gaps) > most_agreeing:
            grip = np.linalg.eigvalsh(slopes[:, :2].T @ slopes[:, :2])[0] / len(gaps)
            best, most_agreeing = Motion(shift, turn) if grip > _LEAST_GRIP else None, len(gaps)
    return best
