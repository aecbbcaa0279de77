"""Tabular Q-learning that takes a small wheeled robot from a floor plan to the right room.

The names below are the public API. Each loads on first use, so importing the package is quick.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from robot_ql.backends.connection import Connection as Connection
    from robot_ql.backends.connection import LidarPort as LidarPort
    from robot_ql.backends.logs import read_log as read_log
    from robot_ql.errors import InputError as InputError
    from robot_ql.errors import RobotQLError as RobotQLError
    from robot_ql.experiments.evaluation import evaluate as evaluate
    from robot_ql.experiments.log_replay import localize as localize
    from robot_ql.experiments.rollout import run as run
    from robot_ql.experiments.simulation import Simulation as Simulation
    from robot_ql.experiments.training import TrainingInterrupted as TrainingInterrupted
    from robot_ql.experiments.training import resume as resume
    from robot_ql.experiments.training import train as train
    from robot_ql.experiments.watching import TrainingWindow as TrainingWindow
    from robot_ql.floorplan.world import World as World
    from robot_ql.floorplan.world import load_world as load_world
    from robot_ql.geometry import Pose as Pose
    from robot_ql.hardware.calibration import calibrate as calibrate
    from robot_ql.hardware.checkup import check_robot as check_robot
    from robot_ql.hardware.deployment import deploy as deploy
    from robot_ql.hardware.emulation import Emulation as Emulation
    from robot_ql.hardware.exploration import explore as explore
    from robot_ql.mapping.slam import map_log as map_log
    from robot_ql.robot.spec import load_robot as load_robot
    from robot_ql.routing.rewards import Move as Move
    from robot_ql.simulation.sensed_robot import Senses as Senses
    from robot_ql.tables.file import load_table as load_table
    from robot_ql.tables.store import save_table as save_table
    from robot_ql.tables.summary import findings as findings
    from robot_ql.tables.table import Table as Table
    from robot_ql.tables.update_log import save_log as save_log
    from robot_ql.tasks.collect.reward import Costs as Costs
    from robot_ql.tasks.recipe import Recipe as Recipe
    from robot_ql.views.evaluation import save_evaluation_picture as save_evaluation_picture
    from robot_ql.views.log_replay import save_replay_picture as save_replay_picture
    from robot_ql.views.rollout import save_gif as save_gif
    from robot_ql.views.rollout import save_rollout_picture as save_rollout_picture
    from robot_ql.views.table import save_table_picture as save_table_picture
    from robot_ql.views.table import save_world_picture as save_world_picture
    from robot_ql.views.training import TrainingAnimation as TrainingAnimation

_NAMES_BY_MODULE = {
    "backends.connection": ("Connection", "LidarPort"),
    "errors": ("InputError", "RobotQLError"),
    "robot.spec": ("load_robot",),
    "floorplan.world": ("World", "load_world"),
    "geometry": ("Pose",),
    "hardware.calibration": ("calibrate",),
    "hardware.checkup": ("check_robot",),
    "hardware.deployment": ("deploy",),
    "hardware.exploration": ("explore",),
    "hardware.emulation": ("Emulation",),
    "experiments.evaluation": ("evaluate",),
    "tables.summary": ("findings",),
    "experiments.rollout": ("run",),
    "experiments.simulation": ("Simulation",),
    "simulation.sensed_robot": ("Senses",),
    "tables.table": ("Table",),
    "tasks.recipe": ("Recipe",),
    "tables.file": ("load_table",),
    "tables.store": ("save_table",),
    "experiments.training": ("TrainingInterrupted", "resume", "train"),
    "routing.rewards": ("Move",),
    "tasks.collect.reward": ("Costs",),
    "tables.update_log": ("save_log",),
    "experiments.watching": ("TrainingWindow",),
    "views.training": ("TrainingAnimation",),
    "backends.logs": ("read_log",),
    "experiments.log_replay": ("localize",),
    "views.log_replay": ("save_replay_picture",),
    "mapping.slam": ("map_log",),
    "views.evaluation": ("save_evaluation_picture",),
    "views.rollout": ("save_gif", "save_rollout_picture"),
    "views.table": ("save_table_picture", "save_world_picture"),
}
_MODULES = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names}
__all__ = sorted(_MODULES)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module 'robot_ql' has no attribute '{name}'")
        return getattr(importlib.import_module(f"robot_ql.{_MODULES[name]}"), name)
