"""The training options that a table keeps."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, ValidationError, field_serializer, field_validator, model_validator

from robot_ql.errors import InputError
from robot_ql.learning.algorithms import PLANNERS, Q_PLANNING, robot_algorithm_named
from robot_ql.learning.settings import Settings, decaying
from robot_ql.routing.rewards import RewardFunction
from robot_ql.tasks import task_named
from robot_ql.tasks.collect.reward import Costs
from robot_ql.yaml_files import Section, as_input_error

Share = Annotated[float, Field(ge=0, le=1)]
HalfLife = Annotated[float, Field(ge=1e-6, le=1e18)]
_MOST_COST = 1e6
STEP_OPTIONS = frozenset({"alpha", "alpha_half_life", "epsilon_half_life", "trace_decay", "planning_steps"})
"""Those of the algorithms that learn from one move at a time."""


class Recipe(Section):
    """What a table learns, and how. The fields are the options of `robot-ql train`. None means the usual value."""

    task: str = "go"
    goal: str | None = None
    reward: Literal["time", "textbook", "function"] | RewardFunction = "time"
    """A file holds no code, so in one a function has become the word `function`."""
    rewards: Any = None
    """A reward matrix: its file, its rows, or room to next room to reward. A table keeps the last form."""
    stay: bool = True
    cells: float | None = None
    algorithm: str = Q_PLANNING
    alpha: Share | None = None
    gamma: Share | None = None
    epsilon: Share | None = None
    alpha_half_life: HalfLife | None = None
    epsilon_half_life: HalfLife | None = None
    trace_decay: Share | None = None
    planning_steps: Annotated[int, Field(ge=0, le=10_000)] | None = None
    exploring_starts: bool | None = None
    levels: Annotated[int, Field(ge=1, le=100)] | None = None
    costs: Costs | None = None
    own_robot: bool = False
    """The robot was chosen apart from the world file, so it stays when the world is given again."""

    if not TYPE_CHECKING:

        def __init__(self, **fields: object) -> None:
            if isinstance(fields.get("rewards"), np.ndarray):
                fields["rewards"] = fields["rewards"].tolist()
            try:
                super().__init__(**fields)
            except ValidationError as error:
                raise as_input_error(error, "Recipe") from None
            task_named(self.task)

    @field_validator("reward", mode="plain")
    @classmethod
    def _known_reward(cls, reward: Any) -> Any:
        if not callable(reward) and reward not in ("time", "textbook", "function"):
            raise ValueError("should be 'time', 'textbook' or a function of a move. A matrix goes in `rewards=`.")
        return reward

    @field_serializer("reward")
    def _reward_name(self, reward: Any) -> str:
        return "function" if callable(reward) else str(reward)

    @model_validator(mode="after")
    def _usable_costs(self) -> Self:
        unused = ("rescue",) if self.plans else ("shortfall", "homeward_share")
        for name, cost in (self.costs._asdict() if self.costs else {}).items():
            if not 0 <= cost <= _MOST_COST:
                raise ValueError(f"costs.{name}: give a number from 0 to {_MOST_COST:g}.")
            if name in unused and cost != Costs._field_defaults[name]:
                raise ValueError(f"costs.{name}: {self.algorithm} has no use for it. Leave it out.")
        return self

    @field_validator("algorithm")
    @classmethod
    def _standard_spelling(cls, name: str) -> str:
        return robot_algorithm_named(name)

    @property
    def plans(self) -> bool:
        """Its values are solved on a model. Otherwise each driven move makes one update."""
        return self.algorithm == Q_PLANNING

    @property
    def summary(self) -> str:
        """Such as "q-learning (α 1, γ 0.8, ε 0.1)"."""
        if self.plans:
            return self.algorithm
        settings = self.settings
        rates = {"α": self.alpha and settings.alpha, "γ": self.gamma, "ε": settings.epsilon, "λ": self.trace_decay}
        parts = [f"{name} {rate}".removesuffix(".0") for name, rate in rates.items() if rate is not None]
        return f"{self.algorithm} ({', '.join(parts + ['exploring starts'] * bool(self.exploring_starts))})"

    @property
    def settings(self) -> Settings:
        """For the learner of a standard recipe that does not plan."""
        return Settings(
            self.algorithm,
            decaying(self.alpha or 0.0, self.alpha_half_life),
            decaying(self.epsilon or 0.0, self.epsilon_half_life),
            **self.model_dump(include={"trace_decay", "planning_steps"}, exclude_none=True),
        )

    def for_task(self, task: str) -> "Recipe":
        """Another task's usual recipe, with the same robot."""
        name = task_named(task).name
        if not self.plans:
            raise InputError(
                f"`task=`: a {self.algorithm} table has no model from which to work out the values of another task. "
                f"Train a table with `task={name}`."
            )
        return Recipe(task=name, own_robot=self.own_robot)

    def refuse(self, names: Collection[str], reason: str) -> None:
        """Raise InputError if any of these options is set."""
        for name, field in type(self).model_fields.items():
            if name in names and (value := getattr(self, name)) != field.default:
                raise InputError(f"`{name}={value if isinstance(value, bool) else ''}`: {reason}")

    def with_defaults(self, **usual: object) -> "Recipe":
        return self.model_copy(update={name: value for name, value in usual.items() if getattr(self, name) is None})

    def for_its_algorithm(self, alpha: float) -> "Recipe":
        """Refuses what its algorithm has no use for, and fills in the rest, with `alpha` as the usual step size."""
        name = self.algorithm
        if self.plans:
            self.refuse(
                STEP_OPTIONS | {"exploring_starts", "levels"},
                f"{name} solves a model by expected updates, and has no such setting. Leave it out, or give "
                "`algorithm=q-learning` or another that learns from each move.",
            )
            return self
        usual: dict[str, object] = {}
        for options, value, used in (
            (("alpha", "alpha_half_life"), alpha, name != "prioritized-sweeping"),
            (("trace_decay",), Settings.trace_decay, name == "q-lambda"),
            (("planning_steps",), Settings.planning_steps, name in PLANNERS),
        ):
            if used:
                usual[options[0]] = value
            else:
                self.refuse(options, f"{name} has no such setting. Leave it out, or choose another `algorithm=`.")
        return self.with_defaults(**usual)
