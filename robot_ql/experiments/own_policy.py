"""`policy=`: putting a user's function in a table's place. Nothing here loads the simulator."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields

import cloudpickle

from robot_ql.errors import InputError
from robot_ql.routing.experience import Experience
from robot_ql.tables.table import Table
from robot_ql.tasks.collect.own_policy import OwnCollectTask
from robot_ql.tasks.go.asker import OwnPolicy
from robot_ql.tasks.go.asker import PolicyFunction as PolicyFunction
from robot_ql.tasks.go.own_policy import OwnGoTask
from robot_ql.tasks.go.terms import ObservationForm as ObservationForm
from robot_ql.tasks.go.terms import check_form
from robot_ql.tasks.recipe import Recipe
from robot_ql.tasks.task import Task

_TASKS: dict[str, Callable[[Task, OwnPolicy], Task]] = {"go": OwnGoTask, "collect": OwnCollectTask}


@dataclass(frozen=True, eq=False, repr=False)
class _TableWithPolicy(Table):
    """A table that gives the plan, the goals and the baselines, and leaves the choices to a function."""

    own: OwnPolicy = field(kw_only=True)

    def task_with(self, experience: Experience) -> Task:
        return _TASKS[self.recipe.task](super().task_with(experience), self.own)


def with_policy(
    table: Table,
    policy: PolicyFunction | None,
    observation: ObservationForm | None = None,
    *,
    stops_first: bool = False,
    shared: bool = False,
) -> Table:
    """The table to drive by, which with no `policy` is the one given. A `shared` one goes to other processes."""
    if policy is None:
        if observation is not None:
            raise InputError("`observation=` is the form in which a `policy=` is asked. Give one, or leave it out.")
        return table
    if not callable(policy):
        raise InputError(f"`policy=`: {policy!r:.80} cannot be called. Give a function (observation, info) -> action.")
    if table.recipe.task not in _TASKS:
        raise InputError(f"`policy=`: the task {table.recipe.task} has no environment. Give `task=go`.")
    own = OwnPolicy(policy, "discrete" if observation is None else observation, stops_first)
    check_form(own.observation)
    if shared:
        _check_travels(policy)
    return _TableWithPolicy(**{each.name: getattr(table, each.name) for each in fields(Table)}, own=own)


def check_learns_from_policy(recipe: Recipe) -> None:
    """Only the default algorithm, which plans on a model, can learn from moves that another policy chose."""
    if not recipe.plans:
        raise InputError(
            f"`learn=True`: a {recipe.algorithm} table learns only from moves that it chose itself. Leave out "
            "`policy=`, or give a table that was trained without `algorithm=`."
        )


def _check_travels(policy: PolicyFunction) -> None:
    try:
        cloudpickle.dumps(policy)
    except Exception as error:
        raise InputError(
            f"`policy=`: cannot be sent to other processes ({error}). Leave out `jobs=` and `scheduler=`."
        ) from error
