"""`robot-ql compare`: learning curves of several methods on one problem."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from robot_ql.cli import textbook_options as options
from robot_ql.cli.app import Json, Seed, app, check_outputs, out, print_json, progress_bar


@app.command()
def compare(
    source: options.Source,
    algorithm: Annotated[list[str] | None, typer.Option(metavar="NAME,...", help="As for solve.")] = None,
    alpha: Annotated[list[str] | None, typer.Option(metavar="A,...", help="Step sizes α.")] = None,
    epsilon: Annotated[list[str] | None, typer.Option(metavar="E,...", help="Shares ε of random moves.")] = None,
    trace_decay: Annotated[
        list[str] | None, typer.Option("--lambda", metavar="L,...", help="Trace decays λ, for q-lambda.")
    ] = None,
    planning_steps: Annotated[
        list[str] | None, typer.Option(metavar="N,...", help="Updates from the model after each real step.")
    ] = None,
    episodes: Annotated[int | None, typer.Option(min=1, help="Episodes in each run.")] = None,
    seeds: Annotated[int, typer.Option(min=2, help="Runs of each method.")] = 30,
    png: Annotated[Path | None, typer.Option(help="Plot the learning curves in this file.")] = None,
    measure: Annotated[Literal["return", "steps"] | None, typer.Option(help="What the curves show.")] = None,
    max_steps: Annotated[int | None, typer.Option(min=1, help="Cut an episode short after this many.")] = None,
    goal: options.Goal = None,
    start: Annotated[str | None, typer.Option(help="Start every episode in this state.")] = None,
    gamma: Annotated[list[str] | None, typer.Option(metavar="G,...", help="Discounts γ.")] = None,
    no_door: options.NoDoor = None,
    terminal_goal: options.TerminalGoal = False,
    alpha_half_life: options.AlphaHalfLife = None,
    epsilon_half_life: options.EpsilonHalfLife = None,
    bonus: options.Bonus = None,
    recycling: options.Recycling = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Compare algorithms or their settings on a textbook problem, over many seeds.

    Every combination of the listed values is run. What you leave out is as in the book.
    """
    from robot_ql.learning.settings import Settings, decaying
    from robot_ql.textbook import comparison
    from robot_ql.views.comparison import print_comparison

    check_outputs(png)
    gammas = list(dict.fromkeys(options.listed(gamma, float, "--gamma")))
    exercises = options.chosen_exercises(source, goal, start, gammas, terminal_goal, recycling, no_door)
    exercise = exercises[0]
    problems = {f"γ {each.gamma:.15g}": each.problem for each in exercises}
    lesson = exercise.lesson
    base = Settings(
        alpha=decaying(lesson.alpha, alpha_half_life),
        epsilon=decaying(lesson.epsilon, epsilon_half_life),
        bonus=Settings.bonus if bonus is None else bonus,
        max_steps=max_steps or lesson.max_steps,
    )
    implied = {"q-lambda": trace_decay, "dyna-q": planning_steps if bonus is None else None, "dyna-q+": bonus}
    algorithms = (
        options.listed(algorithm, str, "--algorithm")
        or [name for name, option in implied.items() if option is not None]
        or lesson.algorithms
    )
    given = {"--alpha": alpha, "--alpha-half-life": alpha_half_life, "--lambda": trace_decay}
    options.check_used(given | {"--planning-steps": planning_steps, "--bonus": bonus}, algorithms)
    contestants = comparison.contestants(
        base,
        algorithms,
        alphas=options.listed(alpha, float, "--alpha"),
        epsilons=options.listed(epsilon, float, "--epsilon"),
        trace_decays=options.listed(trace_decay, float, "--lambda"),
        planning_steps=options.listed(planning_steps, int, "--planning-steps")
        or (() if algorithm else lesson.planning_steps),
    )
    episodes, measure = episodes or lesson.episodes, measure or lesson.measure
    with progress_bar("Comparing") as report:
        results = comparison.compare(problems, contestants, episodes=episodes, seeds=seeds, seed=seed, report=report)
    title = f"{exercise.name}: {episodes:,} episodes, means of {seeds:,} seeds with 95 % intervals"
    if png:
        from robot_ql.views.learning_curves import plot_curves

        plot_curves(png, results, measure, title)
    if as_json:
        figures = {label: curves.as_json(measure) for label, curves in results.items()}
        print_json({"episodes": episodes, "seeds": seeds, "measure": measure, "methods": figures})
    else:
        print_comparison(out, results, measure, title)
