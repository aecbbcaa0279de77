"""Maps in the ROS map_server format: a YAML file that describes an image."""

import math
import re
import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, Literal, Self

import numpy as np
import shapely
from PIL import Image, UnidentifiedImageError
from pydantic import Field, field_validator, model_validator
from scipy import ndimage

from robot_ql.arrays import Bools, Floats, Ints
from robot_ql.errors import InputError
from robot_ql.inputs import Role, note_input, real_path, same_file, set_aside
from robot_ql.yaml_files import Section, read_yaml, validate

FREE, OCCUPIED, UNKNOWN = 0, 100, -1
MAX_PIXELS = 50_000_000
MAX_BUILDING_METRES = 150.0
FLOOR_GREY, UNKNOWN_GREY, WALL_GREY = 254, 205, 0
"""As ROS's map saver writes them."""

_FORMATS = ("PPM", "PNG", "BMP", "JPEG", "TIFF", "GIF", "WEBP")
_WIDEST_RAY = 0.15
_CROP_MARGIN = 0.6
_STRAY_GAP, _LARGEST_STRAY_AREA, _LARGEST_STRAY_SHARE = 1.0, 6.0, 0.25
_NOT_A_NUMBER = re.compile(r"[-+]?(\.?nan(\(\w*\))?|1\.#(ind|qnan)0*)", re.IGNORECASE)

Share = Annotated[float, Field(ge=0, le=1)]


class MapDescription(Section):
    """The keys of a map's YAML file."""

    image: str
    resolution: Annotated[float, Field(ge=0.001, le=1)]
    origin: tuple[float, float, float]
    negate: bool
    occupied_thresh: Share
    free_thresh: Share
    mode: Literal["trinary", "scale", "raw"] = "trinary"
    copied_from: tuple[str, ...] = ()
    """The files of which `import-map` made this map a copy."""

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, given: Any) -> Any:
        """Other tools add keys of their own, which map_server ignores."""
        if not isinstance(given, Mapping):
            return given
        fields = {str(key).lower(): value for key, value in given.items() if value != ""}
        return {name: value for name, value in fields.items() if name in cls.model_fields}

    @field_validator("mode", mode="before")
    @classmethod
    def _any_letter_case(cls, given: Any) -> Any:
        return given.lower() if isinstance(given, str) else given

    @field_validator("origin", mode="before")
    @classmethod
    def _unset_yaw_is_zero(cls, given: Any) -> Any:
        """ROS's map saver writes `-nan` as the yaw of a map whose orientation was never set."""
        is_unset = isinstance(given, list | tuple) and len(given) == 3 and _NOT_A_NUMBER.fullmatch(str(given[2]))
        return (*given[:2], 0.0) if is_unset else given

    @field_validator("copied_from")
    @classmethod
    def _only_paths(cls, given: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(path for path in given if "\0" not in path)

    @field_validator("negate", mode="before")
    @classmethod
    def _any_integer(cls, given: Any) -> Any:
        return int(given) != 0 if isinstance(given, str) and given.removeprefix("-").isdecimal() else given

    @model_validator(mode="after")
    def _check_values(self) -> Self:
        if self.free_thresh > self.occupied_thresh:
            raise ValueError("free_thresh: is above occupied_thresh. The usual values are 0.196 and 0.65.")
        if max(map(abs, self.origin)) > 1e8:
            raise ValueError("origin: is beyond any map's frame. Give x and y in metres, and yaw in radians.")
        return self


@dataclass(frozen=True, eq=False)
class OccupancyMap:
    """A map cropped to its building. Arrays are indexed [row, column], with row 0 at the bottom."""

    occupancy: Ints
    """As in a ROS OccupancyGrid: 0 to 100, or -1 for unknown."""
    free: Bools
    resolution: float
    origin: tuple[float, float, float]
    """x, y and yaw of the cropped array's lower-left corner, in the map's own frame."""
    image_shape: tuple[int, int]
    offset: tuple[int, int]
    """The rows below and the columns left of the crop in the whole image."""

    def to_frame(self, points: Floats) -> Floats:
        """Metres along the array's columns and rows, as points in the map's own frame."""
        return _placed(points, self.origin)

    @property
    def window(self) -> tuple[slice, slice]:
        """The rows and columns of the whole image that the crop covers."""
        (bottom, left), (height, width) = self.offset, self.free.shape
        return slice(bottom, bottom + height), slice(left, left + width)

    def footprint(self) -> shapely.Polygon:
        height, width = np.multiply(self.free.shape, self.resolution)
        return shapely.transform(shapely.box(0, 0, width, height), self.to_frame)

    def cropped(self, rows: slice, columns: slice) -> "OccupancyMap":
        x, y = self.to_frame(np.array([columns.start, rows.start]) * self.resolution).tolist()
        return replace(
            self,
            occupancy=self.occupancy[rows, columns].copy(),
            free=self.free[rows, columns].copy(),
            origin=(x, y, self.origin[2]),
            offset=(self.offset[0] + rows.start, self.offset[1] + columns.start),
        )

    def cropped_to(self, area: shapely.Geometry) -> "OccupancyMap":
        """The rows and columns that an area of the map's frame touches."""
        cells = self._to_cells(shapely.get_coordinates(area))
        low, high = np.floor(cells.min(axis=0)).clip(0, np.subtract(self.free.shape, 1)), cells.max(axis=0).clip(0)
        return self.cropped(*(slice(int(low[axis]), int(high[axis]) + 1) for axis in (0, 1)))

    def resampled(self, cells: Ints, origin: tuple[float, float, float], pixel: float, shape: tuple[int, ...]) -> Ints:
        """An array on this map, looked up at the centres of another grid in its frame. Zero off the map."""
        centres = _placed(np.array([[0.5, 0.5], [0.5, 1.5], [1.5, 0.5]]) * pixel, origin)
        first, above, beside = self._to_cells(centres) - 0.5
        steps = np.column_stack([above - first, beside - first])
        # The nudge decides centres that lie exactly on an edge the same way everywhere.
        return np.asarray(ndimage.affine_transform(cells, steps, first + 1e-6, shape, order=0, mode="grid-constant"))

    def _to_cells(self, points: Floats) -> Floats:
        """Points of the map's frame, as rows and columns with their fractions."""
        return _placed(points - self.origin[:2], (0, 0, -self.origin[2]))[:, ::-1] / self.resolution


def read_map(path: Path) -> OccupancyMap:
    """The map that a ROS map YAML describes."""
    return cropped_to_building(read_whole_map(path), path)


def read_whole_map(path: Path) -> OccupancyMap:
    """The same uncropped, so it need have no floor."""
    description = read_description(path)
    return map_of_pixels(description, *read_pixels(find_image(description, path)))


def read_description(path: Path) -> MapDescription:
    note_input(path, Role.MAP)
    description = validate(MapDescription, read_yaml(path), path)
    for original in description.copied_from:
        note_input(path.parent / original, Role.ORIGINAL)
    return description


def map_that_uses(image: Path) -> Path | None:
    """A map's YAML file that lies beside a file, and has that file as its image."""
    image = real_path(image)
    for path in sorted(image.parent.glob("*.y*ml")):
        with suppress(InputError), set_aside():
            if path.is_file() and same_file(image, find_image(read_description(path), path)):
                return path
    return None


def find_image(description: MapDescription, path: Path) -> Path:
    """The image of the YAML file at `path`. Savers often write a path that exists only on the robot."""
    named = path.parent / description.image
    beside = path.parent / PureWindowsPath(description.image).name
    try:
        return next(each for each in (named, beside) if each.is_file())
    except (StopIteration, OSError):
        raise InputError(
            f"{path}: image: '{description.image}' was not found. Put the image beside this file, or correct the path."
        ) from None


def load_map(description: MapDescription, image: Path, source: Path) -> OccupancyMap:
    """`image` read as `description` says. Errors name `source`."""
    return cropped_to_building(map_of_pixels(description, *read_pixels(image)), source)


def map_of_pixels(description: MapDescription, grey: Ints, opaque: Bools) -> OccupancyMap:
    """The uncropped map of an image's pixels, bottom row first."""
    occupancy_of, is_free = _meaning_of_greys(description)
    occupancy, free = np.where(opaque, occupancy_of[grey], np.int8(UNKNOWN)), is_free[grey] & opaque
    shape = grey.shape[0], grey.shape[1]
    return OccupancyMap(occupancy, free, description.resolution, description.origin, shape, (0, 0))


def cropped_to_building(map: OccupancyMap, source: Path) -> OccupancyMap:
    return map.cropped(*_building_window(map.free, map.resolution, source))


def _placed(points: Floats, origin: tuple[float, float, float]) -> Floats:
    x, y, yaw = origin
    cos, sin = math.cos(yaw), math.sin(yaw)
    return np.asarray(points @ np.array([[cos, sin], [-sin, cos]]) + np.array([x, y]))


def read_pixels(path: Path) -> tuple[Ints, Bools]:
    """Each pixel's grey (the mean of its colours) and whether it is opaque, bottom row first."""
    note_input(path, Role.IMAGE)
    too_large = f"{path}: larger than the limit of {MAX_PIXELS // 10**6} million pixels. Crop or shrink it."
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=_FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise InputError(too_large)
            opaque = np.broadcast_to(True, (image.height, image.width))
            if image.has_transparency_data:
                opaque = np.asarray(image.convert("RGBA").getchannel("A")) == 255
            if image.mode.startswith("I"):
                grey = (np.asarray(image).clip(0, 65535) >> 8).astype(np.uint8)
            elif image.mode == "L":
                grey = np.asarray(image)
            else:
                grey = np.asarray(image.convert("RGB").convert("L", (1 / 3, 1 / 3, 1 / 3, 0)))
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise InputError(too_large) from None
    except UnidentifiedImageError:
        raise InputError(f"{path}: not an image that can be read. Save it as PGM, PNG or BMP.") from None
    except (OSError, ValueError, SyntaxError) as error:
        reason = getattr(error, "strerror", None) or f"{error}. Copy or save the image again"
        raise InputError(f"{path}: cannot be read: {reason}.") from None
    return grey[::-1], opaque[::-1]


def _meaning_of_greys(description: MapDescription) -> tuple[Ints, Bools]:
    """For each of the 256 greys: its occupancy, and whether it is floor."""
    grey = np.arange(256)
    low, high = description.free_thresh, description.occupied_thresh
    if description.mode == "raw":
        return np.where(grey <= OCCUPIED, grey, UNKNOWN).astype(np.int8), grey < max(low * OCCUPIED, 1)
    chance = grey / 255 if description.negate else 1 - grey / 255
    occupancy = np.full(256, UNKNOWN, np.int8)
    if description.mode == "scale":
        occupancy[:] = np.rint(np.interp(chance, [low, high], [FREE, OCCUPIED]))
    free = chance < low
    occupancy[free] = FREE
    occupancy[chance > high] = OCCUPIED
    # Several ROS 2 releases saved a free_thresh that would turn their own "unknown" into floor.
    if free[UNKNOWN_GREY]:
        occupancy[UNKNOWN_GREY], free[UNKNOWN_GREY] = UNKNOWN, False
    return occupancy, free


def _building_window(free: Bools, resolution: float, source: Path) -> tuple[slice, slice]:
    """The rows and columns round the floor, leaving out lone rays, specks and stray patches."""
    if not free.any():
        raise InputError(
            f"{source}: the map has no free floor. Floor must be white and opaque. If it is grey, raise "
            "`free_thresh`, or import the image alone. If it is black, set `negate: 1` (`negate=True` for an image)."
        )
    outer = _bounds(free)
    broad = ndimage.minimum_filter(free[outer], math.ceil(_WIDEST_RAY / resolution), mode="constant")
    inner = _bounds(_without_strays(broad, resolution) if broad.any() else free[outer])
    height, width = ((span.stop - span.start) * resolution for span in inner)
    if max(height, width) > MAX_BUILDING_METRES:
        raise InputError(
            f"{source}: the floor spans {width:.0f} × {height:.0f} m, past the limit of "
            f"{MAX_BUILDING_METRES:g} m a side. Check resolution (metres per pixel) and negate, or crop it."
        )
    margin = math.ceil(_CROP_MARGIN / resolution)
    rows, columns = (
        slice(max(base.start + span.start - margin, 0), min(base.start + span.stop + margin, size))
        for base, span, size in zip(outer, inner, free.shape, strict=True)
    )
    return rows, columns


def _without_strays(floor: Bools, resolution: float) -> Bools:
    """Less the small patches far from the rest, which a mirror or a jump in the robot's pose leaves."""
    step = math.ceil(_STRAY_GAP / resolution)
    rows, columns = (np.arange(0, size, step) for size in floor.shape)
    counts = np.add.reduceat(np.add.reduceat(floor, rows, axis=0, dtype=np.int32), columns, axis=1)
    patches, _ = ndimage.label(counts, np.ones((3, 3)))
    areas = np.bincount(patches.ravel(), counts.ravel()) * resolution**2
    is_kept = areas >= min(_LARGEST_STRAY_AREA, _LARGEST_STRAY_SHARE * areas.max())
    return np.asarray(floor & is_kept[patches][np.ix_(*(np.arange(size) // step for size in floor.shape))])


def _bounds(mask: Bools) -> tuple[slice, slice]:
    rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    return slice(int(rows[0]), int(rows[-1]) + 1), slice(int(columns[0]), int(columns[-1]) + 1)
