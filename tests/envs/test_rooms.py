import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from robot_ql.envs import register_world
from robot_ql.envs.learners import GymLearner
from robot_ql.experiments.oracle import informed_routes
from robot_ql.floorplan.world import load_world
from robot_ql.learning.settings import Settings
from robot_ql.routing.model_executor import ModelExecutor
from robot_ql.routing.model_trip import ModelTrip, MoveTable
from robot_ql.routing.trip_state import TripState
from robot_ql.shipped import shipped


def door(env, name):
    return env.unwrapped.world.plan.door_number(name, "")


@pytest.mark.parametrize("name", shipped("world"))
def test_every_shipped_world_passes_check_env(name):
    check_env(gymnasium.make(f"robot_ql/{name}-v0", render_mode="rgb_array").unwrapped)


@pytest.mark.parametrize("observation", ["discrete", "vector"])
@pytest.mark.parametrize("physics", [False, True])
def test_a_users_world_passes_check_env(ring, tmp_path, physics, observation):
    name = register_world(ring("simulation: {doors_open: {a-b: 0.5}}", f"my {tmp_path.name}.yaml"))
    with gymnasium.make(name, physics=physics, observation=observation) as env:
        check_env(env.unwrapped, skip_render_check=True)


def test_the_model_and_the_physics_agree_on_a_trip():
    totals = []
    for physics in (False, True):
        with gymnasium.make("robot_ql/six_rooms-v0", physics=physics, render_mode="rgb_array") as env:
            env.reset(seed=0, options={"start": "C", "goal": "F"})
            first = env.render()
            steps = [env.step(door(env, name)) for name in ("C-D", "D-E", "E-F")]
            assert [step[2] for step in steps] == [False, False, True]
            assert (env.render() != first).any()
            totals.append(sum(step[1] for step in steps))
    assert totals[0] == pytest.approx(totals[1], rel=0.08)


@pytest.mark.parametrize("physics", [False, True])
def test_an_illegal_action_wastes_time_and_changes_nothing(physics):
    with gymnasium.make("robot_ql/four_rooms-v0", goal="3", physics=physics) as env:
        before, info = env.reset(seed=0, options={"start": "0"})
        assert info["action_mask"].tolist() == [1, 1, 0, 0]
        after, reward, terminated, truncated, info = env.step(3)
        assert (after, terminated, truncated, info["illegal"]) == (before, False, False, True)
        assert reward < env.step(1)[1] < 0


def test_being_shut_in_is_a_truncation(write_world):
    text = (
        "rooms: {a: [0, 0, 3, 3], b: [3, 0, 6, 3]}\ndoors: [{at: [3, 1], width: 1}]\nsimulation: {doors_open: {a-b: 0}}"
    )
    env = gymnasium.make("robot_ql/Rooms-v0", world=write_world(text))
    env.reset(seed=0)
    assert env.step(0)[2:4] == (False, True)


def test_our_learner_finds_the_way_round_a_shut_door(ring):
    env = gymnasium.make("robot_ql/Rooms-v0", world=ring("simulation: {doors_open: {b-c: 0}}"), goal="d")
    learner = GymLearner(env, Settings(alpha=0.5), gamma=1)
    learner.train(300)
    assert learner.act(*env.reset(options={"start": "b"})) == door(env, "a-b")
    assert np.isfinite(list(learner.values(*env.reset(options={"start": "a"})).values())).all()


@pytest.mark.parametrize("physics", [False, True])
def test_it_truncates_once_every_door_of_the_start_room_is_seen_shut(ring, physics):
    world = ring("simulation: {doors_open: {a-b: 0, a-d: 0}}")
    with gymnasium.make("robot_ql/Rooms-v0", world=world, physics=physics) as env:
        env.reset(seed=0, options={"start": "a", "goal": "c"})
        assert [env.step(door(env, name))[2:4] for name in ("a-b", "a-d")] == [(False, False), (False, True)]


def test_it_truncates_once_the_goal_is_seen_to_be_cut_off(ring):
    env = gymnasium.make("robot_ql/Rooms-v0", world=ring("simulation: {doors_open: {b-c: 0, c-d: 0}}"))
    env.reset(seed=0, options={"start": "b", "goal": "c"})
    assert [env.step(door(env, name))[3] for name in ("b-c", "a-b", "a-d", "c-d")] == [False, False, False, True]


def test_a_start_alone_never_draws_itself_as_the_goal():
    env = gymnasium.make("robot_ql/four_rooms-v0")
    assert {env.reset(seed=seed, options={"start": 2})[1]["goal"] for seed in range(30)} == {"0", "1", "3"}


def test_the_look_up_model_keeps_the_same_state_as_a_robot_would():
    routes, shut, rng = informed_routes(load_world("house")), frozenset({1, 4, 7}), np.random.default_rng(0)
    quick, executor = ModelTrip(MoveTable(routes), 0, shut), ModelExecutor(routes, 0, shut)
    full = TripState(routes, quick.position)
    for _ in range(300):
        move = int(rng.choice(routes.graph.moves_from(quick.place)))
        action = routes.graph.action(move, routes.plan, set())
        full.observe(action, result := executor.execute(action))
        assert quick.move(move) == result
        assert (quick.place, quick.room, quick.position, quick.seen) == (
            full.place,
            full.room,
            full.position,
            full.seen,
        )
    assert quick.seen.shut
