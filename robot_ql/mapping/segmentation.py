"""A map's floor divided into rooms, whatever robot is to drive on it."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from skimage.segmentation import expand_labels, watershed

from robot_ql.arrays import Bools, Ints
from robot_ql.floorplan.map_walls import coarsened, without_noise
from robot_ql.floorplan.ros_map import OccupancyMap
from robot_ql.mapping.furniture import with_floor_under_furniture, without_islands
from robot_ql.mapping.openings import Cut, find_cuts

_WORKING_PIXEL = 0.06
_NARROWEST_GAP = 0.15
_NARROWEST_ROOM = 0.8
_AREA_PER_NEIGHBOUR = 1.2
_AREA_PER_SQUARED_OPENING = 0.7
_SURE_ROOM_AREA = 4.0
_SMALLEST_CLOSET_AREA = 0.5
_SMALLEST_UNMARKED_ROOM = 2.0


class Segments(NamedTuple):
    """The rooms that a map's maker has marked on it."""

    labels: Ints
    """Each cell's segment, counted from 1, or 0."""
    names: list[str]
    """Empty for a segment that has none."""


def working_copy(map: OccupancyMap) -> OccupancyMap:
    """The map in pixels of about 5 cm, so that time follows the building and not how finely it is drawn."""
    free, pixel = coarsened(map.free, map.resolution, _WORKING_PIXEL)
    step = round(pixel / map.resolution)
    occupancy = ndimage.maximum_filter(map.occupancy, step, origin=-(step // 2))[::step, ::step]
    return replace(map, free=free, occupancy=occupancy, resolution=pixel)


def at_full_size(rooms: Ints, working: OccupancyMap, map: OccupancyMap) -> Ints:
    """The rooms of a working copy on the map itself, with the floor along the walls that the copy lost."""
    step = round(working.resolution / map.resolution)
    if step == 1:
        return rooms
    cells = np.ix_(*(np.arange(size) // step for size in map.free.shape))
    return np.where(map.free, expand_labels(rooms, 1.5)[cells], rooms[cells])


def find_rooms(map: OccupancyMap) -> Ints:
    """Each cell's room, counted from 1, or 0 for none. Rooms include the floor under their furniture."""
    pixel = map.resolution
    floor = without_islands(without_noise(map.free, pixel, _NARROWEST_GAP), pixel)
    rooms = with_floor_under_furniture(_rooms_between(find_cuts(floor, pixel), floor, pixel), pixel)
    # Cleaning took a little floor from along the walls.
    return np.where(map.free, expand_labels(rooms, 1.5), rooms)


def marked_rooms(segments: Ints, working: OccupancyMap, map: OccupancyMap) -> Ints:
    """A map's own segments, on its working copy. Other floor joins the nearest, or is divided if it is large."""
    pixel, step = working.resolution, round(working.resolution / map.resolution)
    rooms = np.where(working.free, segments[::step, ::step], 0).astype(np.int32)
    unmarked = without_noise(working.free & (rooms == 0), pixel, _NARROWEST_ROOM)
    if unmarked.any():
        found = find_rooms(working)
        is_new = np.bincount(found[unmarked], minlength=found.max() + 1) * pixel**2 >= _SMALLEST_UNMARKED_ROOM
        rooms = np.where(unmarked & (found > 0) & is_new[found], found + segments.max(), rooms)
    return np.asarray(watershed(np.zeros(rooms.shape, np.uint8), rooms, mask=without_islands(working.free, pixel)))


@dataclass
class _Region:
    """A piece of floor between cuts, which may become a room or be merged into one."""

    area: float
    width: float
    """The diameter of the largest circle that fits."""
    cuts: dict[int, list[Cut]] = field(default_factory=lambda: defaultdict(list))
    """By the neighbour that they lead to."""

    def opening_to(self, neighbour: int) -> float:
        return sum(cut.width for cut in self.cuts[neighbour])

    def is_alcove(self) -> bool:
        """Whether it is too small for its openings to be anything but part of a neighbour."""
        if not self.cuts:
            return False
        squared_opening = max(map(self.opening_to, self.cuts)) ** 2
        needed = _AREA_PER_NEIGHBOUR * len(self.cuts) + _AREA_PER_SQUARED_OPENING * squared_opening
        return self.width < _NARROWEST_ROOM or self.area < min(needed, max(_SURE_ROOM_AREA, squared_opening))

    def likeliest_parent(self) -> int:
        """The neighbour behind the widest and least door-like cuts."""
        return max(self.cuts, key=lambda to: self.opening_to(to) + max(sum(cut.doubt) for cut in self.cuts[to]))


def _rooms_between(cuts: list[Cut], floor: Bools, pixel: float) -> Ints:
    padded = np.pad(floor, 2)
    apart = padded.copy()
    for cut in cuts:
        apart[cut.cells[0] + 2, cut.cells[1] + 2] = False
    pieces, count = ndimage.label(apart)
    widths = np.zeros(count + 1)
    np.maximum.at(widths, pieces.ravel(), 2 * pixel * ndimage.distance_transform_edt(apart).ravel())
    pieces = watershed(np.zeros(pieces.shape, np.uint8), pieces, mask=padded)
    areas = np.bincount(pieces.ravel(), minlength=count + 1) * pixel**2
    regions = {number: _Region(areas[number], widths[number]) for number in range(1, count + 1)}
    for cut in cuts:
        if sides := _sides_of(cut, pieces):
            for this, other in (sides, sides[::-1]):
                regions[this].cuts[other].append(cut)
    owners = _absorb_alcoves(regions)
    owners[np.isin(owners, [each for each in regions if regions[each].area < _SMALLEST_CLOSET_AREA])] = 0
    numbers = np.unique(owners, return_inverse=True)[1]
    return np.asarray(numbers[pieces[2:-2, 2:-2]], np.int32)


def _sides_of(cut: Cut, padded_pieces: Ints) -> tuple[int, int] | None:
    """The two pieces that most of a cut lies between, unless it has the same one on both sides."""
    rows, columns = (np.add.outer(cut.cells[0] + 2, [-1, 1, 0, 0]), np.add.outer(cut.cells[1] + 2, [0, 0, -1, 1]))
    counts = np.bincount(padded_pieces[rows, columns].ravel(), minlength=3)[1:]
    second, first = np.argsort(counts, kind="stable")[-2:]
    return (int(first) + 1, int(second) + 1) if 6 * counts[second] > counts.sum() else None


def _absorb_alcoves(regions: dict[int, _Region]) -> Ints:
    """Merge alcoves into their neighbours, smallest first. Gives each original region's final owner."""
    owners = np.arange(len(regions) + 1)
    while alcoves := [number for number, region in regions.items() if region.is_alcove()]:
        number = min(alcoves, key=lambda each: regions[each].area)
        alcove = regions.pop(number)
        parent = alcove.likeliest_parent()
        owners[owners == number] = parent
        regions[parent].area += alcove.area
        regions[parent].width = max(regions[parent].width, alcove.width)
        for neighbour, cuts in alcove.cuts.items():
            del regions[neighbour].cuts[number]
            if neighbour != parent:
                regions[neighbour].cuts[parent] += cuts
                regions[parent].cuts[neighbour] += cuts
    return owners
