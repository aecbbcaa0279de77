"""Door sills in a vacuum's map: strips between its segments that it marks as neither floor nor wall."""

import math

import numpy as np
from scipy import ndimage
from scipy.cluster.hierarchy import DisjointSet

from robot_ql.arrays import Bools, Ints

_WIDEST_SILL = 0.3
_PASSAGES = {0.4: math.inf, 0.6: 0.4}
"""For each width of way that is sought, how far from where two segments meet a blank may be opened for it."""


def find_sills(floor: Bools, wall: Bools, segments: Ints, pixel: float) -> list[Ints]:
    """The rows and columns of each blank strip that alone parts segments. Any other blank may be a chair leg."""
    span = 2 * math.ceil(_WIDEST_SILL / 2 / pixel - 1e-6) + 1
    blank = ndimage.minimum_filter(ndimage.maximum_filter(floor, span), span) & ~floor & ~wall
    # A ragged sill is several blanks a pixel or two apart.
    groups = np.where(blank, ndimage.label(ndimage.maximum_filter(blank, 3))[0], 0)
    windows, sizes = ndimage.find_objects(groups), np.bincount(groups.ravel())[1:]
    floor = floor.copy()
    sills: list[Ints] = []
    for passage, furthest in _PASSAGES.items():
        clearance = passage / 2 / pixel + 0.5
        reach = math.ceil(3 * clearance)
        lanes = _main_lanes(floor, segments, clearance)
        joined = DisjointSet(np.unique(lanes).tolist())
        for index in np.argsort(sizes, kind="stable"):
            window = tuple(slice(max(side.start - reach, 0), side.stop + reach) for side in windows[index])
            if len({joined[lane] for lane in np.unique(lanes[window]).tolist() if lane}) < 2:
                continue
            strip = groups[window] == index + 1
            near = ndimage.distance_transform_edt(~strip) * pixel <= furthest
            if len(set(segments[window][near].tolist()) - {0}) < 2 and math.isfinite(furthest):
                continue
            ways, count = ndimage.label(ndimage.distance_transform_edt(np.pad(floor[window] | strip, 1)) >= clearance)
            met = (sorted(set(lanes[window][ways[1:-1, 1:-1] == way + 1].tolist()) - {0}) for way in range(count))
            if sum(joined.merge(sides[0], other) for sides in met for other in sides[1:]):
                floor[window] |= strip
                sills.append(np.argwhere(groups == index + 1))
    return sills


def _main_lanes(floor: Bools, segments: Ints, clearance: float) -> Ints:
    """The connected parts of the open floor, numbered, keeping only the largest of each segment."""
    lanes, _ = ndimage.label(ndimage.distance_transform_edt(floor) >= clearance)
    largest = []
    for number, window in enumerate(ndimage.find_objects(segments), start=1):
        if window and (counts := np.bincount(lanes[window][segments[window] == number])[1:]).any():
            largest.append(counts.argmax() + 1)
    return np.where(np.isin(lanes, largest), lanes, 0)
