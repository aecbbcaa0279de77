import logging
import math
import threading

import pytest

from robot_ql import Pose
from robot_ql.experiments.sim_trial import SimulatedRun, Trial
from robot_ql.localization.hint import Hint
from robot_ql.localization.localizer import Localizer
from robot_ql.navigation.goal import Goal
from robot_ql.simulation.robot import SimulatedRobot
from robot_ql.supervisor.supervisor import Supervisor

from ..navigation.conftest import untrained


@pytest.fixture
def sim():
    table = untrained("open_plan")
    hint = Hint.of(table.world.plan, "bedroom")
    with SimulatedRun(table.world, table.policy(), Trial.of(table, "bedroom", "hall"), hint=hint) as running:
        running.goal = lambda name: Goal.of(table.world.plan, name)
        yield running


def true_room(sim):
    return sim.loop.plan.rooms[sim.loop.plan.room_at(*sim.simulator.pose.point)]


def test_idle_it_keeps_ticking_and_stays_where_it_is(sim):
    start = sim.simulator.pose
    assert [sim.supervisor.step() for _ in range(20)] == [None] * 20
    assert (sim.loop.time, sim.supervisor.status().state) == (pytest.approx(2), "idle")
    assert sim.simulator.pose == pytest.approx(start, abs=1e-3)


def test_the_status_follows_the_goals(sim):
    seen = []
    sim.watchers.append(lambda _: seen.append(sim.supervisor.status()))
    sim.supervisor.run(sim.goal("hall"), sim.goal("charger"))
    assert {status.state for status in seen} == {"driving"}
    assert ([goal.name for goal in seen[0].goals], seen[0].doing) == (["hall", "charger"], "finding itself")
    assert [goal.name for goal in seen[-1].goals] == ["charger"]
    assert sim.supervisor.status()[:2] == ("docked", "living")


@pytest.mark.parametrize("seconds", [1.5, 11])
def test_cancelling_stops_it_where_it_is_and_a_new_goal_goes_on_from_there(sim, seconds):
    """Once while it finds itself, and once at speed."""
    poses = []

    def cancel_from_another_thread(tick):
        if math.isclose(tick.time, seconds):
            poses.append(sim.simulator.pose)
            (thread := threading.Thread(target=sim.supervisor.cancel)).start()
            thread.join()

    sim.watchers.append(cancel_from_another_thread)
    (report,) = sim.supervisor.run(sim.goal("kitchen"), sim.goal("charger"))
    assert (report.ending, report.record.traversals, sim.supervisor.status().goals) == ("cancelled", (), ())
    assert sim.loop.time < seconds + 0.8
    assert math.dist(poses[0].point, sim.simulator.pose.point) < 0.15
    assert (sim.go(sim.goal("hall")).success, true_room(sim)) == (True, "hall")


def test_a_goal_that_is_submitted_with_the_cancel_takes_the_others_place(sim):
    def change_of_mind(tick):
        if math.isclose(tick.time, 11):
            sim.supervisor.cancel()
            sim.supervisor.submit(sim.goal("living"))

    sim.watchers.append(change_of_mind)
    assert [report.ending for report in sim.supervisor.run(sim.goal("kitchen"))] == ["cancelled", "arrived"]
    assert true_room(sim) == "living"


def test_a_cancel_while_idle_does_not_touch_the_next_goal(sim):
    sim.supervisor.cancel()
    assert sim.go().success


def test_carried_while_idle_it_finds_itself_before_it_moves(sim):
    sim.go()
    sim.simulator.carry(Pose(7, 1.5, 1))
    for _ in range(50):
        sim.supervisor.step()
    assert sim.supervisor.status().state == "lost"
    result = sim.go(sim.goal("bedroom"))
    assert (result.success, result.collisions, result.report.rooms[0]) == (True, 0, 2)


def test_the_localiser_is_handed_in(sim):
    updates = []

    class Counting(Localizer):
        def update(self, reading, correct=True):
            updates.append(reading.time)
            super().update(reading, correct)

    robot, start = SimulatedRobot(sim.simulator), sim.simulator.pose
    (report,) = Supervisor(robot, sim.loop.plan, sim.supervisor.policy, start, localizer=Counting).run(sim.goal("hall"))
    assert (report.ending, len(updates)) == ("arrived", round(10 * report.record.seconds))


def test_decisions_are_logged(sim, caplog):
    with caplog.at_level(logging.DEBUG, "robot_ql"):
        sim.go()
    assert "in bedroom: to hall by hall-bedroom" in caplog.text
