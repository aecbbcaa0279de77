"""Gymnasium, both ways: worlds as environments, and our learners on any discrete environment.

Importing this registers `robot_ql/Rooms-v0`, `Collect-v0` and `Drive-v0`, which take `world=` and `robot=`, and an id
of the first kind for each shipped world.
"""

import re
from pathlib import Path

import gymnasium

from robot_ql.errors import InputError
from robot_ql.shipped import locate, shipped
from robot_ql.tasks.go.limits import MAX_STEPS

_ENTRY_POINT = "robot_ql.envs.rooms:RoomsEnv"
_MOST_TICKS = 1000


def register_world(world: str | Path) -> str:
    """Register a world file as `robot_ql/NAME-v0`, where NAME is the file's, and return that id."""
    path = locate("world", world).resolve()
    name = re.sub(r"[^\w.-]", "_", path.stem)
    if name in ("Rooms", "Collect", "Drive"):
        raise InputError(f"{path}: would take the place of robot_ql/{name}-v0. Rename it, or give it as `world=`.")
    known = gymnasium.registry.get(f"robot_ql/{name}-v0")
    if known is None or known.kwargs.get("world") != str(path):
        gymnasium.register(
            f"robot_ql/{name}-v0", _ENTRY_POINT, max_episode_steps=MAX_STEPS, kwargs={"world": str(path)}
        )
    return f"robot_ql/{name}-v0"


gymnasium.register("robot_ql/Rooms-v0", _ENTRY_POINT, max_episode_steps=MAX_STEPS)
gymnasium.register("robot_ql/Collect-v0", "robot_ql.envs.collect:CollectEnv")
gymnasium.register("robot_ql/Drive-v0", "robot_ql.envs.drive:DriveEnv", max_episode_steps=_MOST_TICKS)
for _path in shipped("world").values():
    register_world(_path)
