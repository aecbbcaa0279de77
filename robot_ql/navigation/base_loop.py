"""What a control loop does alike with a plan and without one."""

from abc import ABC, abstractmethod

from robot_ql.motion.velocity_limiter import VelocityLimiter
from robot_ql.robot.interface import TICK_SECONDS


class BaseLoop(ABC):
    """Stopping and waiting, by a subclass's tick."""

    _wheels: VelocityLimiter

    @abstractmethod
    def tick(self, speed: float, turn_rate: float, *, docking: bool = False) -> None: ...

    def halt(self) -> None:
        while self._wheels.speeds != (0.0, 0.0):
            self.tick(0.0, 0.0)

    def wait(self, seconds: float) -> None:
        self.halt()
        for _ in range(round(seconds / TICK_SECONDS)):
            self.tick(0.0, 0.0)
