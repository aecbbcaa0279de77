"""The library names a setting as Python does, in backquotes: `goal=`, `task=collect`. Here it becomes a flag."""

import re

_SETTING = re.compile(r"`([a-z_]+)=([^`]*)`")
_OTHERS = {"`resume()`": "--resume", "(`witness=`)": "(leave out --yes)", "(`measure=`)": "(leave out --yes)"}


def with_flags(message: str) -> str:
    for python, flag in _OTHERS.items():
        message = message.replace(python, flag)
    return _SETTING.sub(_flag, message)


def _flag(setting: re.Match[str]) -> str:
    name, value = setting[1].replace("_", "-"), setting[2]
    return {"": f"--{name}", "True": f"--{name}", "False": f"--no-{name}"}.get(value, f"--{name} {value}")
