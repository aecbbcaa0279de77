"""Checking that a recipe can be learned in a world, before any trip is driven."""

from robot_ql.errors import InputError
from robot_ql.floorplan.plan import CHARGER, Plan
from robot_ql.floorplan.world import World
from robot_ql.learning.algorithms import algorithm_named
from robot_ql.motion.planner import check_dock
from robot_ql.routing.experience import Experience
from robot_ql.routing.graph import Graph
from robot_ql.routing.graph_builders import cell_graph, door_graph, room_graph
from robot_ql.routing.route_mdp import RouteMDP
from robot_ql.tables.table import Recipe
from robot_ql.tasks.collect.return_energy import ReturnEnergy

MAX_VALUES = 20_000_000


def prepare(world: World, recipe: Recipe) -> tuple[Recipe, Graph]:
    """The recipe in its standard spelling, and the graph of its states and actions."""
    plan = world.plan
    recipe = standard(recipe, plan)
    if recipe.task == "collect":
        check_dock(plan)
    if recipe.cells is not None:
        graph = cell_graph(plan, recipe.cells)
    else:
        graph = room_graph(plan, recipe.stay) if recipe.reward == "textbook" else door_graph(plan)
    experience = Experience(graph, plan)
    if recipe.task == "collect":
        _check_battery(experience)
    elif recipe.goal is None and len(plan.rooms) * len(graph.moves) > MAX_VALUES:
        raise InputError(f"{plan.source}: the table would pass {MAX_VALUES:,} values. Give --goal, or larger --cells.")
    else:
        _check_reachable(experience.routes, recipe.goal)
    return recipe, graph


def standard(recipe: Recipe, plan: Plan) -> Recipe:
    if recipe.task == "collect" and (recipe.goal or recipe.cells is not None or recipe.reward == "textbook"):
        raise InputError("--task collect has its own states and reward. Leave out --goal, --cells and --reward.")
    if recipe.reward == "textbook" and recipe.cells is not None:
        raise InputError("With --reward textbook the state is the room. Leave out --cells, or use --reward time.")
    if recipe.reward != "textbook" and not recipe.stay:
        raise InputError("--no-stay goes with --reward textbook: under the time reward a trip ends at its goal.")
    goal = recipe.goal
    if goal == CHARGER and goal not in plan.rooms:
        goal = plan.rooms[plan.charger_room]
    if goal is not None:
        plan.room_number(goal, "--goal")
    return recipe.model_copy(update={"goal": goal, "algorithm": algorithm_named(recipe.algorithm)})


def _check_reachable(routes: RouteMDP, goal: str | None) -> None:
    """One goal must be reachable from some other room. If every room is a goal, each must be from all."""
    plan, unreached = routes.plan, {}
    for room in range(len(plan.rooms)) if goal is None else [plan.rooms.index(goal)]:
        cut_off = sorted(set(range(len(plan.rooms))) - {room, *routes.origins(room)})
        if cut_off and (goal is None or len(cut_off) == len(plan.rooms) - 1):
            unreached[room] = cut_off
    if unreached:
        room = max(unreached, key=lambda each: len(unreached[each]))
        raise InputError(
            f"{plan.source}: the goal {plan.rooms[room]} cannot be reached from {plan.rooms[unreached[room][0]]}. "
            "Add a door, clear the obstacles or keep-out zones in the way, or "
            + ("choose another goal." if goal else "train for one --goal.")
        )


def _check_battery(experience: Experience) -> None:
    plan, yields = experience.plan, experience.yields()
    way = ReturnEnergy(experience.routes, yields.drain)
    count = len(plan.rooms)
    cheapest = (way.energies[:count] + yields.sweep_energy + way.charges_needed()[:count]).min()
    if cheapest > 1:
        raise InputError(
            f"{plan.source}: robot.battery_minutes: {plan.robot.battery_minutes:g} is too small to sweep any room "
            f"and get back, which takes at least {cheapest * plan.robot.battery_minutes:.1f} minutes. "
            "Raise it, or split a large room."
        )
