"""Each rule on a case small enough to work by hand."""

from collections import Counter

import numpy as np
import pytest

from robot_ql.errors import InputError
from robot_ql.learning.algorithms import algorithm_named
from robot_ql.learning.learner import Learner
from robot_ql.learning.settings import Decay, Settings
from robot_ql.learning.sweeps import epsilon_greedy


def after_one_step(settings, seed=0):
    """State 0's only action, worth 1, pays 2 and leads to a state whose actions are worth 10 and 4."""
    learner = Learner(settings, [1, 2], q=np.array([1.0, 10, 4]), seed=seed)
    learner.learn(0, 0, reward=2, discount=0.5, next_state=1)
    return learner


def test_q_learning_bootstraps_from_the_best_action():
    assert after_one_step(Settings("q-learning", 0.5, 1)).q[0] == 1 + 0.5 * (2 + 0.5 * 10 - 1)


def test_expected_sarsa_bootstraps_from_the_policys_mean():
    mean = 0.75 * 10 + 0.25 * 4
    assert after_one_step(Settings("expected-sarsa", 0.5, 0.5)).q[0] == 1 + 0.5 * (2 + 0.5 * mean - 1)


def test_sarsa_bootstraps_from_the_action_that_it_then_takes():
    learners = [after_one_step(Settings("sarsa", 1, 1), seed) for seed in range(20)]
    assert {(learner.act(1), learner.q[0]) for learner in learners} == {(0, 2 + 0.5 * 10), (1, 2 + 0.5 * 4)}


def test_double_q_is_not_fooled_by_the_luckiest_of_many_noisy_actions():
    def value_of_a_fair_gamble(algorithm):
        rng = np.random.default_rng(0)
        learner = Learner(Settings(algorithm, alpha=0.1), [1, 10, 0])
        values = []
        for _ in range(3000):
            learner.learn(0, 0, 0, 1, 1)
            learner.learn(1, rng.integers(10), rng.normal(), 0, 2)
            values.append(learner.q[0])
        return np.mean(values[500:])

    assert value_of_a_fair_gamble("q-learning") > 0.25
    assert abs(value_of_a_fair_gamble("double-q")) < 0.1


@pytest.mark.parametrize(("middle_action", "first_value"), [(0, 8 * 0.25**2), (1, 0)])
def test_a_trace_carries_reward_back_but_not_past_an_exploring_move(middle_action, first_value):
    learner = Learner(Settings("q-lambda", 1, trace_decay=0.5), [1, 2, 1, 0], q=np.array([0.0, 0, -1, 0]))
    learner.learn(0, 0, 0, 0.5, 1)
    learner.learn(1, middle_action, 0, 0.5, 2)
    learner.learn(2, 0, 8, 0, 3)
    assert learner.values(1)[middle_action] == 8 * 0.25
    assert learner.q[0] == first_value


def test_traces_end_with_the_episode():
    learner = Learner(Settings("q-lambda", 1), [1, 1, 0])
    learner.learn(0, 0, 0, 1, 1)
    learner.end_episode()
    learner.learn(1, 0, 8, 0, 2)
    assert learner.q.tolist() == [0, 8]


def test_prioritized_sweeping_passes_the_largest_changes_on_first():
    discounts = [0.3, 0.9, 0.1, 0.7, 0.5, 0.8, 0.2]
    learner = Learner(Settings("prioritized-sweeping", planning_steps=4), [1] * 8 + [0])
    for state, discount in enumerate(discounts):
        learner.learn(state, 0, 0, discount, 7)
    learner.learn(7, 0, 1, 0, 8)
    assert learner.q.tolist() == [0, 0.9, 0, 0.7, 0.5, 0.8, 0, 1]


@pytest.mark.parametrize("algorithm", ["dyna-q", "prioritized-sweeping"])
def test_the_model_keeps_counts_and_not_just_the_last_outcome(algorithm):
    learner = Learner(Settings(algorithm, Decay(1, 10), planning_steps=2000), [1, 0, 0])
    for reward, next_state in [(0, 1), (0, 1), (0, 1), (4, 2)]:
        learner.learn(0, 0, reward, 0, next_state)
    assert learner.q[0] == pytest.approx(1, abs=0.25)


def test_a_forgetful_model_weighs_recent_outcomes_more():
    learner = Learner(Settings("prioritized-sweeping", forgetting=0.5), [1, 0, 0])
    learner.learn(0, 0, 0, 0, 1)
    learner.learn(0, 0, 3, 0, 2)
    assert learner.q[0] == pytest.approx((0.5 * 0 + 1 * 3) / 1.5)


@pytest.mark.parametrize(("algorithm", "finds_it"), [("dyna-q", False), ("dyna-q+", True)])
def test_only_the_bonus_finds_a_door_that_has_reopened(algorithm, finds_it):
    learner = Learner(Settings(algorithm, 0.5, 0, bonus=0.1), [2, 0])
    learner.learn(0, 0, 1, 0, 1)
    learner.learn(0, 1, 0, 0, 1)
    for _ in range(1000):
        action = learner.act(0)
        learner.learn(0, action, [1, 5][action], 0, 1)
        learner.end_episode()
    assert (learner.q[1] > learner.q[0]) == finds_it


def test_decaying_alpha_with_a_half_life_of_one_takes_the_mean():
    learner = Learner(Settings(alpha=Decay(1, 1)), [1, 0])
    for reward in (3, 9, 6, 2):
        learner.learn(0, 0, reward, 0, 1)
    assert learner.q[0] == pytest.approx(5)


def test_epsilon_decays_by_episode():
    learner = Learner(Settings(epsilon=Decay(0.9, 2, end=0.1)))
    learner.end_episode()
    learner.end_episode()
    assert learner.epsilon == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("values", "epsilon", "shares"),
    [
        ([1, 3, 2], 0.3, [0.1, 0.8, 0.1]),
        ([5, 0, 5], 0, [0.5, 0, 0.5]),
        ([5, 5, 0, 5], 0, [1 / 3, 1 / 3, 0, 1 / 3]),
        ([0, 0, 2, 1, 2, 2], 0, [0, 0, 1 / 3, 0, 1 / 3, 1 / 3]),
    ],
)
def test_exploration_and_ties_are_even(values, epsilon, shares):
    rng = np.random.default_rng(0)
    counts = Counter(epsilon_greedy(np.array(values, float), epsilon, rng) for _ in range(4000))
    assert [counts[index] / 4000 for index in range(len(values))] == pytest.approx(shares, abs=0.025)


@pytest.mark.parametrize(
    "step", [(2, 0, 0, 1, 0), (0, 1, 0, 1, 0), (0, 0, np.nan, 1, 0), (0, 0, 0, 2, 0), (0, 0, 0, 1, -1)]
)
def test_an_impossible_step_is_refused(step):
    with pytest.raises(InputError):
        Learner(Settings(), [1, 1]).learn(*step)


@pytest.mark.parametrize(
    ("spelling", "name"),
    [
        ("Q_Learning", "q-learning"),
        ("Double Q-learning", "double-q"),
        ("Watkins's Q(λ)", "q-lambda"),
        ("dyna_q_plus", "dyna-q+"),
        ("dynaq", "dyna-q"),
        ("prioritised sweeping", "prioritized-sweeping"),
    ],
)
def test_natural_spellings(spelling, name):
    assert algorithm_named(spelling) == name
