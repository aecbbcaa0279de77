"""What the navigator relies on. Every Robot backend passes all of it: add a new one to BACKENDS.

A backend that lacks a sensor must say so in its readings, and never make one up.
"""

import math
from contextlib import closing, contextmanager
from functools import partial
from typing import NamedTuple

import numpy as np
import pytest

from firmware_bridge.emulator.board import STAND_INS
from robot_ql import Pose, load_world
from robot_ql.backends.connection import with_lidar
from robot_ql.backends.serial_robot import SerialRobot
from robot_ql.geometry import wrap
from robot_ql.hardware.emulation import Emulation
from robot_ql.robot.interface import TICK_SECONDS
from robot_ql.simulation.robot import SimulatedRobot
from robot_ql.simulation.simulator import Simulator

from ..firmware_bridge.conftest import require_board

WORLD = """
rooms:
  hall: {rect: [0, 0, 2, 6]}
charger: {at: [0.4, 0.3], facing_deg: -90}
robot: {imperfections: {outliers: 0}, pickup_radius: 1, command_timeout: 0.5}
simulation: {rubbish: {hall: 60}}
"""
MIDDLE = Pose(1.2, 1.2, 0)
RADIANS_PER_COUNT = math.tau / 1000


@contextmanager
def simulated(world, start):
    simulator = Simulator(world, start, np.random.default_rng(0), mission=start == world.plan.charger)
    with closing(SimulatedRobot(simulator)) as robot:
        yield robot, simulator


@contextmanager
def emulated(board, world, start):
    require_board(board)
    with (
        Emulation(world, start, board=board, lockstep=True).in_background() as emulation,
        closing(SerialRobot(emulation.connection, world.plan.robot)) as robot,
    ):
        yield robot, emulation.simulator


@contextmanager
def stood_in(board, world, start):
    with (
        Emulation(world, start, board=board, lockstep=True) as emulation,
        closing(SerialRobot(emulation.connection, world.plan.robot)) as robot,
    ):
        yield robot, emulation.simulator


class Backend(NamedTuple):
    open: object
    bare: bool = False
    """It has motors and encoders only."""
    jitter: float = 0.002
    settling_ticks: int = 7


BACKENDS = {
    "simulated": Backend(simulated),
    "native": Backend(partial(emulated, "native")),
    "avr": Backend(partial(emulated, "avr")),
    # The host keeps these boards' time, and their speed loop is slow.
    **{board: Backend(partial(stood_in, board), True, 0.006, 20) for board in STAND_INS},
}


@pytest.fixture(params=BACKENDS)
def kind(request):
    return BACKENDS[request.param]


@pytest.fixture
def backend(kind, write_world):
    def open_at(start=MIDDLE, lidar=None):
        world = load_world(write_world(WORLD))
        world = world.with_robot(with_lidar(world.plan.robot, lidar)) if lidar else world
        return kind.open(world, world.plan.start_pose(start))

    return open_at


def hold(robot, left, right, ticks):
    return [robot.step(left, right) for _ in range(ticks)]


def test_at_rest_it_keeps_time_and_ranges_with_every_sensor(backend, kind):
    with backend() as (robot, _):
        readings = hold(robot, 0, 0, 15)
    times = np.array([reading.time for reading in readings])
    assert np.diff([0, *times]) == pytest.approx(TICK_SECONDS, abs=kind.jitter)
    for reading in readings:
        assert np.abs(reading.counts).max() <= 1
        assert (reading.bumper, reading.charging, reading.pickups) == (False, False, 0)
        assert reading.volts == pytest.approx(math.nan if kind.bare else 8.4, abs=0.15, nan_ok=True)
        assert reading.scan.shape == (0, 3)
        assert reading.pings.dtype == float
        assert (reading.time - reading.pings[:, 2] >= -1e-6).all()
        assert (reading.time - reading.pings[:, 2] < 1.5 * TICK_SECONDS).all()
    pings = np.concatenate([reading.pings for reading in readings])
    if kind.bare:
        assert pings.shape == (0, 3)
        return
    assert np.diff(pings[:, 2]) == pytest.approx(0.03, abs=0.002)
    ahead, left, right = (np.median(pings[pings[:, 0] == sensor, 1]) for sensor in (0, 3, 4))
    assert (ahead, right) == pytest.approx((0.65, 1.05), abs=0.04)
    assert left > 3


def test_a_range_beyond_the_sensor_is_infinite(backend, kind):
    # 4.25 m, which an HC-SR04 can still time but the robot file does not vouch for.
    with backend(Pose(1, 1.6, math.pi / 2)) as (robot, simulator):
        simulator.ping = lambda sensor: 4.25
        pings = np.concatenate([reading.pings for reading in hold(robot, 0, 0, 6)[1:]])
    assert set(pings[pings[:, 0] == 0, 1]) == (set() if kind.bare else {math.inf})


@pytest.mark.parametrize("lidar", ["ld06", "rplidar-a1"])
def test_each_lidar_point_comes_once_with_its_angle_and_its_time(backend, lidar):
    with backend(lidar=lidar) as (robot, simulator):
        readings = hold(robot, 0, 0, 12)[2:]
    angles, metres, times = np.concatenate([reading.scan for reading in readings]).T
    assert len(times) == pytest.approx(simulator.world.plan.robot.lidar.points_per_second, rel=0.12)
    assert np.diff(times).min() > -0.01
    for reading in readings:
        assert (np.abs(reading.time - reading.scan[:, 2] - 0.1) <= 0.101).all()
    seen = [np.median(metres[np.cos(angles - way * math.pi / 2) > 0.9995]) for way in range(4)]
    assert seen == pytest.approx([0.75, 4.75, 1.15, 1.15], abs=0.03)


@pytest.mark.parametrize(("left", "right"), [(4, 4), (-3, -3), (-2, 2), (4, 1)])
def test_the_wheels_obey_and_the_counts_tell_the_truth(backend, kind, left, right):
    with backend(Pose(1, 3, math.pi / 2)) as (robot, simulator):
        first = hold(robot, left, right, kind.settling_ticks)[-1]
        before = simulator.pose
        last = hold(robot, left, right, 10)[-1]
        after = simulator.pose
    assert np.subtract(last.counts, first.counts) * RADIANS_PER_COUNT == pytest.approx((left, right), rel=0.04)
    assert wrap(after.heading - before.heading) == pytest.approx((right - left) * 0.035 / 0.18, abs=0.07)
    assert before.offset_of(*after.point)[0] == pytest.approx((left + right) / 2 * 0.035, abs=0.012)


def test_zero_stops_it(backend, kind):
    with backend() as (robot, _):
        hold(robot, 6, 6, kind.settling_ticks - 1)
        resting = hold(robot, 0, 0, 8)
    assert np.abs(np.subtract(resting[-1].counts, resting[4].counts)).max() <= 1
    assert min(resting[-1].counts) > 300


def test_the_bumper_feels_a_wall_and_it_can_back_off(backend, kind):
    with backend(Pose(1.78, 1.2, 0)) as (robot, _):
        assert not robot.step(0, 0).bumper
        assert any(robot.step(3, 3).bumper for _ in range(20)) != kind.bare
        assert not hold(robot, -3, -3, 6)[-1].bumper


def test_it_senses_the_dock_and_counts_pickups(backend, kind):
    with backend("charger") as (robot, simulator):
        assert robot.step(0, 0).charging != kind.bare
        first = hold(robot, 0, 0, 12)[-1].pickups, simulator.pickups()
        hold(robot, -6, -6, 20)
        last = hold(robot, 0, 0, 4)[-1]
        assert not last.charging
        assert (picked := simulator.pickups() - first[1]) > 0
        assert last.pickups - first[0] == (0 if kind.bare else picked)


def test_closing_twice_is_harmless(backend):
    with backend() as (robot, _):
        hold(robot, 3, 3, 3)
        robot.close()
        robot.close()
