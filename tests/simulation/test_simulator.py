import math
import textwrap

import numpy as np
import pytest

from robot_ql import Pose, load_robot, load_world
from robot_ql.robot.spec import RobotFile
from robot_ql.simulation.battery import SimulatedBattery
from robot_ql.simulation.body import Build
from robot_ql.simulation.raycast import surfaces_of
from robot_ql.simulation.robot import SimulatedRobot
from robot_ql.simulation.simulator import STEP_SECONDS, Simulator

HALL = "rooms: {hall: [-20, -20, 20, 20]}\n"
BOX = "rooms: {box: [0, 0, 4, 4]}\n"
EXACT = Build(0.035, 0.035, 0.18)


def simulator(world, start, **options):
    return Simulator(world, Pose(*start), np.random.default_rng(0), **options)


def drive(sim, speed, seconds):
    robot = SimulatedRobot(sim)
    return [robot.step(*[min(speed, 0.06 * (tick + 1)) / 0.035] * 2) for tick in range(round(10 * seconds))]


def test_a_ramped_20_m_drive_ends_near_the_240_hz_result(write_world):
    world, ends = load_world(write_world(HALL)), []
    for step in (STEP_SECONDS, 1 / 240):
        with simulator(world, (0, 0, 0), step_seconds=step) as sim:
            robot, speed, turn = SimulatedRobot(sim), 0.0, 0.0
            for tick in range(800):
                speed += np.clip(0.25 - speed, -0.06, 0.06)
                turn += np.clip([0, 0.8, 0, -1.2, 0, 0.3][tick // 25 % 6] - turn, -0.4, 0.4)
                robot.step((speed - 0.09 * turn) / 0.035, (speed + 0.09 * turn) / 0.035)
            ends.append(sim.pose.point)
    assert math.dist(*ends) < 0.15


def test_the_wheels_roll_and_their_error_bends_the_path(write_world):
    world = load_world(write_world(HALL))
    with simulator(world, (0, 0, 0), build=EXACT) as sim:
        counts = drive(sim, 0.3, 10)[-1].counts
        assert sim.pose == pytest.approx((counts[0] / 1000 * math.tau * 0.035, 0, 0), abs=0.02)
    with simulator(world, (0, 0, 0), build=Build(0.035, 0.035 * 1.02, 0.18)) as sim:
        drive(sim, 0.3, 10)
        assert sim.pose.heading == pytest.approx(0.02 * 2.94 / 0.18, rel=0.1)


def test_a_wall_stops_the_robot_presses_the_bumper_and_counts_once(write_world):
    with simulator(load_world(write_world(BOX)), (3, 2, 0), build=EXACT) as sim:
        readings = drive(sim, 0.3, 5)
        assert (readings[10].bumper, readings[-1].bumper, sim.collisions) == (False, True, 1)
        assert sim.pose.x == pytest.approx(3.85, abs=0.01)


def test_nothing_but_the_disc_touches_a_wall(write_world):
    with simulator(load_world(write_world(BOX)), (1, 0.16, 0), build=EXACT) as sim:
        for _ in range(40):
            sim.advance(-3, 3)
        assert (*sim.pose.point, sim.collisions) == pytest.approx((1, 0.16, 0), abs=0.003)
        assert sim.pose.heading == pytest.approx(2 * 3 * 0.035 / 0.09, abs=0.05)


def test_a_keep_out_entry_is_counted(write_world):
    with simulator(load_world(write_world(BOX + "keep_out: [[2, 0, 2.5, 4]]")), (1, 2, 0), build=EXACT) as sim:
        drive(sim, 0.3, 8)
        assert (sim.keep_out_entries, sim.collisions) == (1, 0)


def test_backing_into_a_wall_is_a_collision_that_the_bumper_misses(write_world):
    with simulator(load_world(write_world(BOX)), (0.3, 2, 0)) as sim:
        assert not drive(sim, -0.1, 3)[-1].bumper
        assert sim.collisions == 1


def test_a_shut_door_is_a_body_that_sonars_see():
    world = load_world("six_rooms")
    with simulator(world, (6, 1.75, 0), shut_doors=frozenset({world.plan.door_number("C-D", "")})) as sim:
        assert np.median([sim.ping(0) for _ in range(50)]) == pytest.approx(0.88, abs=0.02)
        drive(sim, 0.3, 5)
        assert sim.pose.x < 6.9
        sim.shut(frozenset())
        drive(sim, 0.3, 3)
        assert sim.pose.x > 7.2


def test_a_slow_floor_caps_the_speed_and_costs_more_for_each_metre(write_world):
    results = []
    for floors in ("", "simulation: {slow_floors: [{rect: [-9, -9, 9, 9], speed: 0.4}]}"):
        with simulator(load_world(write_world(HALL + floors)), (0, 0, 0), build=EXACT, mission=True) as sim:
            drive(sim, 0.3, 20)
            results.append((sim.pose.x / 20, (1 - sim.battery.charge) / sim.pose.x))
    assert [speed for speed, _ in results] == pytest.approx([0.3, 0.12], abs=0.005)
    assert results[1][1] / results[0][1] == pytest.approx(2.5, rel=0.03)


def test_the_battery_lasts_its_driving_time_and_then_stops_the_wheels(write_world):
    with simulator(
        load_world(write_world(HALL + "robot: {battery_minutes: 0.5}")), (0, 0, 0), build=EXACT, mission=True
    ) as sim:
        drive(sim, 0.3, 40)
        assert sim.battery.empty
        assert sim.pose.x == pytest.approx(9, abs=0.15)


def pack(seed=0, drains=False, full_volts=8.4, **faults):
    robot = RobotFile(full_volts=full_volts, battery_minutes=10, imperfections={"volts_noise": 0} | faults)
    return SimulatedBattery(robot, np.random.default_rng(seed), drains)


@pytest.mark.parametrize(
    ("kind", "cells", "full", "at_a_third"), [(None, 2, 4.2, 3.77), ("Li-ion", 3, 4.19, 3.53), ("nimh", 6, 1.4, 1.23)]
)
def test_each_pack_rests_near_its_curve_and_has_its_own_sag(kind, cells, full, at_a_third):
    resting, sags = [], []
    for seed in range(20):
        battery = pack(seed, full_volts=cells * full, battery=kind)
        battery.charge = 0.3
        resting.append(battery.volts() / cells)
        battery.run(300, 1.0, charging=False)
        sags.append(resting[-1] - battery.volts() / cells)
    assert resting == pytest.approx([at_a_third] * 20, rel=0.012)
    assert np.ptp(resting) > 0.003 * full
    assert 0.05 < min(sags) < 0.08
    assert 0.13 < max(sags) < 0.17


def test_the_voltage_is_misread_by_a_signed_share():
    assert [pack(volts_error=error).volts() for error in (-0.06, 0.06)] == pytest.approx([7.896, 8.904])


def test_the_charger_raises_the_voltage_and_then_holds_it_while_the_current_tapers():
    battery = pack(drains=True, battery_capacity=0.5)
    battery.charge = 0.2
    resting, history = battery.volts(), []
    for _ in range(450):
        battery.run(1, 0.0, charging=True)
        history.append((battery.charge, battery.volts()))
    charges, volts = np.array(history).T
    level = np.argmax(volts > 8.39)
    assert volts[0] > resting + 0.06
    assert np.diff(charges[: level - 5]) == pytest.approx(1 / 300)
    assert 0.8 < charges[level] < 0.96
    assert volts[level:] == pytest.approx(8.4, abs=0.015)
    assert charges[-1] > 0.99


def test_sonars_fire_in_turn_with_the_stated_noise(write_world):
    with simulator(load_world(write_world(BOX)), (2, 2, 0)) as sim:
        pings = np.concatenate([reading.pings for reading in drive(sim, 0, 300)])
    assert pings[:6, 0].tolist() == [0, 1, 2, 3, 4, 0]
    assert np.diff(pings[:, 2]) == pytest.approx(0.03)
    errors = pings[pings[:, 0] == 0, 1] - 1.85
    assert np.mean(np.abs(errors) > 0.1) == pytest.approx(0.05 * 0.95, abs=0.015)
    assert errors[np.abs(errors) < 0.1].std() == pytest.approx(0.025, abs=0.002)


def test_the_harsh_robot_loses_glancing_echoes_reads_late_and_starts_off(write_world):
    world = load_world(write_world("rooms: {hall: [-20, 0, 20, 20]}")).with_robot(load_robot("harsh"))
    with simulator(world, (0, 0.6, 0)) as sim:
        assert (math.dist(sim.pose.point, (0, 0.6)), abs(sim.pose.heading)) == pytest.approx((0.15, math.radians(10)))
        for degrees, echoes in ((-60, True), (-30, False)):
            sim.carry(Pose(0, 0.6, math.radians(degrees)))
            assert np.isfinite(np.median([sim.ping(0) for _ in range(21)])) == echoes
        assert drive(sim, 0, 1)[-1].time == pytest.approx(sim.time - 0.1)


def test_rays_agree_with_pybullets_own():
    world, rng = load_world("house"), np.random.default_rng(1)
    beams = rng.uniform((0, 0, -4), (16, 11, 4), (2000, 3))
    with simulator(world, (-9, -9, 0), shut_doors=frozenset({0, 5})) as sim:
        ends = beams[:, :2] + 4 * np.column_stack([np.cos(beams[:, 2]), np.sin(beams[:, 2])])
        hits = sim.client.rayTestBatch(*(np.insert(points, 2, 0.1, axis=1) for points in (beams[:, :2], ends)))
    solid = np.array([door in (0, 5) for door in range(len(world.plan.doors))] + [1], dtype=np.int8)
    ours = surfaces_of(world).echoes(beams, np.zeros(1), 4.0, 0.0, solid)
    assert ours.clip(max=4) == pytest.approx([4 * hit[2] for hit in hits], abs=0.002)


@pytest.mark.parametrize(("aside", "degrees", "charges"), [(0.04, 15, True), (0.07, 0, False), (0, 25, False)])
def test_the_dock_makes_contact_only_within_its_guides(write_world, aside, degrees, charges):
    world = load_world(write_world(BOX + "charger: {at: [3.7, 2], facing_deg: 0}"))
    start = Pose(3.7, 2 + aside, math.radians(degrees)).ahead(-0.1)
    with simulator(world, start, build=EXACT) as sim:
        assert any(reading.charging for reading in drive(sim, 0.05, 2.2)) == charges
        assert sim.collisions == 0


def test_rubbish_is_picked_up_within_reach_and_counted(write_world):
    with simulator(load_world(write_world(BOX)), (1, 2, 0), build=EXACT, mission=True) as sim:
        sim.rubbish = [(2, 2.23), (2, 1.72)]
        assert drive(sim, 0.3, 6)[-1].pickups == 1
        assert sim.rubbish == [(2, 1.72)]


def test_ranges_are_those_worked_by_hand(write_world):
    """The simulator and the localiser place beams with the same code, in which a wrong sign would cancel out."""
    robot = """
    robot:
      sonars: {angles_deg: [0, 90, -90], cone_deg: 5}
      lidar: {model: ld06, x: 0.05, y: 0.03, heading_deg: 90}
      imperfections: {range_noise: 0, outliers: 0, lidar_noise: 0, lidar_outliers: 0, lidar_dropouts: 0}
    """
    world = load_world(write_world(BOX + textwrap.dedent(robot)))
    # Facing north at (1, 1.5), with the walls' faces at 0.05 and 3.95.
    with simulator(world, (1, 1.5, math.pi / 2), build=EXACT) as sim:
        assert [sim.ping(sensor) for sensor in range(3)] == pytest.approx([2.35, 0.85, 2.85], abs=0.005)
        scan = np.concatenate([reading.scan for reading in drive(sim, 0, 0.3)])
    # The lidar stands at (0.97, 1.55), and its zero points west.
    nearest = [np.abs((scan[:, 0] - quarter * math.pi / 2 + 1) % math.tau - 1).argmin() for quarter in range(4)]
    assert scan[nearest, 1] == pytest.approx([0.92, 1.5, 2.98, 2.4], abs=0.005)
