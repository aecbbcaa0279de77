import math

import pytest

import robot_ql
from robot_ql.experiments.sim_trial import SimulatedRun, Trial


@pytest.fixture(scope="module")
def table():
    return robot_ql.train(robot_ql.load_world("flat").with_robot(robot_ql.load_robot("lidar")), trips=0)


@pytest.mark.parametrize("shove", ["nudged", "twisted", "carried"])
def test_a_lidar_robot_that_is_moved_behind_its_wheels_back_still_arrives(table, shove):
    plan, ticks = table.world.plan, []

    def interfere(tick):
        ticks.append(tick)
        if len(ticks) == 20:
            pose = sim.simulator.pose
            moved = {"nudged": pose.ahead(-0.1, 0.1), "twisted": pose.ahead(0, 0, 0.6), "carried": plan.start_spot(5)}
            sim.simulator.carry(moved[shove])
        if len(ticks) == 22 and shove != "carried":
            assert math.dist(tick.estimate.point, sim.simulator.pose.point) < 0.03
            assert tick.estimate.heading == pytest.approx(sim.simulator.pose.heading, abs=0.03)

    with SimulatedRun(table.world, table.policy(), Trial.of(table, plan.start_spot(0), "r4")) as sim:
        sim.watchers.append(interfere)
        result = sim.go()
    assert (result.success, result.collisions, result.false_claims) == (True, 0, 0)
