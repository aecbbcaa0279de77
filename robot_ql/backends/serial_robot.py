"""A robot on a serial port behind the Robot interface. Its failures are subclasses of BridgeError."""

import logging
import math
from collections.abc import Callable

import numpy as np

from firmware_bridge.drivers import Driver, Sample
from firmware_bridge.drivers.base import STALE_SECONDS
from firmware_bridge.errors import BadInputError, SensorError, SlowHostError
from firmware_bridge.sonar_watch import LONGEST_HOLD_SECONDS
from robot_ql.arrays import Floats
from robot_ql.backends.blind_spot import BlindSpot
from robot_ql.backends.connection import Connection
from robot_ql.backends.lidar_filter import STARTING_TICKS, LidarFilter, blind_advice
from robot_ql.backends.pacing import Pacer
from robot_ql.robot.interface import TICK_SECONDS, Reading
from robot_ql.robot.spec import RobotSpec

_PINGS_TO_FIND_A_DEAD_SENSOR = 4
_LOOKS_AHEAD_DEG = 75
_PAUSE_SECONDS = STALE_SECONDS + 0.01
_MOST_PAUSES_IN_A_ROW = 30
# The board cuts the power after 0.23 s without a command, and the wheels are at rest by this time.
_LONGEST_STEP_SECONDS = 0.4
_MOST_READINGS_WITHOUT_VOLTS = 10
_MOST_STALE_TICKS = 15

logger = logging.getLogger(__name__)


def disagreements(driver: Driver, robot: RobotSpec) -> dict[str, str]:
    """The fields of the robot file that the board contradicts, each with the remedy."""
    found, sonars, fastest = {}, len(robot.sonars.angles_deg), robot.top_speed / robot.wheel_radius
    if driver.sonars != sonars:
        found["sonars.angles_deg"] = (
            f"lists {sonars} sensors, but the board fires {driver.sonars}. Give your robot file with "
            f"`robot=`, or flash the board with SONAR_COUNT={sonars}."
        )
    if fastest > driver.max_speed:
        reached = math.floor(100 * driver.max_speed * robot.wheel_radius) / 100
        found["top_speed"] = (
            f"is {robot.top_speed:g} m/s, but the board allows {reached:g}. Lower it, or flash the board "
            f"with MAX_WHEEL_RPM={math.ceil(fastest * 60 / math.tau) + 1}."
        )
    return found


def name_sonar(robot: RobotSpec, sensor: int) -> str:
    angle = math.remainder(robot.sonars.angles_deg[sensor], 360)
    where = f"{abs(angle):g}° {'left' if angle > 0 else 'right'}" if angle else "ahead"
    return f"sonar {sensor + 1} ({where})"


def measured_volts(sample: Sample, robot: RobotSpec) -> float:
    """NaN for a voltage that no working battery has, as when the divider is not wired."""
    return sample.volts if sample.volts > robot.empty_volts / 2 else math.nan


def listen(driver: Driver, ticks: int) -> list[Sample]:
    """Stand still for so many ticks, and longer if a sonar may still be waiting for an echo from before."""
    samples = [driver.step(0.0, 0.0) for _ in range(ticks)]
    while samples[-1].dead_sensors and samples[-1].time - samples[0].time < LONGEST_HOLD_SECONDS:
        samples.append(driver.step(0.0, 0.0))
    return samples


class SerialRobot:
    """A `Robot` on a serial port.

    Stands still for a moment on opening, to hear from every sensor.

    A dead sensor that looks ahead is a fault, since the robot could no longer brake for what is there. Any
    other is worth a warning. While the lidar's scan is stale the wheels are held still, and if that lasts it is
    a fault too.

    A host that overruns its ticks slows the robot with it. If it is away for long, the robot stands until it has
    fresh readings. That standstill is left out of the clock, where it would look like a stuck robot or a slow
    floor, and the wheels then start gently again.
    """

    def __init__(self, connection: Connection, robot: RobotSpec, warn: Callable[[str], None] = logger.warning) -> None:
        robot = connection.fitted(robot)
        self._robot, self._warn, self._lidar = robot, warn, connection.lidar
        self._view = LidarFilter(robot) if robot.lidar else None
        self._pacer, self._blind_spot = Pacer(), BlindSpot(robot)
        self._stale_ticks = self._pauses = 0
        self._longest_step = _LONGEST_STEP_SECONDS + (connection.timeout(robot) or 0.0)
        self._known_dead: set[int] = set()
        self._readings_without_volts = 0
        self._speed_limit = math.inf
        self._driver = connection.open(robot)
        try:
            for field, problem in disagreements(self._driver, robot).items():
                raise BadInputError(f"robot '{robot.name}': {field}: {problem}")
            round_seconds = self._driver.sonars * robot.sonars.ping_seconds
            ticks = 1 + math.ceil(_PINGS_TO_FIND_A_DEAD_SENSOR * round_seconds / TICK_SECONDS)
            self._last = listen(self._driver, ticks)[-1]
            self._take_scan(self._last, STARTING_TICKS)
            while self._stale_ticks:
                self._step_driver(0.0, 0.0, STARTING_TICKS)
            self._opened_at = self._last.time
            self._had_volts = not math.isnan(measured_volts(self._last, robot))
            self._check_sensors(self._last)
        except BaseException:
            self.close()
            raise

    @property
    def paused_seconds(self) -> float:
        """How much time the robot has lost in waiting for the host."""
        return self._pacer.lost_seconds

    def step(self, left: float, right: float) -> Reading:
        robot, began, pace = self._robot, self._last.time, self._pacer.pace
        self._speed_limit += robot.acceleration * TICK_SECONDS / robot.wheel_radius
        if self._stale_ticks:
            self._speed_limit = 0.0
        left, right = self._blind_spot.allowed(left, right)
        share = pace * min(1.0, self._speed_limit / max(abs(left), abs(right), 1e-9))
        seconds = self._step_driver(share * left, share * right)
        if seconds > _PAUSE_SECONDS:
            self._recover_from_pause(moving=bool(left or right))
            self._pacer.count_pause(self._last.time - began, min(seconds, self._longest_step))
            pace = 0.0  # the robot stands, so what it has just seen holds for now
        else:
            self._pacer.count_tick(seconds)
            self._pauses = 0
        sample = self._last
        self._check_sensors(sample)
        now = sample.time - self._opened_at - self.paused_seconds
        pings, scan = np.array(sample.pings, dtype=float).reshape(-1, 3), sample.scan.copy()
        pings[pings[:, 1] > robot.sonars.max_range, 1] = math.inf
        for ranges in (pings, scan):
            ranges[:, 2] = now - pace * (sample.time - ranges[:, 2])
        volts = measured_volts(sample, robot)
        return Reading(now, sample.counts, pings, sample.bumper, volts, sample.charging, sample.pickups, scan)

    def close(self) -> None:
        self._driver.close()

    def _step_driver(self, left: float, right: float, most_stale_ticks: int = _MOST_STALE_TICKS) -> float:
        """Gives the seconds since the last sample."""
        before, sample = self._last, self._driver.step(left, right)
        self._last = sample._replace(scan=self._take_scan(sample, most_stale_ticks))
        self._blind_spot.observe(sample)
        return sample.time - before.time

    def _recover_from_pause(self, moving: bool) -> None:
        self._speed_limit, self._pauses = 0.0, self._pauses + moving
        bumped = self._last.bumper
        while self._step_driver(0.0, 0.0) > _PAUSE_SECONDS and self._pauses <= _MOST_PAUSES_IN_A_ROW:
            bumped, self._pauses = bumped or self._last.bumper, self._pauses + 1
        if self._pauses > _MOST_PAUSES_IN_A_ROW:
            raise SlowHostError(
                f"This computer keeps taking over {STALE_SECONDS:g} s for a tick, which is too long to drive safely. "
                "Close other programs, and check that it is not slowed down by heat or by a weak power supply."
            )
        self._last = self._last._replace(bumper=bumped or self._last.bumper)

    def _take_scan(self, sample: Sample, most_stale_ticks: int) -> Floats:
        if not (self._view and self._lidar):
            return sample.scan
        scan = self._view.take(sample.scan)
        self._stale_ticks = 0 if self._view.fresh(sample.time) else self._stale_ticks + 1
        if self._stale_ticks > most_stale_ticks:
            raise SensorError(blind_advice(self._lidar.port))
        return scan

    def _check_sensors(self, sample: Sample) -> None:
        robot = self._robot
        for sensor in sorted(sample.dead_sensors - self._known_dead):
            news = f"The robot's {name_sonar(robot, sensor)} does not respond"
            ahead = abs(math.remainder(robot.sonars.angles_deg[sensor], 360)) <= _LOOKS_AHEAD_DEG
            if ahead or len(sample.dead_sensors) == self._driver.sonars:
                raise SensorError(
                    f"{news}, so it cannot see where it is going. Check that sensor's wires, then run `robot-ql check`."
                )
            self._known_dead.add(sensor)
            self._warn(f"{news}. Driving on without it; check its wires.")
        missing = self._had_volts and math.isnan(measured_volts(sample, robot))
        self._readings_without_volts = self._readings_without_volts + 1 if missing else 0
        if self._readings_without_volts > _MOST_READINGS_WITHOUT_VOLTS:
            raise SensorError(
                "The battery's voltage has vanished. Check its switch and fuse, and the wire to BATTERY_PIN."
            )
