"""Choosing doors as a Markov decision process, and its Q values."""

from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csgraph, csr_array

from robot_ql.arrays import Bools, Floats
from robot_ql.errors import InputError
from robot_ql.floorplan.plan import Plan
from robot_ql.learning.exact import bellman_errors
from robot_ql.learning.problem import Problem
from robot_ql.learning.sweeps import expected_sweeps
from robot_ql.navigation.actions import NO_DOOR
from robot_ql.routing.graph import Graph
from robot_ql.routing.graph_builders import door_graph
from robot_ql.routing.rewards import TIME_REWARD, Reward
from robot_ql.routing.transition_model import Estimates

_SECONDS_TOLERANCE = 1e-3
# Far from the goal, discounted values are tiny and must still be told apart.
_DISCOUNTED_TOLERANCE = 1e-12


@dataclass
class DoorObservations:
    """What has been found out on this trip, and holds until it ends."""

    open: set[int] = field(default_factory=set)
    shut: set[int] = field(default_factory=set)
    blocked_places: set[int] = field(default_factory=set)


@dataclass(frozen=True, eq=False)
class RouteMDP:
    """A graph and what is believed about it. A move's value is NaN where it is illegal or leads nowhere."""

    plan: Plan
    graph: Graph
    estimates: Estimates
    reward: Reward = TIME_REWARD

    @property
    def textbook(self) -> bool:
        return self.graph.kind == "rooms"

    def useful_moves(self, arrivals: Bools, seen: DoorObservations | None = None) -> Bools:
        """The legal moves after which one of the `arrivals` can still be reached."""
        moves, count = self.graph.moves, len(self.graph.places)
        if self.textbook:
            # A matrix of the user's own has only its legal moves in the graph.
            legal = (moves["source"] != moves["target"]) | arrivals[moves["source"]] | bool(self.reward.by_move)
        else:
            legal = ~arrivals[moves["source"]]
        if seen:
            legal &= ~np.isin(moves["target"], list(seen.blocked_places))
            for move in np.flatnonzero(np.isin(moves["door"], list(seen.shut))).tolist():
                legal[move] &= not seen.shut.issuperset(self.graph.doors_for(move, self.plan))
        backwards = csr_array((np.ones(legal.sum()), (moves["target"][legal], moves["source"][legal])), (count, count))
        steps = csgraph.dijkstra(backwards, indices=np.flatnonzero(arrivals), unweighted=True, min_only=True)
        return np.asarray(legal & np.isfinite(steps)[moves["target"]])

    def origins(self, goal: int, seen: DoorObservations | None = None) -> list[int]:
        """The other rooms from whose start spots the goal can be reached."""
        plan, useful = self.plan, self.useful_moves(self.graph.arrivals(goal), seen)
        can_set_off = np.bincount(self.graph.moves["source"][useful], minlength=len(self.graph.places)) > 0
        return [
            room
            for room in range(len(plan.rooms))
            if room != goal and can_set_off[self.graph.place_at(room, plan.start_spot(room).point)]
        ]

    def values(self, goal: int, start_from: Floats | None = None, seen: DoorObservations | None = None) -> Floats:
        """Q for one goal room. `seen` makes it a working copy for the rest of a trip."""
        return self.values_for(self.graph.arrivals(goal), start_from, seen)

    def values_for(
        self, arrivals: Bools, start_from: Floats | None = None, seen: DoorObservations | None = None
    ) -> Floats:
        """The same for any places. A move's value is 0 if the textbook's table has never driven it."""
        useful = self.useful_moves(arrivals, seen)
        problem, solved = self.problem(arrivals, useful, seen)
        q = np.zeros(problem.action_count) if start_from is None else np.nan_to_num(start_from[solved])
        expected_sweeps(problem, q, _SECONDS_TOLERANCE if self.reward.in_seconds else _DISCOUNTED_TOLERANCE)
        if not self.reward.in_seconds and len(q) and np.abs(bellman_errors(problem, q)).max() > 1e-6 * np.abs(q).max():
            raise InputError(
                f"With gamma {self.reward.discount:g} the values do not settle, since some circle of moves "
                "pays or costs for ever. Give a lower `gamma=`."
            )
        values = np.where(useful, 0.0, np.nan)
        values[solved] = q
        return values

    def problem(self, arrivals: Bools, useful: Bools, seen: DoorObservations | None = None) -> tuple[Problem, Bools]:
        """The problem to solve, and which moves are its actions. The textbook's has only those that were driven."""
        solved = useful & (self.estimates.successes > 0) if self.textbook else useful
        moves = self.graph.moves[solved]
        first_action = np.searchsorted(moves["source"], np.arange(len(arrivals) + 1))
        has_moves = np.diff(first_action) > 0
        arrives = arrivals[moves["target"]]
        outcomes: list[tuple[ArrayLike, ...]]
        reward, estimates, goal = self.reward, self.estimates, int(self.graph.places["room"][arrivals.argmax()])
        passing = (
            reward.of_moves(goal, solved, estimates.seconds[solved], arrives, False),
            reward.discounts(arrives),
            arrives,
        )
        if self.textbook:
            outcomes = [(moves["target"], 1.0, *passing)]
        else:
            chances = np.append(self.estimates.open_chance, 1.0)
            chances[list(seen.open) if seen else []] = 1.0
            # Where this door is the only way on, its being shut ends the trip whatever is chosen.
            chance = np.where(has_moves[moves["shut"]], chances[moves["door"]], 1.0)
            chance[moves["door"] == NO_DOOR] = 1.0
            shut_pay = reward.of_moves(goal, solved, estimates.shut_seconds[solved], False, True)
            outcomes = [
                (moves["target"], chance, *passing),
                (moves["shut"], 1 - chance, shut_pay, reward.discount, False),
            ]
        next_state, probability, rewards, discount, ends = (
            np.column_stack([np.broadcast_to(part, len(moves)) for part in parts]).ravel()
            for parts in zip(*outcomes, strict=True)
        )
        problem = Problem(
            first_action=first_action,
            first_outcome=np.arange(len(moves) + 1) * len(outcomes),
            next_state=next_state,
            probability=probability,
            reward=rewards,
            discount=discount,
            ends=ends,
            starts=np.flatnonzero(has_moves),
        )
        return problem, solved

    def on_bare_plan(self) -> "RouteMDP":
        return RouteMDP(self.plan, self.graph, Estimates.from_plan(self.graph, self.plan))


@lru_cache(maxsize=2)
def bare_routes(plan: Plan) -> RouteMDP:
    """Every door open and every floor fast, so that the values are those of the shortest paths."""
    graph = door_graph(plan)
    return RouteMDP(plan, graph, Estimates.from_plan(graph, plan))


def best_move(graph: Graph, values: Floats, place: int) -> int | None:
    """The greedy move, with ties going to the first. None if there is no move to make."""
    moves = graph.moves_from(place)
    moves = moves[~np.isnan(values[moves])]
    return int(moves[values[moves].astype(np.float32).argmax()]) if len(moves) else None
