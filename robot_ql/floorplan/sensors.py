"""The range sensors' sections of the robot file."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from robot_ql.documents import Section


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

    model: Annotated[Literal["ld06", "ld19", "rplidar-a1"], BeforeValidator(lambda name: str(name).lower())]
    x: float = Field(default=0, ge=-0.4, le=0.4)
    y: float = Field(default=0, ge=-0.4, le=0.4)
    heading_deg: float = Field(default=0, ge=-360, le=360)
    max_range: float = Field(default=8, ge=1, le=12)

    @property
    def points_per_second(self) -> int:
        return 2000 if self.model == "rplidar-a1" else 4500

    @property
    def turns_per_second(self) -> float:
        return 5.5 if self.model == "rplidar-a1" else 10.0

    @property
    def min_range(self) -> float:
        return 0.15 if self.model == "rplidar-a1" else 0.02
