"""`robot-ql solve`: learn a reward matrix or a named problem."""

import csv
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Any

import typer

from robot_ql.cli import textbook_options as options
from robot_ql.cli.app import Json, Seed, app, check_gif, check_outputs, out, print_json, progress_bar
from robot_ql.cli.flags import with_flags
from robot_ql.errors import InputError
from robot_ql.learning.algorithms import ALGORITHMS, algorithm_named


@app.command()
def solve(
    source: options.Source,
    goal: options.Goal = None,
    start: Annotated[str | None, typer.Option(help="Print the greedy path from this state.")] = None,
    gamma: Annotated[float | None, typer.Option(help="Discount γ. By default 0.8, or the named problem's own.")] = None,
    no_door: options.NoDoor = None,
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
    episodes: Annotated[
        int | None, typer.Option(min=0, help="Learn for this many episodes, each from a start to the goal.")
    ] = None,
    max_steps: Annotated[int | None, typer.Option(min=1, help="Cut an episode short after this many.")] = None,
    png: Annotated[Path | None, typer.Option(help="Draw the table by episode in this file.")] = None,
    gif: Annotated[Path | None, typer.Option(help="Animate the table filling in, in this file.")] = None,
    alpha_half_life: options.AlphaHalfLife = None,
    epsilon_half_life: options.EpsilonHalfLife = None,
    trace_decay: Annotated[
        float | None, typer.Option("--lambda", help="Trace decay λ, for q-lambda. By default 0.9.")
    ] = None,
    planning_steps: Annotated[
        int | None, typer.Option(help="Updates from the model after each real step. By default 10.")
    ] = None,
    bonus: options.Bonus = None,
    recycling: options.Recycling = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Learn a reward matrix or a textbook problem, and print Q and the greedy path."""
    from robot_ql.learning.settings import Settings, decaying
    from robot_ql.textbook import solving
    from robot_ql.textbook.summary import summarize
    from robot_ql.textbook.walks import history_of, replay_walks
    from robot_ql.views.solution import heading, print_solution, print_summary, print_worked_updates

    algorithm = algorithm_named(algorithm)
    tuning = {
        "--alpha-half-life": alpha_half_life,
        "--epsilon": epsilon,
        "--epsilon-half-life": epsilon_half_life,
        "--lambda": trace_decay,
        "--planning-steps": planning_steps,
        "--bonus": bonus,
        "--episodes": episodes,
        "--max-steps": max_steps,
    }
    if steps:
        _check_only_walks(
            tuning | {"--updates": updates, "--algorithm": None if algorithm == "q-learning" else algorithm}
        )
    options.check_used(tuning | {"--alpha": alpha, "--png": png, "--gif": gif}, [algorithm])
    check_gif(gif)
    check_outputs(png, gif)
    gammas = [] if gamma is None else [gamma]
    (exercise,) = options.chosen_exercises(source, goal, start, gammas, terminal_goal, recycling, no_door)

    if steps:
        alpha = 1.0 if alpha is None else alpha
        walks = [[name.strip() for name in walk] for walk in csv.reader(steps, skipinitialspace=True)]
        q, worked = replay_walks(exercise, walks, alpha)
        summary = summarize(exercise, q, exact=False)
        details: dict[str, Any] = {"updates": len(worked), "steps": [asdict(update) for update in worked]}
        history = history_of(exercise, worked) if png or gif else ()
        title = heading(exercise, Settings(alpha=alpha), explores=False)
        if not as_json:
            print_worked_updates(out, worked)
    else:
        if epsilon is None and epsilon_half_life is not None:
            epsilon = 1.0
        usual = solving.exact_settings if episodes is None else solving.episode_settings
        settings = usual(exercise, algorithm, epsilon)
        given: dict[str, Any] = {
            "alpha": decaying(settings.alpha if alpha is None else alpha, alpha_half_life),
            "epsilon": decaying(settings.epsilon, epsilon_half_life),
            "trace_decay": trace_decay,
            "planning_steps": planning_steps,
            "bonus": bonus,
            "max_steps": max_steps,
        }
        settings = replace(settings, **{name: value for name, value in given.items() if value is not None})
        with progress_bar("Learning") as report:
            solution = solving.solve(
                exercise,
                settings,
                updates=updates,
                episodes=episodes,
                record=bool(png or gif),
                seed=seed,
                report=report,
            )
        solution = replace(solution, obstacle=solution.obstacle and with_flags(solution.obstacle))
        summary = summarize(exercise, solution.q, exact=solution.converged)
        details, history, title = solution.as_json(), solution.history, heading(exercise, settings)
        if not as_json:
            print_solution(out, exercise, settings, solution, by_episodes=episodes is not None)

    if png or gif:
        from robot_ql.views.table_history import save_history_gif, save_history_picture

        if png:
            save_history_picture(exercise, history, png, title)
        if gif:
            save_history_gif(exercise, history, gif, title)
    if as_json:
        print_json(summary.as_json() | {"algorithm": algorithm} | details)
    else:
        print_summary(out, exercise, summary)
    # A grid has a start of its own, but a few walks on it are not meant to teach the whole way.
    if summary.arrives is False and (start is not None or not steps):
        raise typer.Exit(1)


def _check_only_walks(others: dict[str, Any]) -> None:
    if given := [flag for flag, value in others.items() if value is not None]:
        raise InputError(
            f"--steps makes one Q-learning update for each move, with a constant α. Leave out {' and '.join(given)}."
        )
