"""A robot vacuum's map as Valetudo's JSON gives it: pixels, named segments, the dock and virtual restrictions.

Valetudo counts pixels and centimetres from the top-left corner, with y down. Here they become metres, with y up.
"""

import json
import math
import zlib
from codecs import BOM_UTF8, BOM_UTF16_LE
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
import shapely
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints, model_validator
from pydantic.alias_generators import to_camel

from robot_ql.arrays import Bools, Floats, Ints
from robot_ql.errors import InputError
from robot_ql.floorplan.ros_map import MAX_BUILDING_METRES
from robot_ql.floorplan.world_file import MAX_ROOMS, MAX_SHAPES
from robot_ql.geometry import Point
from robot_ql.inputs import Role, note_input
from robot_ql.mapping.names import LONGEST_NAME, one_line
from robot_ql.mapping.sills import find_sills
from robot_ql.yaml_files import validate

MAX_BYTES = 30_000_000
NEWEST_VERSION = 2
_MOST_PIXELS = 10_000_000
_MARGIN = 4
_VIRTUAL_WALL_THICKNESS = 0.1
_MOST_CORNERS = 100
_LAYERS = {"floor", "segment", "wall"}
_FEWEST_POINTS = {"charger_location": 1, "virtual_wall": 2, "no_go_area": 3}
_NEEDLESS_ENTITIES = {
    "active_zone",
    "carpet",
    "go_to_target",
    "no_mop_area",
    "obstacle",
    "path",
    "predicted_path",
    "robot_position",
}
_ZLIB_HEADERS = (b"x\x01", b"x^", b"x\x9c", b"x\xda")
_FETCH = "Save it again from http://ROBOT/api/v2/robot/state/map"

_Type = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True)]
_Pixel = Annotated[int, Field(ge=-(10**6), le=10**6)]
_Pixels = Annotated[list[_Pixel], Field(fail_fast=True)]
_Centimetres = Annotated[float, Field(ge=-1e8, le=1e8)]


class _Part(BaseModel):
    """A JSON object, of which only some keys matter here. A null is as good as absent."""

    model_config = ConfigDict(alias_generator=to_camel, allow_inf_nan=False, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _drop_nulls(cls, given: Any) -> Any:
        return {key: value for key, value in given.items() if value is not None} if isinstance(given, dict) else given


class _MetaData(_Part):
    version: int = 1
    segment_id: str = ""
    name: Annotated[str, BeforeValidator(lambda name: one_line(name) if isinstance(name, str) else name)] = ""
    angle: float | None = None


class _Layer(_Part):
    type: _Type
    meta_data: _MetaData = _MetaData()
    pixels: _Pixels = Field(default_factory=list)
    compressed_pixels: _Pixels = Field(default_factory=list)

    @model_validator(mode="after")
    def _check_lengths(self) -> Self:
        if len(self.pixels) % 2:
            raise ValueError(f"pixels: should be pairs of x and y. {_FETCH}")
        if len(self.compressed_pixels) % 3 or min(self.compressed_pixels[2::3], default=0) < 0:
            raise ValueError(f"compressedPixels: should be threes of x, y and a count. {_FETCH}")
        return self

    def runs(self) -> Ints:
        """The x, y and length of each run of pixels along a row, from either encoding."""
        singles = np.array(self.pixels, np.int64).reshape(-1, 2)
        compressed = np.array(self.compressed_pixels, np.int64).reshape(-1, 3)
        return np.concatenate([np.insert(singles, 2, 1, axis=1), compressed[compressed[:, 2] > 0]])


class _Entity(_Part):
    type: _Type
    meta_data: _MetaData = _MetaData()
    points: Annotated[list[_Centimetres], Field(fail_fast=True)]

    @model_validator(mode="after")
    def _check_points(self) -> Self:
        fewest = _FEWEST_POINTS.get(self.type)
        if fewest and (len(self.points) % 2 or not fewest <= len(self.points) // 2 <= _MOST_CORNERS):
            raise ValueError(f"points: a {self.type} needs {fewest} to {_MOST_CORNERS} pairs of x and y. {_FETCH}")
        return self

    def metres(self) -> Floats:
        return np.asarray(np.reshape(self.points, (-1, 2)) * [0.01, -0.01])


class _File(_Part):
    pixel_size: Annotated[float, Field(ge=0.1, le=100)]
    layers: Annotated[list[_Layer], Field(max_length=MAX_ROOMS, fail_fast=True)]
    entities: Annotated[list[_Entity], Field(max_length=MAX_SHAPES, fail_fast=True)] = Field(default_factory=list)


@dataclass(frozen=True, eq=False)
class ValetudoMap:
    """Arrays are indexed [row, column], with row 0 at the bottom."""

    floor: Bools
    wall: Bools
    segments: Ints
    """Each pixel's segment, counted from 1, or 0."""
    names: list[str]
    """Of the segments. Empty for one that has none."""
    resolution: float
    origin: Point
    keep_out: list[shapely.Geometry]
    """The no-go areas and virtual walls."""
    dock: Point | None
    dock_heading: float | None
    notes: list[str]
    """What was assumed, and what was not understood."""


def is_valetudo(path: Path) -> bool:
    """By its name or its first bytes, since a download or an MQTT message is saved under any name."""
    try:
        with path.open("rb") as file:
            start = file.read(64).removeprefix(BOM_UTF8).removeprefix(BOM_UTF16_LE)
    except OSError:
        start = b""
    return path.suffix.lower() == ".json" or start.lstrip().startswith((b"{", *_ZLIB_HEADERS))


def read_valetudo(path: Path) -> ValetudoMap:
    file = validate(_File, _map_in(_read_json(path), path), path)
    layers = [(layer, layer.runs()) for layer in file.layers if layer.type in _LAYERS]
    if not any(len(runs) for layer, runs in layers if layer.type != "wall"):
        raise InputError(f"{path}: layers: has no floor. Let the vacuum map the home, then save its map again.")
    pixel = file.pixel_size / 100
    left, lowest, shape = _canvas(np.concatenate([runs for _, runs in layers]), pixel, path)
    floor, wall, segments = np.zeros(shape, bool), np.zeros(shape, bool), np.zeros(shape, np.int16)
    names: dict[str | int, str] = {}
    for index, (layer, runs) in enumerate(layers):
        x, y, lengths = runs.T
        starts = (lowest - y) * shape[1] + x - left
        cells = np.repeat(starts - np.cumsum(lengths) + lengths, lengths) + np.arange(lengths.sum())
        (wall if layer.type == "wall" else floor).flat[cells] = True
        if layer.type == "segment":
            key = layer.meta_data.segment_id or index
            names[key] = names.get(key) or layer.meta_data.name[:LONGEST_NAME].strip()
            segments.flat[cells] = list(names).index(key) + 1
    origin = round(left * pixel, 6), round(-(lowest + 1) * pixel, 6)
    floor[wall], segments[wall] = False, 0
    sills = find_sills(floor, wall, segments, pixel) if len(names) > 1 else []
    for sill in sills:
        floor[tuple(sill.T)] = True
    dock = next((entity for entity in file.entities if entity.type == "charger_location"), None)
    angle = dock.meta_data.angle if dock else None
    return ValetudoMap(
        floor=floor,
        wall=wall,
        segments=segments,
        names=list(names.values()),
        resolution=pixel,
        origin=origin,
        keep_out=[_restriction(entity) for entity in file.entities if entity.type in ("no_go_area", "virtual_wall")],
        dock=tuple(dock.metres()[0].tolist()) if dock else None,
        dock_heading=None if angle is None else math.radians(90 - angle),  # clockwise from north
        notes=_notes(file, [(sill.mean(axis=0)[::-1] + 0.5) * pixel + origin for sill in sills]),
    )


def _notes(file: _File, sills: list[Floats]) -> list[str]:
    notes = []
    if places := ", ".join(f"[{x:.1f}, {y:.1f}]" for x, y in sills):
        notes.append(f"Blank strips are taken for door sills at {places}. If one is a step, add a keep-out zone.")
    unknown = {layer.type for layer in file.layers} - _LAYERS
    unknown |= {entity.type for entity in file.entities} - _FEWEST_POINTS.keys() - _NEEDLESS_ENTITIES
    if unknown:
        notes.append(f"Layers and entities of unknown types are ignored: {', '.join(sorted(unknown))[:200]}.")
    return notes


def _read_json(path: Path) -> Any:
    """As the REST interface gives it, or deflated, as MQTT does."""
    note_input(path, Role.MAP)
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if content.startswith(_ZLIB_HEADERS):
            content = zlib.decompressobj().decompress(content, MAX_BYTES + 1)
        if len(content) <= MAX_BYTES:
            return json.loads(content)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: not valid JSON: {error.msg}. {_FETCH}") from None
    except RecursionError:
        raise InputError(f"{path}: is nested far too deeply to be a Valetudo map. {_FETCH}") from None
    except (ValueError, zlib.error):
        raise InputError(f"{path}: not JSON text in UTF-8. {_FETCH}") from None
    raise InputError(f"{path}: larger than the limit of {MAX_BYTES / 1e6:g} MB for a Valetudo map. {_FETCH}")


def _map_in(document: Any, path: Path) -> dict[str, Any]:
    """The map itself, or the one in a robot's whole state."""
    found = document.get("map", document) if isinstance(document, dict) else None
    if isinstance(found, dict) and "layers" not in found and isinstance(found.get("image"), dict):
        raise InputError(f"{path}: is a map of Valetudo RE, or of Valetudo before 0.6. Only later ones are read.")
    if not isinstance(found, dict) or not {"layers", "pixelSize"} & found.keys():
        raise InputError(f"{path}: is not a Valetudo map: it has no `layers`. {_FETCH}")
    about = found.get("metaData") or {}
    version = validate(_MetaData, about, f"{path}: metaData").version
    if version > NEWEST_VERSION:
        raise InputError(
            f"{path}: metaData.version: is {version}, and the newest known is {NEWEST_VERSION}. Update robot-ql."
        )
    if about.get("defaultMap"):
        raise InputError(f"{path}: is Valetudo's placeholder. Let the vacuum map the home, then save its map again.")
    return found


def _canvas(runs: Ints, pixel: float, path: Path) -> tuple[int, int, tuple[int, int]]:
    """The x of the first column, the y of the bottom row, and the size. The file's own canvas is mostly empty."""
    x, y, lengths = runs.T
    left, lowest = int(x.min()) - _MARGIN, int(y.max()) + _MARGIN
    height, width = lowest - int(y.min()) + 1 + _MARGIN, int((x + lengths).max()) + _MARGIN - left
    if max(height, width) * pixel > MAX_BUILDING_METRES:
        raise InputError(
            f"{path}: layers: span {width * pixel:.0f} × {height * pixel:.0f} m, past the limit of "
            f"{MAX_BUILDING_METRES:g} m a side. Check pixelSize, which is in centimetres."
        )
    if max(height * width, lengths.sum()) > _MOST_PIXELS:
        raise InputError(f"{path}: layers: past the limit of {_MOST_PIXELS // 10**6} million pixels. {_FETCH}")
    return left, lowest, (height, width)


def _restriction(entity: _Entity) -> shapely.Geometry:
    points = entity.metres()
    if entity.type == "no_go_area":
        area = shapely.Polygon(points)
        # Corners that are out of order still mean the area between them.
        area = area if area.is_valid else area.convex_hull
        if area.area:
            return area
    return shapely.LineString(points).buffer(_VIRTUAL_WALL_THICKNESS / 2, cap_style="square", join_style="mitre")
