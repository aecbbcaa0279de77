"""The simulator behind the Robot interface."""

import math
from collections import deque

import numpy as np

from robot_ql.arrays import Floats
from robot_ql.robot.interface import TICK_SECONDS, Reading
from robot_ql.simulation.simulator import Simulator


class SimulatedRobot:
    """A `Robot` whose readings come from the simulator."""

    def __init__(self, simulator: Simulator) -> None:
        robot = simulator.world.robot
        self._simulator = simulator
        self._steps = round(TICK_SECONDS / simulator.step_seconds)
        self._counts_per_radian = robot.counts_per_turn / math.tau
        self._ping_seconds, self._sonar_count = robot.sonars.ping_seconds, len(robot.sonars.angles_deg)
        self._pings_fired = 0
        self._late = deque(
            self._read(tick * TICK_SECONDS, np.empty((0, 3)))
            for tick in range(1 - robot.imperfections.latency_ticks, 1)
        )

    def step(self, left: float, right: float) -> Reading:
        simulator = self._simulator
        simulator.aim(left, right)
        for _ in range(self._steps):
            simulator.step()
        simulator.account(TICK_SECONDS)
        fired = range(self._pings_fired, int(simulator.time / self._ping_seconds + 1e-6) if self._sonar_count else 0)
        self._pings_fired = fired.stop
        pings = np.empty((len(fired), 3))
        for row, number in enumerate(fired):
            pings[row, 0], pings[row, 2] = number % self._sonar_count, (number + 1) * self._ping_seconds
        simulator.measure(pings)
        self._late.append(self._read(simulator.time, pings))
        return self._late.popleft()

    def close(self) -> None:
        self._simulator.close()

    def _read(self, time: float, pings: Floats) -> Reading:
        simulator = self._simulator
        left, right = simulator.wheel_angles()
        return Reading(
            time,
            (math.floor(left * self._counts_per_radian), math.floor(right * self._counts_per_radian)),
            pings,
            simulator.bumper(),
            simulator.volts(),
            simulator.charging(),
            simulator.pickups(),
            simulator.scan(),
        )
