"""`robot-ql solve`: learn a reward matrix or a named problem."""

import csv
from dataclasses import asdict, replace
from typing import Annotated, Any

import typer

from robot_ql.cli import textbook_options as options
from robot_ql.cli.app import Json, Seed, app, out, print_json, progress_bar
from robot_ql.cli.flags import with_flags
from robot_ql.errors import InputError
from robot_ql.learning.algorithms import ALGORITHMS, algorithm_named


@app.command()
def solve(
    source: options.Source,
    goal: options.Goal = None,
    start: Annotated[str | None, typer.Option(help="Print the greedy path from this state.")] = None,
    gamma: options.Gamma = None,
    alpha: Annotated[
        float | None, typer.Option(help="Step size α. By default 1, decaying if outcomes are random.")
    ] = None,
    epsilon: Annotated[
        float | None, typer.Option(help="Share ε of random moves. By default 1, or 0 for on-policy methods.")
    ] = None,
    algorithm: Annotated[str, typer.Option(help=f"One of {', '.join(ALGORITHMS)}.")] = "q-learning",
    terminal_goal: options.TerminalGoal = False,
    steps: Annotated[
        list[str] | None,
        typer.Option(metavar="B,F", help="Replay this walk from a zero table, with the arithmetic. Repeatable."),
    ] = None,
    updates: Annotated[
        int | None, typer.Option(min=0, max=10**12, help="Make this many updates, converged or not.")
    ] = None,
    alpha_half_life: options.AlphaHalfLife = None,
    epsilon_half_life: options.EpsilonHalfLife = None,
    trace_decay: Annotated[float, typer.Option("--lambda", help="Trace decay λ, for q-lambda.")] = 0.9,
    planning_steps: Annotated[int, typer.Option(help="Updates from the model after each real step.")] = 10,
    bonus: options.Bonus = 1e-3,
    recycling: options.Recycling = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Learn a reward matrix or a textbook problem, and print Q and the greedy path."""
    from robot_ql.learning.settings import decaying
    from robot_ql.textbook import solving
    from robot_ql.textbook.summary import summarize
    from robot_ql.textbook.walks import replay_walks
    from robot_ql.views.solution import print_solution, print_summary, print_worked_updates

    exercise = options.chosen_exercise(source, goal, start, gamma, terminal_goal, recycling)
    details: dict[str, Any] = {"algorithm": algorithm_named(algorithm)}
    if steps:
        if details["algorithm"] != "q-learning" or updates is not None or alpha_half_life is not None:
            raise InputError(
                "--steps makes one Q-learning update for each move, with a constant α. "
                "Leave out --algorithm, --updates and --alpha-half-life."
            )
        walks = [[name.strip() for name in walk] for walk in csv.reader(steps, skipinitialspace=True)]
        q, worked = replay_walks(exercise, walks, 1.0 if alpha is None else alpha)
        summary = summarize(exercise, q, exact=False)
        details |= {"updates": len(worked), "steps": [asdict(update) for update in worked]}
        if not as_json:
            print_worked_updates(out, worked)
    else:
        if epsilon is None and epsilon_half_life is not None:
            epsilon = 1.0
        settings = solving.exact_settings(exercise, algorithm, epsilon)
        settings = replace(
            settings,
            alpha=decaying(settings.alpha if alpha is None else alpha, alpha_half_life),
            epsilon=decaying(settings.epsilon, epsilon_half_life),
            trace_decay=trace_decay,
            planning_steps=planning_steps,
            bonus=bonus,
        )
        with progress_bar("Learning") as report:
            solution = solving.solve(exercise, settings, updates=updates, seed=seed, report=report)
        solution = replace(solution, obstacle=solution.obstacle and with_flags(solution.obstacle))
        summary = summarize(exercise, solution.q, exact=solution.converged)
        details |= {name: value for name, value in vars(solution).items() if name != "q"}
        if not as_json:
            print_solution(out, exercise, settings, solution)

    if as_json:
        print_json(summary.as_json() | details)
    else:
        print_summary(out, exercise, summary)
    if summary.arrives is False and not steps and updates is None:
        raise typer.Exit(1)
