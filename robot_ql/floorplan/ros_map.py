"""Maps in the ROS map_server format: a YAML file that describes an image."""

import math
import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, Literal, Self

import numpy as np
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

_SAVER_UNKNOWN_GREY = 205
_FORMATS = ("PPM", "PNG", "BMP", "JPEG", "TIFF", "GIF", "WEBP")
_WIDEST_RAY = 0.15
_CROP_MARGIN = 0.6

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


def read_map(path: Path) -> OccupancyMap:
    """The map that a ROS map YAML describes."""
    description = read_description(path)
    return load_map(description, find_image(description, path), path)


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
    note_input(image, Role.IMAGE)
    grey, opaque = _read_pixels(image)
    occupancy_of, is_free = _meaning_of_greys(description)
    free = is_free[grey] & opaque
    rows, columns = _building_window(free, description.resolution, source)
    occupancy = np.where(opaque[rows, columns], occupancy_of[grey[rows, columns]], np.int8(UNKNOWN))
    x, y = _placed(np.array([columns.start, rows.start]) * description.resolution, description.origin)
    return OccupancyMap(
        occupancy=occupancy,
        free=free[rows, columns].copy(),
        resolution=description.resolution,
        origin=(float(x), float(y), description.origin[2]),
        image_shape=(grey.shape[0], grey.shape[1]),
        offset=(rows.start, columns.start),
    )


def _placed(points: Floats, origin: tuple[float, float, float]) -> Floats:
    x, y, yaw = origin
    cos, sin = math.cos(yaw), math.sin(yaw)
    return np.asarray(points @ np.array([[cos, sin], [-sin, cos]]) + np.array([x, y]))


def _read_pixels(path: Path) -> tuple[Ints, Bools]:
    """Each pixel's grey (the mean of its colours) and whether it is opaque, bottom row first."""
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
    if free[_SAVER_UNKNOWN_GREY]:
        occupancy[_SAVER_UNKNOWN_GREY], free[_SAVER_UNKNOWN_GREY] = UNKNOWN, False
    return occupancy, free


def _building_window(free: Bools, resolution: float, source: Path) -> tuple[slice, slice]:
    """The rows and columns round the floor, leaving out lone rays and specks."""
    if not free.any():
        raise InputError(
            f"{source}: the map has no free floor. Floor must be white and opaque; "
            "if it is black, set `negate: 1` (`negate=True` for a bare image)."
        )
    outer = _bounds(free)
    broad = ndimage.minimum_filter(free[outer], math.ceil(_WIDEST_RAY / resolution), mode="constant")
    inner = _bounds(broad if broad.any() else free[outer])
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


def _bounds(mask: Bools) -> tuple[slice, slice]:
    rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    return slice(int(rows[0]), int(rows[-1]) + 1), slice(int(columns[0]), int(columns[-1]) + 1)
