"""Writing a map in the ROS map_server format."""

from pathlib import Path

import numpy as np
import yaml
from PIL import Image

from robot_ql.errors import InputError
from robot_ql.files import atomic_write, check_writable
from robot_ql.floorplan.ros_map import FLOOR_GREY, UNKNOWN_GREY, WALL_GREY
from robot_ql.inputs import Role
from robot_ql.mapping.slam.occupancy import Occupancy


def image_beside(yaml_path: Path) -> Path:
    """Where the image of a map's YAML file goes."""
    if yaml_path.suffix.lower() not in (".yaml", ".yml"):
        raise InputError(f"{yaml_path}: a ROS map is a YAML file with an image beside it. End the name with .yaml.")
    return yaml_path.with_suffix(".pgm")


def save_ros_map(occupancy: Occupancy, yaml_path: str | Path, *, extends: bool = False) -> Path:
    """Write the YAML file and its image, whose path is returned. Only a map that it `extends` may be an input too."""
    yaml_path = Path(yaml_path)
    image = image_beside(yaml_path)
    check_writable(yaml_path)
    grey = np.full(occupancy.free.shape, UNKNOWN_GREY, np.uint8)
    grey[occupancy.free], grey[occupancy.occupied] = FLOOR_GREY, WALL_GREY
    description = {
        "image": image.name,
        "mode": "trinary",
        "resolution": float(occupancy.resolution),
        "origin": [float(occupancy.origin[0]), float(occupancy.origin[1]), 0.0],
        "negate": 0,
        "occupied_thresh": 0.65,
        "free_thresh": 0.196,
    }
    # Nested, so that neither file is replaced unless both may be.
    with atomic_write(yaml_path, Role.MAP if extends else None) as text:
        text.write(yaml.safe_dump(description, sort_keys=False, default_flow_style=None, allow_unicode=True).encode())
        text.flush()
        with atomic_write(image, Role.IMAGE if extends else None) as pixels:
            Image.fromarray(grey[::-1]).save(pixels, "PPM")
    return image
