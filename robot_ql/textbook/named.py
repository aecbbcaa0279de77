"""The problems in the books. Example numbers are those of Sutton and Barto's second edition."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from robot_ql.errors import InputError, suggest
from robot_ql.learning.problem import Outcome, Problem
from robot_ql.learning.settings import check_range
from robot_ql.shipped import shipped
from robot_ql.textbook.cells import MOST_REWARD
from robot_ql.textbook.exercise import Exercise, Lesson, matrix_exercise, state_named
from robot_ql.textbook.matrix import RewardMatrix, read_matrix
from robot_ql.textbook.other_files import IS_A_WORLD

NAMES = ("six_rooms", "four_nodes", "recycling_robot", "cliff", "dyna_maze")

_GOAL_REWARD = 100.0
_SEARCH_PAY, _RESCUE_PAY = 2.0, -3.0
_FALL_REWARD = -100.0
DIRECTIONS = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}
_CLIFF = (
    "............",
    "............",
    "............",
    "S~~~~~~~~~~G",
)  # fmt: skip
_DYNA_MAZE = (
    ".......#G",
    "..#....#.",
    "S.#....#.",
    "..#......",
    ".....#...",
    ".........",
)  # fmt: skip


def load_exercise(
    source: str | Path,
    *,
    goal: str | None = None,
    gamma: float | None = None,
    terminal_goal: bool = False,
    no_door: float | str | None = None,
) -> Exercise:
    """A named problem or a matrix file. A file wins if both go by that name."""
    return load_exercises(source, [gamma], goal=goal, terminal_goal=terminal_goal, no_door=no_door)[0]


def load_exercises(
    source: str | Path,
    gammas: Sequence[float | None],
    *,
    goal: str | None = None,
    terminal_goal: bool = False,
    no_door: float | str | None = None,
) -> list[Exercise]:
    """The same for each of several discounts, from one reading of the file. None is the problem's own."""
    path = Path(source)
    name = str(source).casefold().replace("-", "_")
    discounts = [{} if gamma is None else {"gamma": gamma} for gamma in gammas]
    if path.is_file() or name not in NAMES:
        if not path.exists() and name in shipped("world"):
            raise InputError(f"{source}: {IS_A_WORLD} {suggest(name, NAMES)}")
        if not path.exists():
            raise InputError(f"{source}: there is no such file or named problem. {suggest(path.name, NAMES)}")
        matrix = read_matrix(path, no_door)
    elif no_door is not None:
        raise InputError(f"{name} has its doors built in. Leave out `no_door=`, which is for a matrix file.")
    elif name == "six_rooms":
        matrix, goal = _doors("ABCDEF", "AE BD BF CD DE EF", goal or "F", stay=True)
    elif name == "four_nodes":
        matrix, goal = _doors("0123", "01 02 12 23", goal or "3", stay=False)
    elif name == "recycling_robot":
        if goal is not None or terminal_goal:
            raise InputError(f"{name} works for ever and has no goal. Leave out `goal=` and `terminal_goal=True`.")
        return [recycling_robot(**discount) for discount in discounts]
    else:
        exercises = [cliff(**discount) if name == "cliff" else dyna_maze(**discount) for discount in discounts]
        if goal is not None and exercises[0].state(goal, "`goal=`") != exercises[0].goal:
            raise InputError(f"{name} has a fixed goal. Leave out `goal=`.")
        return exercises
    return [matrix_exercise(matrix, str(source), goal=goal, terminal_goal=terminal_goal, **each) for each in discounts]


def recycling_robot(
    stay_high: float = 0.8, stay_low: float = 0.4, wait_pay: float = 1.0, gamma: float = 0.9
) -> Exercise:
    """Example 3.3. The chances are those of a search leaving the battery as it was; a flat one is rescued."""
    for name, share in (("stay-high", stay_high), ("stay-low", stay_low), ("gamma", gamma)):
        check_range(name, share, 0, 1)
    check_range("wait-pay", wait_pay, -MOST_REWARD, MOST_REWARD)
    high, low = 0, 1
    when_high = {
        "search": [Outcome(high, _SEARCH_PAY, gamma, stay_high), Outcome(low, _SEARCH_PAY, gamma, 1 - stay_high)],
        "wait": [Outcome(high, wait_pay, gamma)],
    }
    when_low = {
        "search": [Outcome(low, _SEARCH_PAY, gamma, stay_low), Outcome(high, _RESCUE_PAY, gamma, 1 - stay_low)],
        "wait": [Outcome(low, wait_pay, gamma)],
        "recharge": [Outcome(high, 0.0, gamma)],
    }
    problem = Problem.from_outcomes([list(when_high.values()), list(when_low.values())], starts=[high])
    moves = (*when_high, *when_low)
    return Exercise("recycling_robot", problem, ("high", "low"), moves, gamma, lesson=Lesson(max_steps=100))


def cliff(gamma: float = 1.0) -> Exercise:
    """Example 6.6. Each step costs 1; one over the edge costs 100 and leads back to the start."""
    lesson = Lesson(("q-learning", "sarsa"), alpha=0.5, episodes=500)
    return _grid_world("cliff", _CLIFF, gamma, step_reward=-1.0, goal_reward=-1.0, lesson=lesson)


def dyna_maze(gamma: float = 0.95) -> Exercise:
    """Example 8.1. Reaching the goal pays 1, and nothing else pays."""
    lesson = Lesson(("dyna-q",), planning_steps=(0, 5, 50), episodes=50, max_steps=100_000, measure="steps")
    return _grid_world("dyna_maze", _DYNA_MAZE, gamma, step_reward=0.0, goal_reward=1.0, lesson=lesson)


def cell_name(row: int, column: int) -> str:
    return f"r{row}c{column}"


def _doors(rooms: Sequence[str], doors: str, goal: str, *, stay: bool) -> tuple[RewardMatrix, str]:
    """Two-way doors that pay on the way into the goal, where the robot may be allowed to stay."""
    states = tuple(rooms)
    target = state_named(states, goal, "`goal=`")
    rewards = np.full((len(states), len(states)), np.nan)
    for one, other in (map(states.index, door) for door in doors.split()):
        rewards[one, other] = rewards[other, one] = 0.0
    if stay:
        rewards[target, target] = 0.0
    rewards[:, target] += _GOAL_REWARD
    return RewardMatrix(states, rewards), states[target]


def _grid_world(
    name: str, grid: tuple[str, ...], gamma: float, *, step_reward: float, goal_reward: float, lesson: Lesson
) -> Exercise:
    check_range("gamma", gamma, 0, 1)
    marks = {(row, column): mark for row, line in enumerate(grid) for column, mark in enumerate(line)}
    states = {cell: state for state, cell in enumerate(cell for cell in marks if marks[cell] in ".SG")}
    start, goal = (next(states[cell] for cell in states if marks[cell] == mark) for mark in "SG")

    def outcome(cell: tuple[int, int], down: int, right: int) -> Outcome:
        ahead = (cell[0] + down, cell[1] + right)
        if marks.get(ahead) == "~":
            return Outcome(start, _FALL_REWARD, gamma)
        if marks.get(ahead) == "G":
            return Outcome(goal, goal_reward, 0.0, ends=True)
        return Outcome(states.get(ahead, states[cell]), step_reward, gamma)

    actions = [
        [] if state == goal else [[outcome(cell, *step)] for step in DIRECTIONS.values()]
        for cell, state in states.items()
    ]
    names = tuple(cell_name(*cell) for cell in states)
    moves = tuple(DIRECTIONS) * (len(states) - 1)
    return Exercise(name, Problem.from_outcomes(actions, [start]), names, moves, gamma, goal, start, grid, lesson)
