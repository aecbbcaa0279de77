"""The training options that a table keeps."""

from typing import TYPE_CHECKING, Literal

from pydantic import ValidationError

from robot_ql.tasks import task_named
from robot_ql.tasks.collect.reward import Costs
from robot_ql.yaml_files import Section, as_input_error


class Recipe(Section):
    """What a table learns, and how. The fields are the options of `robot-ql train`."""

    task: str = "go"
    goal: str | None = None
    reward: Literal["time", "textbook"] = "time"
    stay: bool = True
    cells: float | None = None
    algorithm: str = "q-learning"
    costs: Costs | None = None
    own_robot: bool = False
    """The robot was chosen apart from the world file, so it stays when the world is given again."""

    if not TYPE_CHECKING:

        def __init__(self, **fields: object) -> None:
            try:
                super().__init__(**fields)
            except ValidationError as error:
                raise as_input_error(error, "Recipe") from None
            task_named(self.task)

    def for_task(self, task: str) -> "Recipe":
        """Another task's usual recipe, with the same algorithm and robot."""
        return Recipe(task=task_named(task).name, algorithm=self.algorithm, own_robot=self.own_robot)
