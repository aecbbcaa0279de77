"""Properties that hold on random problems."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from scipy.optimize import linprog

from robot_ql.errors import InputError
from robot_ql.learning._kernels.rng import WORLD, new_stream, uniform
from robot_ql.learning.algorithms import ALGORITHMS
from robot_ql.learning.exact import state_values, value_iteration
from robot_ql.learning.learner import Learner
from robot_ql.learning.problem import Outcome, Problem
from robot_ql.learning.settings import Decay, Settings
from robot_ql.learning.sweeps import expected_sweeps
from robot_ql.learning.trainer import Trainer, train

SAMPLING = [name for name in ALGORITHMS if name != "value-iteration"]


@st.composite
def problems(draw, most_outcomes=3):
    """Ragged actions, dead ends, random outcomes and a discount for each of them."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    count = draw(st.integers(1, 7))

    def action():
        chances = rng.dirichlet(np.ones(rng.integers(1, most_outcomes + 1)))
        return [
            Outcome(rng.integers(count), rng.uniform(-1, 1), rng.choice([0, 0.5, 0.8]), chance, rng.random() < 0.1)
            for chance in chances
        ]

    states = [[action() for _ in range(rng.integers(state == 0, 4))] for state in range(count)]
    return Problem.from_outcomes(states, starts=range(count))


def steps_by_hand(problem, settings, updates, seed):
    """Run the world here, with the trainer's luck, for a learner that is told of its states one by one."""
    learner = Learner(settings, seed=seed)
    for state in range(problem.state_count):
        learner.add_state(len(problem.actions(state)))
    stream, state = new_stream(seed, WORLD), None
    starts = [start for start in problem.starts if problem.actions(start)]
    with np.errstate(over="ignore"):
        for _ in range(updates):
            if state is None:
                state, steps = starts[int(uniform(stream) * len(starts))], 0
            choice = learner.act(state)
            outcomes = problem.outcomes(problem.actions(state)[choice])
            luck = 0 if problem.deterministic else uniform(stream)
            outcome = outcomes[np.searchsorted(np.cumsum(problem.probability[outcomes]), luck)]
            next_state = problem.next_state[outcome]
            learner.learn(state, choice, problem.reward[outcome], problem.discount[outcome], next_state)
            state, steps = next_state, steps + 1
            if problem.ends[outcome] or not problem.actions(state) or steps == settings.max_steps:
                learner.end_episode()
                state = None
    return learner.q


@given(problems())
def test_value_iteration_agrees_with_linear_programming(problem):
    constraints = np.zeros((problem.action_count, problem.state_count))
    np.add.at(constraints, (problem.action_of_outcomes(), problem.next_state), problem.probability * problem.discount)
    constraints[np.arange(problem.action_count), problem.state_of_actions()] -= 1
    bounds = [(None, None) if problem.actions(state) else (0, 0) for state in range(problem.state_count)]
    best = linprog(np.ones(problem.state_count), constraints, -problem.expectation(problem.reward), bounds=bounds)
    exact = value_iteration(problem)
    assert exact.converged
    assert exact.residual < 1e-13
    assert state_values(problem, exact.q) == pytest.approx(best.x, abs=1e-7)


@given(problems())
def test_q_learning_converges_to_value_iterations_answer(problem):
    settings = Settings(alpha=Decay(1, 5), epsilon=1, max_steps=5)
    assert train(problem, settings, updates=1_000_000).q == pytest.approx(value_iteration(problem).q, abs=0.05)


@pytest.mark.parametrize("algorithm", SAMPLING)
@hypothesis_settings(max_examples=10)
@given(problem=problems())
def test_every_algorithm_converges_when_its_exploration_dies_away(algorithm, problem):
    settings = Settings(algorithm, Decay(1, 5), Decay(1, 10), planning_steps=1, bonus=0, forgetting=0)
    learned = train(problem, replace(settings, exploring_starts=True, max_steps=3), updates=500_000)
    assert learned.q == pytest.approx(value_iteration(problem).q, abs=0.1)


@pytest.mark.parametrize("algorithm", SAMPLING)
@hypothesis_settings(max_examples=12)
@given(problem=problems() | problems(1), seed=st.integers(0, 99), decays=st.booleans(), explores=st.booleans())
def test_the_compiled_and_step_by_step_learners_agree_exactly(algorithm, problem, seed, decays, explores):
    alpha, epsilon = (Decay(0.9, 7), Decay(1, 3, 0.1)) if decays else (0.3, 0.2)
    settings = Settings(algorithm, alpha, epsilon, planning_steps=3, exploring_starts=explores, max_steps=9)
    compiled = train(problem, settings, updates=200, seed=seed).q
    assert compiled.any()
    assert compiled.tolist() == steps_by_hand(problem, settings, 200, seed).tolist()


@given(problems(), st.sampled_from(SAMPLING))
def test_training_in_pieces_changes_nothing(problem, algorithm):
    settings = Settings(algorithm, epsilon=Decay(1, 5), max_steps=6)
    trainer = Trainer(problem, settings)
    trainer.run(updates=17)
    trainer.run(episodes=2)
    pieces = trainer.run(updates=40)
    assert pieces.q.tolist() == train(problem, settings, updates=pieces.updates).q.tolist()


def test_episodes_are_logged_and_a_time_limit_still_bootstraps():
    loop = Problem.from_outcomes([[[Outcome(0, 1, 0.5)]]], starts=[0])
    start = np.array([10.0])
    training = train(loop, Settings(alpha=1, max_steps=2), episodes=2, q=start)
    assert (training.returns.tolist(), training.lengths.tolist(), training.updates) == ([2, 2], [2, 2], 4)
    assert training.q[0] == 2 + 8 * 0.5**4
    assert start[0] == 10


def test_one_replayed_sweep_gives_the_exact_expectation_even_with_a_self_loop():
    outcomes = [Outcome(0, 99, 1, 0.0), Outcome(1, -1, 0, 0.25), Outcome(0, -3, 1, 0.75)]
    problem, q = Problem.from_outcomes([[outcomes], []], starts=[0]), np.array([-2.0])
    assert expected_sweeps(problem, q, max_sweeps=1) == 2
    assert q[0] == pytest.approx(0.25 * -1 + 0.75 * (-3 - 2))
    expected_sweeps(problem, q, tolerance=1e-9)
    assert q[0] == pytest.approx(-10)


def test_values_without_a_limit_are_reported():
    assert not value_iteration(Problem.from_outcomes([[[Outcome(0, 1, 1)]]], [0]), max_updates=999).converged


def test_a_free_loop_does_not_keep_a_reward_that_must_be_paid_back():
    states = [[[Outcome(0, 0, 1)], [Outcome(1, 10, 1)]], [[Outcome(2, -20, 1)]], []]
    assert value_iteration(Problem.from_outcomes(states, [0])).q.tolist() == [0, -10, -20]


@pytest.mark.parametrize(
    "change",
    [
        {"next_state": [1]},
        {"starts": [-1]},
        {"probability": [0.5]},
        {"reward": [np.inf]},
        {"discount": [1.5]},
        {"first_action": [0, 2]},
        {"ends": []},
    ],
)
def test_a_malformed_problem_is_refused(change):
    with pytest.raises(InputError, match=next(iter(change))[:6]):
        replace(Problem.from_outcomes([[[Outcome(0, 1, 1)]]], [0]), **change)
