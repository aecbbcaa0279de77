"""The map that an import starts from, and the files by which a world will find it again."""

from dataclasses import dataclass
from pathlib import Path

import yaml

from robot_ql.errors import InputError
from robot_ql.floorplan.ros_map import MapDescription, OccupancyMap, find_image, load_map, read_description
from robot_ql.inputs import same_file, ways_to
from robot_ql.yaml_files import validate

_OCCUPIED_THRESH = 0.65
# Stricter than a SLAM map's 0.196, since drawn plans show furniture and even walls in light grey.
_FREE_THRESH_IF_WHITE = 0.1
# A vacuum's map is a probability for each cell, with one half for unknown: what is well below that is floor.
_FREE_THRESH_IF_BLACK = 0.45


@dataclass(frozen=True)
class MapSource:
    """A ROS map or a bare image, on disk."""

    path: Path
    """The ROS map YAML, or the bare image."""
    image: Path
    description: MapDescription

    @classmethod
    def open(cls, path: Path, resolution: float | None = None, negate: bool = False) -> "MapSource":
        """A ROS map YAML, or a bare image with its metres per pixel."""
        if path.suffix.lower() in (".yaml", ".yml"):
            if resolution is not None or negate:
                raise InputError(
                    f"{path}: `resolution=` and `negate=True` are for a bare image. "
                    "Leave them out, and set `resolution` and `negate` in this file."
                )
            description = read_description(path)
            return cls(path, find_image(description, path), description)
        if not path.is_file():
            raise InputError(f"{path}: no such file. Give a ROS map's YAML file, or an image.")
        if resolution is None:
            raise InputError(
                f"{path}: a bare image needs `resolution=`, in metres per pixel (often 0.05). "
                "If it came with a .yaml file, give that file instead."
            )
        fields = {"image": path.name, "resolution": resolution, "origin": (0, 0, 0), "negate": negate}
        fields["occupied_thresh"] = _OCCUPIED_THRESH
        fields["free_thresh"] = _FREE_THRESH_IF_BLACK if negate else _FREE_THRESH_IF_WHITE
        return cls(path, path, validate(MapDescription, fields, path))

    def read(self) -> OccupancyMap:
        return load_map(self.description, self.image, self.path)

    def attach_to(self, world: Path) -> tuple[str, dict[Path, bytes]]:
        """The value of a world's `map` key, and the files to write so that its folder holds all it needs."""
        folder = world.parent.resolve()
        yaml_path, image = (each.parent.resolve() / each.name for each in (self.path, self.image))
        image_is_near = image.is_relative_to(folder)
        image_moves_along = image.parent == yaml_path.parent or not Path(self.description.image).is_absolute()
        if self.path != self.image and yaml_path.is_relative_to(folder) and image_is_near and image_moves_along:
            return yaml_path.relative_to(folder).as_posix(), {}
        files = {}
        if not image_is_near:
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
