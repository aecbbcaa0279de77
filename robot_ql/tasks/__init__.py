"""The list of tasks. Each has a folder here, and `task.py` has the interface that they share."""

import importlib
from typing import TYPE_CHECKING

from robot_ql.errors import InputError, suggest

if TYPE_CHECKING:
    from robot_ql.tasks.recipe import Recipe
    from robot_ql.tasks.task import Task

# Named and not imported, so that a command's help does not wait for Numba.
_TASKS: "dict[str, str | type[Task]]" = {
    "go": "robot_ql.tasks.go.task.GoTask",
    "collect": "robot_ql.tasks.collect.task.CollectTask",
}
# The same tasks, for the algorithms that learn from each move.
_TD_TASKS = {"go": "robot_ql.tasks.go.td_task.TDGoTask", "collect": "robot_ql.tasks.collect.td_task.TDCollectTask"}


def register_task(task: "type[Task]") -> "type[Task]":
    """Make a task of your own known by its `name`. It may be used as a class decorator."""
    _TASKS[task.name] = task
    return task


def task_names() -> list[str]:
    return list(_TASKS)


def task_named(name: str) -> "type[Task]":
    if name not in _TASKS:
        raise InputError(f"`task=`: there is no task '{name}'. {suggest(name, _TASKS)}")
    task = _TASKS[name]
    return _imported(task) if isinstance(task, str) else task


def task_for(recipe: "Recipe") -> "type[Task]":
    by_steps = not recipe.plans and recipe.task in _TD_TASKS
    return _imported(_TD_TASKS[recipe.task]) if by_steps else task_named(recipe.task)


def _imported(name: str) -> "type[Task]":
    module, _, attribute = name.rpartition(".")
    task: type[Task] = getattr(importlib.import_module(module), attribute)
    return task
