"""`policy=` on `run` and `evaluate`."""

import threading

import gymnasium
import numpy as np
import pytest

import robot_ql
import robot_ql.envs
from robot_ql import InputError, Recipe
from robot_ql.tasks.go import asker

A_B, B_C, C_D, A_D, SWEEP, HOME = range(6)
IN_A = "1.25,1.25,0"
"""A pose, since told only the room, a robot in this ring may have to leave it to find itself."""
MISSION = """
charger: {at: [0.3, 1.2], facing_deg: 180}
robot: {battery_minutes: 2.5}
simulation: {rubbish: {a: 3, b: 3, c: 3, d: 3}}
"""


class Script:
    """A policy that makes these actions in turn, and keeps what it was told."""

    def __init__(self, *actions):
        self.actions, self.told = actions, []

    def __call__(self, observation, info):
        self.told.append((observation, info))
        return self.actions[len(self.told) - 1]

    def check_against(self, env, tolerance, **options):
        told = [env.reset(seed=0, options=options), *(env.step(action)[::4] for action in self.actions[:-1])]
        for (ours, our_info), (theirs, their_info) in zip(self.told, told, strict=True):
            assert env.observation_space.contains(ours)
            assert ours == pytest.approx(theirs, abs=tolerance)
            assert our_info.pop("action_mask").tolist() == their_info.pop("action_mask").tolist()
            assert our_info == pytest.approx(their_info, abs=tolerance)


def anticlockwise(observation, info):
    return "abcd".index(info["room"])


@pytest.fixture
def table(ring):
    return robot_ql.train(ring("spots: {desk: [4, 4, 90]}"), trips=0)


@pytest.mark.parametrize(
    ("recipe", "observation"),
    [
        (Recipe(), "discrete"),
        (Recipe(), "vector"),
        (Recipe(goal="b", reward="textbook"), "discrete"),
        (Recipe(goal="b", cells=1), "vector"),
    ],
)
def test_a_policy_is_told_just_what_the_environment_would_tell_it(ring, recipe, observation):
    table = robot_ql.train(ring("simulation: {doors_open: {a-b: 0}}"), recipe, trips=0)
    script = Script(np.int8(A_B), B_C, np.array(A_D), -1, np.array([C_D]), B_C)
    rollout = robot_ql.run(table, IN_A, "b", policy=script, observation=observation)
    assert (rollout.success, rollout.rooms, rollout.collisions) == (True, ["a", "d", "c", "b"], 0)
    env = gymnasium.make("robot_ql/Rooms-v0", world=table.world, goal=recipe.goal, observation=observation)
    script.check_against(env, 0.25, start="a", goal="b")


def test_the_robot_parks_by_itself_and_goes_on_to_the_next_goal(table):
    rollout = robot_ql.run(table, IN_A, ["desk", "b"], policy=anticlockwise)
    assert [score.success for score in rollout.scores] == [True, True]
    assert rollout.rooms == ["a", "b", "c", "d", "a", "b"]


def test_a_policy_that_insists_on_an_illegal_action_ends_stuck(table):
    script = Script(*[B_C] * 99)
    rollout = robot_ql.run(table, IN_A, "c", policy=script)
    assert (rollout.outcome, rollout.rooms, len(script.told)) == ("stuck", ["a"], 20)
    assert "20 illegal actions in a row" in rollout.remarks[-1].reason
    assert 10 < rollout.seconds < 20


def test_a_policy_that_wanders_ends_stuck(table):
    script = Script(*[A_B] * 999)
    rollout = robot_ql.run(table, IN_A, "c", policy=script)
    assert (rollout.outcome, len(script.told), rollout.collisions) == ("stuck", 200, 0)


def test_with_no_way_left_the_goal_is_unreachable(table):
    def any_legal(observation, info):
        return info["action_mask"].argmax()

    rollout = robot_ql.run(table, IN_A, "c", shut=["a-b", "a-d"], policy=any_legal)
    assert (rollout.outcome, rollout.false_claims) == ("unreachable", 0)


def test_a_door_behind_a_keep_out_zone_is_illegal(ring):
    table = robot_ql.train(ring("keep_out: [[2.0, 0, 2.45, 1.5]]"), trips=0)
    rollout = robot_ql.run(table, IN_A, "b", policy=anticlockwise)
    assert (rollout.outcome, rollout.scores[0].keep_out_entries) == ("stuck", 0)


def test_evaluate_scores_the_policy_beside_the_table_in_any_number_of_processes(table):
    rooms = list("abcd")
    alone, shared = (
        robot_ql.evaluate(
            table, trips=6, against=["table"], jobs=jobs, policy=lambda _, info: rooms.index(info["room"])
        ).policies
        for jobs in (1, 2)
    )
    assert alone == shared
    assert alone["learned"]["arrived"] == 6
    assert alone["table"]["mean_seconds"] == robot_ql.evaluate(table, trips=6).policies["learned"]["mean_seconds"]
    assert alone["table"]["learned_minus_this"]["mean"] > 0


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"observation": "vector"}, "`observation=`.*`policy=`"),
        ({"policy": anticlockwise, "observation": "pixels"}, "Choose from: discrete, vector"),
        ({"policy": "planner"}, "`policy=`.*cannot be called"),
        ({"policy": lambda *_: 1.0}, "no integer"),
        ({"policy": lambda *_: np.array([0, 1])}, "no integer"),
        ({"policy": lambda *_: (np.array(0), None)}, "first part"),
    ],
)
@pytest.mark.parametrize("call", [robot_ql.run, robot_ql.evaluate])
def test_bad_input_is_refused(table, call, options, words):
    with pytest.raises(InputError, match=words):
        call(table, **options)


def test_a_policy_that_cannot_be_copied_is_refused_for_other_processes(table):
    lock = threading.Lock()
    with pytest.raises(InputError, match="`jobs=`"):
        robot_ql.evaluate(table, jobs=2, policy=lambda *_: int(lock.locked()))


class TestCollect:
    @pytest.fixture
    def table(self, ring):
        return robot_ql.train(ring(MISSION), Recipe(task="collect"), trips=0)

    def test_a_policy_is_told_just_what_the_environment_would_tell_it(self, table):
        script = Script(C_D, A_B, SWEEP, SWEEP, HOME)
        rollout = robot_ql.run(table, policy=script, observation="vector")
        assert (rollout.outcome, rollout.rooms) == ("docked", ["a", "b", "a"])
        script.check_against(gymnasium.make("robot_ql/Collect-v0", world=table.world, observation="vector"), 0.15)

    def test_the_guard_brings_home_a_policy_that_would_never_turn(self, table):
        def sweep_on(observation, info):
            return SWEEP if info["action_mask"][SWEEP] else anticlockwise(observation, info)

        figures = robot_ql.evaluate(table, trips=1, policy=sweep_on, against=["table"]).policies
        assert (figures["learned"]["docked"], figures["learned"]["guard_interventions"]) == (1, 1)
        assert figures["table"]["docked"] == 1
        assert robot_ql.run(table, policy=sweep_on, guard=False).outcome == "stranded"

    def test_a_policy_that_is_given_up_on_is_brought_home(self, table):
        rollout = robot_ql.run(table, policy=Script(A_B, *[C_D] * asker.MAX_ILLEGAL_IN_A_ROW))
        assert (rollout.outcome, rollout.rooms) == ("docked", ["a", "b", "a"])
        assert any("illegal actions in a row, so it turns home" in remark.reason for remark in rollout.remarks)
