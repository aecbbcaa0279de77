"""A Q table that is learned by temporal differences: it starts at zero, and each driven move makes one update.

A trip updates a copy, and logs its steps. The table itself is those logs replayed in order, so the trips of two
writers can be merged, and a trip whose pose turned out wrong can be left out.
"""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self
from weakref import WeakKeyDictionary

import numpy as np

from robot_ql.arrays import Bools, Floats, Ints
from robot_ql.learning.learner import Learner
from robot_ql.learning.settings import Settings
from robot_ql.learning.sweeps import epsilon_greedy
from robot_ql.routing.experience import Experience
from robot_ql.routing.records import EpisodeRecord, Step
from robot_ql.tasks.description import QByName, Update

_ONE_VALUE_A_STEP = ("q-learning", "sarsa", "expected-sarsa", "double-q")


@dataclass(frozen=True, eq=False)
class StateSpace:
    """A state is a place in a context, such as a goal or a charge level. One more, the last, ends an episode."""

    contexts: Sequence[str]
    places: Sequence[str]
    action_places: Ints
    """For each action, the place at which it is taken, in rising order."""
    action_names: Sequence[str]
    legal: Bools
    """By context and action."""
    by_goal: bool
    """The contexts are goals, each with a table of its own. Otherwise they are part of a state's name."""

    @property
    def terminal(self) -> int:
        return len(self.contexts) * len(self.places)

    @cached_property
    def first_value(self) -> Ints:
        """For each state, where its legal actions begin in the flat table."""
        contexts, actions = np.nonzero(self.legal)
        return np.searchsorted(self.state(contexts, self.action_places[actions]), np.arange(self.terminal + 2))

    @cached_property
    def _legal_actions(self) -> Ints:
        return np.nonzero(self.legal)[1]

    @cached_property
    def _numbers(self) -> list[dict[str, int]]:
        return [{name: number for number, name in enumerate(names)} for names in (self.contexts, self.places)]

    def state(self, context: int | Ints, place: int | Ints) -> Ints:
        return np.asarray(context * len(self.places) + place)

    def actions(self, state: int) -> list[int]:
        return list(self._legal_actions[self.first_value[state] : self.first_value[state + 1]].tolist())

    def names_of(self, state: int) -> tuple[str, str]:
        """Its context and its place."""
        context, place = divmod(state, len(self.places))
        return ("", "") if state == self.terminal else (self.contexts[context], self.places[place])

    def label(self, state: int) -> str | None:
        context, place = self.names_of(state)
        return None if state == self.terminal else place if self.by_goal else f"{place}, {context}"

    def find(self, context: str, place: str) -> int | None:
        contexts, places = self._numbers
        if not place:
            return self.terminal
        return int(self.state(contexts[context], places[place])) if context in contexts and place in places else None

    def choices(self, state: int) -> list[str]:
        return [self.action_names[action] for action in self.actions(state)]


class TDTable:
    """A learner on named states and actions."""

    def __init__(self, space: StateSpace, settings: Settings) -> None:
        self.space, self.settings, self.trips = space, settings, 0
        self.learner = Learner(settings, np.diff(space.first_value))

    @staticmethod
    def of(experience: Experience, space: StateSpace, settings: Settings) -> "TDTable":
        """The table that this experience has led to. While training adds to it, no trip is replayed twice."""
        if experience not in _REPLAYED or _REPLAYED[experience].settings != settings:
            _REPLAYED[experience] = TDTable(space, settings)
        return _REPLAYED[experience].catch_up(experience.history)

    @property
    def values(self) -> Floats:
        """By context and action, with NaN for an illegal one."""
        values = np.full(self.space.legal.shape, np.nan)
        values[self.space.legal] = self.learner.q
        return values

    def q(self, goal: str | None = None) -> QByName:
        space = self.space
        return {
            str(space.label(state)): dict(zip(space.choices(state), self.learner.values(state).tolist(), strict=True))
            for state in np.flatnonzero(np.diff(space.first_value)).tolist()
            if not space.by_goal or space.names_of(state)[0] == goal
        }

    def copy(self) -> Self:
        other = copy.copy(self)
        other.learner = copy.deepcopy(self.learner)
        return other

    def catch_up(self, history: Sequence[EpisodeRecord]) -> Self:
        for record in history[self.trips :]:
            self.replay(record)
        return self

    def replay(self, record: EpisodeRecord, in_full: bool = False) -> list[Update]:
        """Make the updates of one trip. Only `in_full` do they list the other values that they have changed."""
        updates = [update for step in record.steps if (update := self.learn(step, in_full))]
        if record.steps:
            self.learner.end_episode()
        self.trips += 1
        return updates

    def learn(self, step: Step, in_full: bool = False) -> Update | None:
        """None for a step that an edit to the plan has made illegal."""
        space, learner = self.space, self.learner
        state, next_state = space.find(step.context, step.place), space.find(step.next_context, step.next_place)
        if state is None or next_state is None or step.action not in (choices := space.choices(state)):
            return None
        action, next_choices = choices.index(step.action), space.choices(next_state)
        before = float(learner.values(state)[action])
        earlier = learner.q.copy() if in_full and self.settings.algorithm not in _ONE_VALUE_A_STEP else None
        learner.reseed(step.seed)
        learner.learn(
            state,
            action,
            step.reward,
            step.discount,
            next_state,
            next_action=next_choices.index(step.next_action) if step.next_action in next_choices else None,
            epsilon=step.epsilon,
        )
        return Update(
            self.trips + 1,
            step.context if space.by_goal else None,
            str(space.label(state)),
            step.action,
            step.reward,
            space.label(next_state),
            before,
            float(learner.values(state)[action]),
            step.discount,
            step.next_action or None,
            step.at,
            () if earlier is None else tuple(self._changes(earlier, space.first_value[state] + action)),
        )

    def _changes(self, earlier: Floats, apart_from: int) -> Iterator[tuple[str | None, str, str, float]]:
        space, q = self.space, self.learner.q
        for index in np.flatnonzero(q != earlier).tolist():
            if index != apart_from:
                state = int(np.searchsorted(space.first_value, index, "right")) - 1
                action = space.choices(state)[index - space.first_value[state]]
                goal = space.names_of(state)[0] if space.by_goal else None
                yield goal, str(space.label(state)), action, float(q[index])


_REPLAYED: WeakKeyDictionary[Experience, TDTable] = WeakKeyDictionary()


class TDEpisode:
    """One trip's choices and updates, on a copy of the table."""

    def __init__(self, table: TDTable, rng: np.random.Generator, explores: bool) -> None:
        self._original, self._rng = table, rng
        self._epsilon = table.learner.epsilon if explores else 0.0
        self.start_again()

    def start_again(self) -> None:
        """Take back the trip's updates, which rested on a wrong pose."""
        self._table, self._promised = self._original.copy(), (-1, -1)
        self.steps: list[Step] = []
        self.updates: list[Update] = []

    def choose(self, state: int) -> int:
        """An ε-greedy action of the state space, with ties broken at random."""
        (promised_in, action), self._promised = self._promised, (-1, -1)
        if promised_in == state:
            return action
        values = self._table.learner.values(state)
        return self._table.space.actions(state)[epsilon_greedy(values, self._epsilon, self._rng)]

    def learn(self, state: int, action: int, reward: float, discount: float, next_state: int, at: float) -> str:
        """Make the update, and give it in words."""
        space, next_action = self._table.space, ""
        # SARSA's target needs the next action, so that is chosen before the update, and then kept to.
        if self._table.settings.algorithm == "sarsa" and space.actions(next_state):
            self._promised = next_state, self.choose(next_state)
            next_action = space.action_names[self._promised[1]]
        names = *space.names_of(state), space.action_names[action], *space.names_of(next_state), next_action
        step = Step(*names, reward, discount, self._epsilon, at, int(self._rng.integers(2**63)))
        update = self._table.learn(step)
        assert update is not None
        self.steps.append(step)
        self.updates.append(update)
        return str(update)
