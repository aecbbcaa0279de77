"""An array that rows are appended to."""

import numpy as np
from numpy.typing import ArrayLike

from robot_ql.arrays import Floats


class Rows:
    """A table of floats whose storage doubles when it is full."""

    def __init__(self, columns: int) -> None:
        self._storage, self._count = np.empty((64, columns)), 0

    def __len__(self) -> int:
        return self._count

    @property
    def array(self) -> Floats:
        """A view, which holds until the next append."""
        return self._storage[: self._count]

    def append(self, row: ArrayLike) -> int:
        """Returns the row's number."""
        if self._count == len(self._storage):
            self._storage = np.concatenate([self._storage, np.empty_like(self._storage)])
        self._storage[self._count] = row
        self._count += 1
        return self._count - 1
