"""The world file's schema."""

import unicodedata
from typing import Annotated, Any, Self

import shapely
from pydantic import AfterValidator, Field, model_validator

from robot_ql.yaml_files import Section

MAX_ROOMS = 500
MAX_DOORS = 1500
MAX_SHAPES = 5000
MAX_CORNERS = 5000
MAX_SPOTS = 1000
_CIRCLE_SEGMENTS = 12  # for each quarter


def _check_name(name: str) -> str:
    if not name.strip() or len(name) > 80 or any(unicodedata.category(letter) == "Cc" for letter in name):
        raise ValueError("a name needs 1 to 80 printable characters.")
    return name


Name = Annotated[str, AfterValidator(_check_name)]
Coordinate = Annotated[float, Field(ge=-1e7, le=1e7)]
Position = tuple[Coordinate, Coordinate]


class Shape(Section):
    """An area of floor."""

    rect: tuple[Coordinate, Coordinate, Coordinate, Coordinate] | None = None
    polygon: Annotated[tuple[Position, ...], Field(min_length=3, max_length=MAX_CORNERS)] | None = None
    circle: tuple[Coordinate, Coordinate, Coordinate] | None = None

    @model_validator(mode="before")
    @classmethod
    def _accept_bare_list(cls, given: Any) -> Any:
        if isinstance(given, list) and given:
            return {"polygon" if isinstance(given[0], list) else "rect": given}
        return given

    @model_validator(mode="after")
    def _check_outline(self) -> Self:
        if (self.rect, self.polygon, self.circle).count(None) != 2:
            raise ValueError(
                "give one of `rect: [x0, y0, x1, y1]`, `polygon: [[x, y], ...]` or `circle: [x, y, radius]`."
            )
        if self.circle and self.circle[2] < 0.001:
            raise ValueError("circle is [x, y, radius], and its radius must be at least 0.001.")
        if self.rect and (self.rect[0] >= self.rect[2] or self.rect[1] >= self.rect[3]):
            raise ValueError("rect is [x0, y0, x1, y1]: the lower-left corner, then the upper-right one.")
        if not self.outline().is_valid:
            raise ValueError("the polygon crosses itself or has no area. List its corners in order.")
        return self

    def outline(self) -> shapely.Polygon:
        if self.circle:
            return shapely.Point(self.circle[:2]).buffer(self.circle[2], quad_segs=_CIRCLE_SEGMENTS)
        return shapely.box(*self.rect) if self.rect else shapely.Polygon(self.polygon)


Shapes = Annotated[tuple[Shape, ...], Field(max_length=MAX_SHAPES)]


class DoorEntry(Section):
    """A door as the file gives it."""

    at: Position
    width: float = Field(gt=0)
    name: Name | None = None


class Charger(Section):
    """The docked robot's centre and heading."""

    at: Position
    facing_deg: float


class Spot(Section):
    """A named point, and perhaps the way to face there."""

    at: Position
    facing_deg: float | None = None

    @model_validator(mode="before")
    @classmethod
    def _accept_bare_list(cls, given: Any) -> Any:
        if isinstance(given, list) and len(given) in (2, 3):
            return {"at": given[:2]} | ({"facing_deg": given[2]} if given[2:] else {})
        return given


class SlowFloor(Shape):
    """Floor on which the wheels reach only a share of their top speed."""

    speed: float = Field(ge=0.1, le=1)


class Simulation(Section):
    """What the robot is not told. Only the simulator and the `informed` yardstick read it."""

    doors_open: dict[str, Annotated[float, Field(ge=0, le=1)]] = Field(default_factory=dict)
    sills: dict[str, Annotated[float, Field(ge=0, le=30)]] = Field(default_factory=dict)
    """For each door, the seconds for which the wheels spin on its sill without moving the robot."""
    slow_floors: tuple[SlowFloor, ...] = Field(default=(), max_length=MAX_SHAPES)
    clutter: Shapes = ()
    rubbish: dict[str, Annotated[float, Field(ge=0, le=200)]] = Field(default_factory=dict)


class Layout(Section):
    """What the robot is told about the building."""

    wall_thickness: float = Field(default=0.1, ge=0.01)
    rooms: dict[Name, Shape] = Field(min_length=1, max_length=MAX_ROOMS)
    doors: tuple[DoorEntry, ...] = Field(default=(), max_length=MAX_DOORS)
    obstacles: Shapes = ()
    keep_out: Shapes = ()
    charger: Charger | None = None
    spots: dict[Name, Spot] = Field(default_factory=dict, max_length=MAX_SPOTS)


class WorldFile(Layout):
    """A whole world file."""

    name: Name | None = None
    map: str | None = None
    robot: Any = None
    simulation: Simulation = Simulation()

    def layout(self) -> Layout:
        return Layout.model_construct(**{field: getattr(self, field) for field in Layout.model_fields})
