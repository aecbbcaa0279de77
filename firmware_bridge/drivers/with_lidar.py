"""Any board with a lidar beside it, as one driver."""

from collections.abc import Callable

from firmware_bridge.drivers.base import Driver, Sample
from firmware_bridge.lidars import Scanner


class WithLidar:
    """Adds `Sample.scan`, on the board's clock. See `Driver`."""

    def __init__(self, board: Driver, lidar: Scanner) -> None:
        self._board, self._lidar = board, lidar
        self.sonars, self.max_speed = board.sonars, board.max_speed

    def step(self, left: float, right: float) -> Sample:
        return self._with_scan(self._board.step, left, right)

    def step_power(self, left: float, right: float) -> Sample:
        return self._with_scan(self._board.step_power, left, right)

    def close(self) -> None:
        try:
            self._board.close()
        finally:
            self._lidar.close()

    def _with_scan(self, step: Callable[[float, float], Sample], left: float, right: float) -> Sample:
        self._lidar.drain()  # a slow host may have let its buffer fill
        sample = step(left, right)
        return sample._replace(scan=self._lidar.read(sample.time))
