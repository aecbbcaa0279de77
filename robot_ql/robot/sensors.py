"""The range sensors' sections of the robot file."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from firmware_bridge.lidars import LIDARS
from robot_ql.errors import suggest
from robot_ql.yaml_files import Section


def lidar_named(name: Any) -> str:
    """The model, given its name in any case, with or without the maker's `rplidar-`."""
    given = str(name).lower().replace("_", "-").replace(" ", "-")
    for model in (given, f"rplidar-{given.removeprefix('rplidar').lstrip('-') or 'a1'}"):
        if given and model in LIDARS:
            return model
    raise ValueError(f"there is no model '{name}'. {suggest(given, LIDARS)}")


class Sonars(Section):
    """Range sensors on the robot's rim, looking outwards and fired in turn."""

    angles_deg: tuple[Annotated[float, Field(ge=-360, le=360)], ...] = Field(
        default=(0, 45, -45, 90, -90), max_length=16
    )
    cone_deg: float = Field(default=25, ge=0, le=60)
    max_range: float = Field(default=4, ge=0.5, le=12)
    ping_seconds: float = Field(default=0.03, ge=0.005, le=0.2)
    max_incidence_deg: float = Field(default=90, ge=10, le=90)


class Lidar(Section):
    """A spinning lidar, mounted upright."""

    model: Annotated[str, BeforeValidator(lidar_named)]
    x: float = Field(default=0, ge=-0.4, le=0.4)
    y: float = Field(default=0, ge=-0.4, le=0.4)
    heading_deg: float = Field(default=0, ge=-360, le=360)
    max_range: float = Field(default=8, ge=1, le=12)

    @property
    def points_per_second(self) -> int:
        return LIDARS[self.model].points_per_second

    @property
    def turns_per_second(self) -> float:
        return LIDARS[self.model].turns_per_second

    @property
    def min_range(self) -> float:
        return LIDARS[self.model].min_range
