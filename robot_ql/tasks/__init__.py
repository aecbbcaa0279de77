"""The list of tasks. Each has a folder here, and `task.py` has the interface that they share."""

import importlib
from typing import TYPE_CHECKING

from robot_ql.errors import InputError, suggest

if TYPE_CHECKING:
    from robot_ql.tasks.task import Task

# Named and not imported, so that a command's help does not wait for Numba.
_TASKS: "dict[str, str | type[Task]]" = {
    "go": "robot_ql.tasks.go.task.GoTask",
    "collect": "robot_ql.tasks.collect.task.CollectTask",
}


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
    if isinstance(task, str):
        module, _, attribute = task.rpartition(".")
        return register_task(getattr(importlib.import_module(module), attribute))
    return task
