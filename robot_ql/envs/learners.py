"""Our learners on anyone's discrete Gymnasium environment."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from scipy.sparse import csr_array

from robot_ql.arrays import Floats
from robot_ql.errors import InputError
from robot_ql.learning.learner import Learner
from robot_ql.learning.settings import Settings, check_range
from robot_ql.learning.trainer import Training

MAX_ACTIONS = 100_000
MAX_VALUES = 20_000_000

_TIE = 1e-9
_HORIZON = 1_000

Info = Mapping[str, Any]


class GymLearner:
    """A table for an environment with `Discrete` actions and observations made of integers.

    The table grows as states are met, so the observation space may be far larger than the part that occurs.
    If `info["action_mask"]` is given, only its legal actions are tried, chosen or bootstrapped from, and an
    observation is a different state under each mask. If `info["discount"]` is given, it replaces `gamma` for
    that step.
    """

    def __init__(
        self, env: gymnasium.Env[Any, Any], settings: Settings | None = None, *, gamma: float = 0.99, seed: int = 0
    ) -> None:
        check_range("gamma", gamma, 0, 1)
        if not isinstance(env.action_space, spaces.Discrete):
            raise InputError(f"The action space is {env.action_space}. A table needs a Discrete one.")
        check_range("the number of actions", int(env.action_space.n), 1, MAX_ACTIONS)
        if not _is_discrete(env.observation_space):
            raise InputError(
                f"The observation space is {env.observation_space}. A table needs whole numbers: bin them, "
                "for example with gymnasium.wrappers.TransformObservation."
            )
        self._env, self._gamma = env, gamma
        self._settings = settings or Settings()
        self._learner = Learner(self._settings, seed=seed)
        self._next_seed: int | None = seed
        self._actions = np.arange(env.action_space.n) + env.action_space.start
        self._states: dict[tuple[Hashable, bytes], int] = {}
        self._legal: list[list[int]] = []
        self._terminal = self._add_state([])
        self._experience = _Experience()
        self._choices: dict[int, int] | None = None

    def train(self, episodes: int) -> Training:
        """Learn for so many more episodes. Termination stops bootstrapping; truncation does not."""
        self._choices = None
        played = np.array([self._play_episode() for _ in range(episodes)]).reshape(-1, 2)
        learner = self._learner
        return Training(learner.q, learner.updates, learner.planning_updates, played[:, 0], played[:, 1].astype(int))

    def values(self, observation: Any, info: Info | None = None) -> dict[int, float]:
        """The value of each legal action; 0 in a state that was never met. Pass `info` if it has a mask."""
        state = self._states.get(self._key(observation, info or {}))
        if state is None:
            if not info and any(mask for _, mask in self._states):
                raise InputError("This environment masks its actions. Pass the `info` of the observation too.")
            return dict.fromkeys(self._legal_actions(info or {}), 0.0)
        return dict(zip(self._legal[state], self._learner.values(state).tolist(), strict=True))

    def act(self, observation: Any, info: Info | None = None) -> int:
        """The best legal action. Among equals, it is the one that has been seen to lead soonest to an ending.

        Where the best actions only lead round a circle that does not earn their values, as they can at γ 1, it is
        the way out that gives up least.
        """
        values = self.values(observation, info)
        if not values:
            raise InputError("The action mask allows no action.")
        if self._choices is None:
            self._choices = self._experience.choices([self._learner.values(each) for each in range(len(self._legal))])
        state = self._states.get(self._key(observation, info or {}))
        if state in self._choices:
            return self._legal[state][self._choices[state]]
        return max(values, key=values.__getitem__)

    def _play_episode(self) -> tuple[float, int]:
        state = self._state(*self._env.reset(seed=self._next_seed))
        self._next_seed = None
        earned, steps, truncated = 0.0, 0, False
        while self._legal[state] and not truncated and steps < self._settings.max_steps:
            choice = self._learner.act(state)
            observation, reward, terminated, truncated, info = self._env.step(self._legal[state][choice])
            next_state = self._terminal if terminated else self._state(observation, info)
            discount = 0.0 if terminated else info.get("discount", self._gamma)
            self._learner.learn(state, choice, float(reward), discount, next_state)
            self._experience.add(state, choice, float(reward), float(discount), next_state)
            state, earned, steps = next_state, earned + float(reward), steps + 1
        self._learner.end_episode()
        return earned, steps

    def _state(self, observation: Any, info: Info) -> int:
        key = self._key(observation, info)
        if key not in self._states:
            self._states[key] = self._add_state(self._legal_actions(info))
        return self._states[key]

    def _add_state(self, legal: list[int]) -> int:
        if len(self._learner.q) + len(legal) > MAX_VALUES:
            raise InputError(f"The table has outgrown {MAX_VALUES:,} values. Use coarser observations.")
        self._legal.append(legal)
        return self._learner.add_state(len(legal))

    def _legal_actions(self, info: Info) -> list[int]:
        mask = np.asarray(info.get("action_mask", np.ones(len(self._actions))), bool)
        if mask.shape != self._actions.shape:
            raise InputError(f"info['action_mask'] must have an entry for each of {len(self._actions)} actions.")
        return [int(action) for action in self._actions[mask]]

    def _key(self, observation: Any, info: Info) -> tuple[Hashable, bytes]:
        mask = np.asarray(info["action_mask"], bool).tobytes() if "action_mask" in info else b""
        return _hashable(observation), mask


class _Experience:
    """Where each action has led. Values alone cannot tell a way on from a circle that costs nothing."""

    def __init__(self) -> None:
        self._led_to: defaultdict[tuple[int, int], Counter[int]] = defaultdict(Counter)
        self._rewards: defaultdict[tuple[int, int], float] = defaultdict(float)
        self._discounts: defaultdict[tuple[int, int], float] = defaultdict(float)

    def add(self, state: int, choice: int, reward: float, discount: float, next_state: int) -> None:
        self._led_to[state, choice][next_state] += 1
        self._rewards[state, choice] += reward
        self._discounts[state, choice] += discount

    def choices(self, values: list[Floats]) -> dict[int, int]:
        """A choice for each state from which an ending can be reached, given each state's action values."""
        floors = np.array([each.max() - _TIE * abs(each.max()) if len(each) else 0.0 for each in values])
        ways = self._ways_out(values, floors, floors)
        circling = [state for state, each in enumerate(values) if len(each) and state not in ways]
        if not circling:
            return ways
        earned = self._earned({state: int(values[state].argmax()) for state in circling}, len(values))
        lowered = floors.copy()
        lowered[circling] = np.minimum(floors, np.nextafter(earned, np.inf))[circling]
        return self._ways_out(values, floors, lowered)

    def _ways_out(self, values: list[Floats], best: Floats, floors: Floats) -> dict[int, int]:
        """Dijkstra back from the endings, by actions worth their floor: least value lost, then fewest steps."""
        leading_to: defaultdict[int, list[tuple[float, int, int]]] = defaultdict(list)
        queue: list[tuple[float, int, int, int]] = []
        for state, each in enumerate(values):
            if not len(each):
                queue.append((0.0, 0, state, -1))
            for choice in np.flatnonzero(each >= floors[state]).tolist():
                loss = max(0.0, float(best[state] - each[choice]))
                if (state, choice) in self._led_to:
                    for next_state in self._led_to[state, choice]:
                        leading_to[next_state].append((loss, state, choice))
                elif not loss:
                    queue.append((0.0, len(values), state, choice))  # untried, so perhaps a way out
        heapq.heapify(queue)
        ways: dict[int, int] = {}
        while queue:
            lost, steps, state, choice = heapq.heappop(queue)
            if state not in ways:
                ways[state] = choice
                for loss, earlier, its_choice in leading_to[state]:
                    heapq.heappush(queue, (lost + loss, steps + 1, earlier, its_choice))
        return ways

    def _earned(self, policy: dict[int, int], state_count: int) -> Floats:
        """What following these choices has been seen to pay, from each state."""
        rewards, entries = np.zeros(state_count), []
        for move in policy.items():
            tries = self._led_to[move].total()
            rewards[move[0]] = self._rewards[move] / tries
            discount = self._discounts[move] / tries
            entries += [(discount * times / tries, move[0], to) for to, times in self._led_to[move].items()]
        weights, states, next_states = zip(*entries, strict=True)
        onward = csr_array((weights, (states, next_states)), shape=(state_count, state_count))
        earned = rewards
        for _ in range(_HORIZON):
            earned = rewards + onward @ earned
        return earned


def _is_discrete(space: spaces.Space[Any]) -> bool:
    if isinstance(space, spaces.Tuple):
        return all(map(_is_discrete, space.spaces))
    if isinstance(space, spaces.Dict):
        return all(map(_is_discrete, space.spaces.values()))
    return space.dtype is not None and space.dtype.kind in "biu"


def _hashable(observation: Any) -> Hashable:
    if isinstance(observation, int | np.integer):
        return int(observation)
    if isinstance(observation, Mapping):
        return tuple(_hashable(observation[key]) for key in sorted(observation))
    if isinstance(observation, tuple | list):
        return tuple(map(_hashable, observation))
    array = np.asarray(observation, np.int64)
    return tuple(array.ravel().tolist()) if array.ndim else int(array)
