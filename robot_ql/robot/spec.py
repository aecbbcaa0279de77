"""The robot file: geometry, limits and sensors. A key that is left out keeps the default robot's value."""

import math
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from robot_ql.robot.battery.chemistry import Chemistry
from robot_ql.robot.sensors import Lidar, Sonars
from robot_ql.shipped import locate
from robot_ql.yaml_files import Section, read_yaml, validate


def _in_any_case(given: Any) -> Any:
    name = given.lower() if isinstance(given, str) else given
    return None if name == "none" else name


Share = Annotated[float, Field(ge=0, le=1)]
Pack = Annotated[Chemistry | None, BeforeValidator(_in_any_case)]
SIDE_ROOM = 0.1
"""Metres that the robot needs on each side of itself in a door or a passage."""


class Imperfections(Section):
    """How the simulated copy differs from the file. Only the simulator reads this."""

    wheel_error: tuple[Annotated[float, Field(ge=0, le=0.2)], Annotated[float, Field(ge=0, le=0.2)]] = (0.01, 0.02)
    range_noise: Share = 0.025
    range_error: Share = 0
    outliers: Share = 0.05
    lidar_noise: Share = 0.015
    lidar_outliers: Share = 0.01
    lidar_dropouts: Share = 0.02
    battery: Pack = None
    battery_capacity: float = Field(default=1, ge=0.05, le=20)
    volts_noise: Share = 0.03
    volts_error: float = Field(default=0, ge=-0.5, le=0.5)
    latency_ticks: int = Field(default=0, ge=0, le=5)
    start_offset: Share = 0
    start_offset_deg: float = Field(default=0, ge=0, le=180)


class RobotSpec(Section):
    """What the robot is told about itself."""

    name: str = "default"
    diameter: float = Field(default=0.2, ge=0.08, le=0.8)
    mass: float = Field(default=1, ge=0.1, le=50)
    wheel_radius: float = Field(default=0.035, ge=0.01, le=0.2)
    track: float = Field(default=0.18, ge=0.05, le=0.8)
    counts_per_turn: float = Field(default=1000, ge=20, le=1e6)
    top_speed: float = Field(default=0.3, ge=0.05, le=1)
    acceleration: float = Field(default=0.6, ge=0.1, le=3)
    top_turn_rate_deg: float = Field(default=115, ge=20, le=360)
    command_timeout: float | None = Field(default=None, ge=0.15, le=5)
    bumper: bool = True
    sonars: Sonars = Sonars()
    lidar: Lidar | None = None
    battery: Pack = None
    battery_minutes: float = Field(default=30, gt=0, le=1440)
    full_volts: float = Field(default=8.4, gt=0, le=60)
    empty_volts: float = Field(default=6.4, gt=0, le=60)
    pickup_radius: float = Field(default=0.25, ge=0.1, le=1)

    @field_validator("sonars", "lidar", mode="before")
    @classmethod
    def _accept_none(cls, given: Any, field: ValidationInfo) -> Any:
        if isinstance(given, str) and given.lower() in ("none", "no", "false"):
            return {"angles_deg": []} if field.field_name == "sonars" else None
        return given

    @model_validator(mode="after")
    def _check_proportions(self) -> Self:
        if self.track > self.diameter:
            raise ValueError(f"track ({self.track:g} m) is wider than diameter. Let diameter cover the wheels.")
        if self.wheel_radius > self.radius:
            raise ValueError("wheel_radius is more than half of diameter. Give the wheel's radius, in metres.")
        if self.lidar and math.hypot(self.lidar.x, self.lidar.y) > self.radius:
            raise ValueError("the lidar's x and y lie outside the robot. Give metres from the middle of the axle.")
        if self.empty_volts >= self.full_volts:
            raise ValueError("empty_volts must be below full_volts.")
        return self

    @property
    def radius(self) -> float:
        return self.diameter / 2

    @property
    def narrowest_door(self) -> float:
        return self.diameter + 2 * SIDE_ROOM

    def as_told(self) -> "RobotSpec":
        """Without anything that only the simulator may know."""
        return RobotSpec.model_construct(**{name: getattr(self, name) for name in RobotSpec.model_fields})


class RobotFile(RobotSpec):
    """A whole robot file: what the robot is told, and how its simulated copy differs."""

    imperfections: Imperfections = Imperfections()


def load_robot(name: str | Path, beside: Path = Path()) -> RobotFile:
    """A robot file, given its path or a shipped robot's name."""
    path = locate("robot", name, beside)
    fields = {key.lower(): value for key, value in read_yaml(path).items()}
    return validate(RobotFile, {"name": path.stem} | fields, path)
