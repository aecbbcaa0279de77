"""Gymnasium, both ways: worlds as environments, and our learners on any discrete environment.

Importing this registers `robot_ql/Rooms-v0`, which takes `world=`, and an id for each shipped world.
"""

import re
from pathlib import Path

import gymnasium

from robot_ql.shipped import locate, shipped

_ENTRY_POINT, _MOST_STEPS = "robot_ql.envs.rooms:RoomsEnv", 200


def register_world(world: str | Path) -> str:
    """Register a world file as `robot_ql/NAME-v0`, where NAME is the file's, and return that id."""
    path = locate("world", world).resolve()
    name = re.sub(r"[^\w.-]", "_", path.stem)
    known = gymnasium.registry.get(f"robot_ql/{name}-v0")
    if known is None or known.kwargs.get("world") != str(path):
        gymnasium.register(
            f"robot_ql/{name}-v0", _ENTRY_POINT, max_episode_steps=_MOST_STEPS, kwargs={"world": str(path)}
        )
    return f"robot_ql/{name}-v0"


gymnasium.register("robot_ql/Rooms-v0", _ENTRY_POINT, max_episode_steps=_MOST_STEPS)
for _path in shipped("world").values():
    register_world(_path)
