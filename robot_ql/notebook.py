"""Display in a notebook, for objects that are too large to print. `views.notebook` draws them."""

import importlib
from typing import Any


class Displayed:
    """Jupyter looks for these methods by name."""

    def _repr_html_(self) -> str:
        return str(_views().html(self))

    def _repr_png_(self) -> bytes:
        return bytes(_views().png(self))


def _views() -> Any:
    # Found by name, since what is drawn lies below the views and must load without matplotlib.
    return importlib.import_module("robot_ql.views.notebook")
