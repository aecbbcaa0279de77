"""What `solve` prints."""

from collections.abc import Sequence
from itertools import groupby

from rich.console import Console

from robot_ql.learning.settings import Decay, Settings
from robot_ql.textbook.exercise import Exercise
from robot_ql.textbook.named import cell_name
from robot_ql.textbook.solving import Solution
from robot_ql.textbook.summary import Summary
from robot_ql.textbook.walks import WorkedUpdate
from robot_ql.views.q_table import number, print_q

_ARROWS = {"up": "↑", "down": "↓", "left": "←", "right": "→"}


def print_worked_updates(console: Console, worked: Sequence[WorkedUpdate]) -> None:
    console.print("Q(s,a) ← Q(s,a) + α × (reward + γ × max Q(next) − Q(s,a))", style="bold")
    for walk, grouped in groupby(worked, key=lambda update: update.walk):
        updates = list(grouped)
        console.print(f"Walk {walk}: {' → '.join([updates[0].state, *(each.next_state for each in updates)])}")
        for each in updates:
            ahead = f"max({', '.join(map(number, each.next_values))})" if each.next_values else "0"
            before = f"({number(each.before)})" if each.before < 0 else number(each.before)
            target = f"{number(each.reward)} + {each.gamma:g} × {ahead}"
            console.print(
                f"  Q({each.state},{each.move}) = {number(each.before)} + {each.alpha:g} × "
                f"({target} − {before}) = {number(each.after)}"
            )


def heading(exercise: Exercise, settings: Settings, *, explores: bool = True) -> str:
    """The problem, the algorithm and the rates that it uses."""
    rates = [f"γ {exercise.gamma:.15g}"]
    if settings.algorithm not in ("prioritized-sweeping", "value-iteration"):
        rates.append(f"α {_rate(settings.alpha)}")
    if explores and settings.algorithm != "value-iteration":
        rates.append(f"ε {_rate(settings.epsilon)}")
    goal = "" if exercise.goal is None else f", goal {exercise.states[exercise.goal]}"
    return f"{exercise.name}{goal}: {settings.algorithm}, {', '.join(rates)}"


def print_solution(
    console: Console, exercise: Exercise, settings: Settings, solution: Solution, *, by_episodes: bool = False
) -> None:
    """How the table was learned, and how near to the exact one it came."""
    console.print(heading(exercise, settings))
    verdict = "Converged" if solution.converged else "Not converged"
    planned = f" and {solution.planning_updates:,} from the model" if solution.planning_updates else ""
    if solution.gap is None:
        distance = "the values have no limit in sight"
    elif solution.converged and settings.algorithm == "value-iteration":
        distance = f"residual {_roughly(solution.residual)}"
    else:
        distance = f"at most {_roughly(solution.gap)} from the exact values, residual {_roughly(solution.residual)}"
    episodes = f"{solution.episodes:,} episode{'s' * (solution.episodes != 1)}, " if by_episodes else ""
    console.print(f"{verdict} after {episodes}{solution.updates:,} updates{planned}: {distance}.")
    if solution.cut_short:
        console.print(f"{solution.cut_short:,} of the episodes ran to the limit of {settings.max_steps:,} steps.")
    if solution.obstacle:
        console.print(solution.obstacle, style="yellow")


def print_summary(console: Console, exercise: Exercise, summary: Summary) -> None:
    console.print()
    print_q(console, summary.q, "Q")
    console.print()
    whole = {state: {move: round(value) for move, value in row.items()} for state, row in summary.normalized.items()}
    print_q(console, whole, "Q normalised to 100")
    console.print()
    console.print("Best moves", style="bold")
    if exercise.grid:
        for row, line in enumerate(exercise.grid):
            console.print(" ".join(_arrow(summary, cell_name(row, at)) or mark for at, mark in enumerate(line)))
    else:
        moving = [state for state in summary.policy if state != summary.goal]
        console.print(", ".join(f"{state} → {' or '.join(_best_moves(summary, state))}" for state in moving))
    if summary.path:
        steps = len(summary.path) - 1
        console.print(f"\nGreedy path, {steps} step{'s' * (steps != 1)}: {' → '.join(summary.path)}")
    for note in summary.notes:
        console.print(note, style="yellow")


def _best_moves(summary: Summary, state: str) -> list[str]:
    return [move for move, value in summary.q[state].items() if value == summary.values[state]]


def _arrow(summary: Summary, state: str) -> str:
    """Nothing for a cell without moves, or one where nothing has been learned and all are alike."""
    if state not in summary.policy or len(_best_moves(summary, state)) == len(_ARROWS):
        return ""
    return _ARROWS[summary.policy[state]]


def _rate(rate: float | Decay) -> str:
    return str(rate) if isinstance(rate, Decay) else f"{rate:g}"


def _roughly(value: float) -> str:
    """Two digits, with 500 as 500 and not as 5e+02."""
    return f"{float(f'{value:.2g}'):g}"
