"""The map that an import starts from, and the files by which a world will find it again."""

from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

import numpy as np
import yaml
from PIL import Image

from robot_ql.arrays import Bools, Ints
from robot_ql.errors import InputError
from robot_ql.floorplan import ros_map
from robot_ql.floorplan.ros_map import MapDescription, OccupancyMap
from robot_ql.inputs import same_file, ways_to
from robot_ql.mapping.paper import floor_of_scan
from robot_ql.mapping.segmentation import Segments
from robot_ql.mapping.valetudo import ValetudoMap, is_valetudo, read_valetudo
from robot_ql.yaml_files import validate

_OCCUPIED_THRESH = 0.65
# Stricter than a SLAM map's 0.196, since drawn plans show furniture and even walls in light grey.
_FREE_THRESH_IF_WHITE = 0.1
# A vacuum's map is a probability for each cell, with one half for unknown: what is well below that is floor.
_FREE_THRESH_IF_BLACK = 0.45


@dataclass(frozen=True, eq=False)
class MapSource:
    """A ROS map, a Valetudo map or a bare image, on disk."""

    path: Path
    """The ROS map YAML, the JSON or the bare image."""
    image: Path
    """The file that holds the pixels."""
    description: MapDescription
    redrawn: Ints | None = None
    """The greys that stand for those pixels, bottom row first, where no thresholds could read the file itself."""
    vacuum: ValetudoMap | None = None

    @classmethod
    def open(cls, path: Path, resolution: float | None = None, negate: bool = False) -> "MapSource":
        """A ROS map YAML, Valetudo's JSON, or a bare image with its metres per pixel."""
        is_ros = path.suffix.lower() in (".yaml", ".yml")
        if not is_ros and not path.is_file():
            raise InputError(f"{path}: no such file. Give a ROS map's YAML file, Valetudo's JSON, or an image.")
        if not is_ros and not is_valetudo(path):
            return cls._of_image(path, resolution, negate)
        if resolution is not None or negate:
            raise InputError(
                f"{path}: `resolution=` and `negate=True` are for a bare image. Leave them out"
                + (", and set `resolution` and `negate` in this file." if is_ros else ".")
            )
        if is_ros:
            description = ros_map.read_description(path)
            return cls(path, ros_map.find_image(description, path), description)
        vacuum = read_valetudo(path)
        description = _description(path, vacuum.resolution, origin=vacuum.origin)
        return cls(path, path, description, _greys(vacuum.floor, vacuum.wall), vacuum)

    @classmethod
    def _of_image(cls, path: Path, resolution: float | None, negate: bool) -> "MapSource":
        if resolution is None:
            raise InputError(
                f"{path}: a bare image needs `resolution=`, in metres per pixel (often 0.05). "
                "If it came with a .yaml file, give that file instead."
            )
        description = _description(path, resolution, negate)
        if negate:
            return cls(path, path, description)
        grey, opaque = ros_map.read_pixels(path)
        floor = floor_of_scan(np.where(opaque, grey, np.uint8(0)), resolution)
        return cls(path, path, description, None if floor is None else _greys(floor, opaque & ~floor))

    def read(self) -> OccupancyMap:
        if self.redrawn is None:
            return ros_map.load_map(self.description, self.image, self.path)
        whole = ros_map.map_of_pixels(self.description, self.redrawn, np.ones(self.redrawn.shape, bool))
        return ros_map.cropped_to_building(whole, self.path)

    def segments(self, map: OccupancyMap) -> Segments | None:
        """The rooms that the file itself marks, on the map that was read from it."""
        if not self.vacuum or not self.vacuum.segments.any():
            return None
        return Segments(self.vacuum.segments[map.window], self.vacuum.names)

    def attach_to(self, world: Path) -> tuple[str, dict[Path, bytes]]:
        """The value of a world's `map` key, and the files to write so that its folder holds all it needs."""
        folder = world.parent.resolve()
        yaml_path, image = (each.parent.resolve() / each.name for each in (self.path, self.image))
        image_is_near = image.is_relative_to(folder)
        image_moves_along = image.parent == yaml_path.parent or not Path(self.description.image).is_absolute()
        if self.path != self.image and yaml_path.is_relative_to(folder) and image_is_near and image_moves_along:
            return yaml_path.relative_to(folder).as_posix(), {}
        files = {}
        if self.redrawn is not None:
            image, file = folder / f"{world.stem}.map.png", BytesIO()
            Image.fromarray(self.redrawn[::-1]).save(file, "PNG")
            files[world.with_name(image.name)] = file.getvalue()
        elif not image_is_near:
            image = folder / f"{world.stem}.map{image.suffix}"
            files[world.with_name(image.name)] = self.image.read_bytes()
        fields = self.description.model_dump(mode="json", exclude={"copied_from"})
        earlier = [self.path.parent / each for each in self.description.copied_from]
        originals = [each for each in (self.path, self.image, *earlier) if not same_file(each, image)]
        if originals:
            fields["copied_from"] = list(dict.fromkeys(way for each in originals for way in ways_to(each, folder)))
        fields |= {"image": image.relative_to(folder).as_posix(), "negate": int(self.description.negate)}
        text = yaml.safe_dump(fields, sort_keys=False, default_flow_style=None, allow_unicode=True)
        name = f"{world.stem}.map.yaml"
        return name, files | {world.with_name(name): text.encode()}


def _description(
    path: Path, resolution: float, negate: bool = False, origin: tuple[float, float] = (0, 0)
) -> MapDescription:
    fields = {"image": path.name, "resolution": resolution, "origin": (*origin, 0), "negate": negate}
    fields["occupied_thresh"] = _OCCUPIED_THRESH
    fields["free_thresh"] = _FREE_THRESH_IF_BLACK if negate else _FREE_THRESH_IF_WHITE
    return validate(MapDescription, fields, path)


def _greys(floor: Bools, wall: Bools) -> Ints:
    greys = np.full(floor.shape, ros_map.UNKNOWN_GREY, np.uint8)
    greys[floor], greys[wall] = ros_map.FLOOR_GREY, ros_map.WALL_GREY
    return greys
