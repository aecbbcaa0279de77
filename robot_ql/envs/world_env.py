"""What every environment does: take a world and a robot, check its arguments, and render."""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np

from robot_ql.errors import InputError, suggest
from robot_ql.floorplan.world import RobotLike, WorldLike, as_world

if TYPE_CHECKING:
    from robot_ql.views.sketch import Sketch

Step = tuple[Any, float, bool, bool, dict[str, Any]]


class WorldEnv(gymnasium.Env[Any, Any]):
    """A subclass begins an episode and draws it. docs/gymnasium.md describes the spaces and the rewards."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 2}  # noqa: RUF012
    option_names: tuple[str, ...] = ()
    """The keys that `reset` takes in its `options`."""

    def __init__(self, world: WorldLike, robot: RobotLike | None, render_mode: str | None) -> None:
        if render_mode is not None:
            check_choice("render_mode", render_mode, self.metadata["render_modes"])
        self.world, self.render_mode = as_world(world, robot), render_mode
        self._plan = self.world.plan

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        if options is not None and not isinstance(options, Mapping):
            raise InputError(f"`options=`: is a {type(options).__name__}. Give a dict.")
        for name in options or ():
            check_choice("options", name, self.option_names)
        if seed is not None and (not isinstance(seed, int | np.integer) or seed < 0):
            raise InputError(f"`seed=`: is {seed!r}. Give a whole number, 0 or more.")
        super().reset(seed=None if seed is None else int(seed))
        return self._begin({name: value for name, value in (options or {}).items() if value is not None})

    def render(self) -> Any:
        return self._draw(self._sketch) if self.render_mode else None

    def _begin(self, options: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        raise NotImplementedError

    def _draw(self, sketch: "Sketch") -> np.ndarray:
        raise NotImplementedError

    @cached_property
    def _sketch(self) -> "Sketch":
        from robot_ql.views.sketch import Sketch

        return Sketch(self.world)


def check_choice(setting: str, given: object, choices: Any) -> None:
    if given not in choices:
        raise InputError(f"`{setting}=`: there is no '{given}'. {suggest(str(given), choices)}")


def check_flag(setting: str, given: object) -> bool:
    if not isinstance(given, int | np.bool_) or given not in (0, 1):
        raise InputError(f"`{setting}=`: is {given!r}. Give True or False.")
    return bool(given)
