"""The routes of a robot that has been told the true door odds and floor speeds."""

from functools import lru_cache

import numpy as np

from robot_ql.floorplan.matching import Matching, match_plans
from robot_ql.floorplan.plan import Plan
from robot_ql.floorplan.world import World
from robot_ql.routing.graph_builders import door_graph
from robot_ql.routing.route_mdp import RouteMDP
from robot_ql.routing.transition_model import Estimates
from robot_ql.simulation.conditions import floor_speeds, open_chances


@lru_cache(maxsize=2)
def informed_routes(world: World, plan: Plan | None = None) -> RouteMDP:
    """On the robot's `plan`, if that is not the world's own. A door that the true world lacks is always shut."""
    plan, true_chances = plan or world.plan, open_chances(world)
    _, doors, shift = true_matching(plan, world.plan)
    graph = door_graph(plan, floor_speeds(world, plan.grid, shift))
    chances = np.array([true_chances[doors[door]] if door in doors else 0.0 for door in range(len(plan.doors))])
    return RouteMDP(plan, graph, Estimates.from_plan(graph, plan, chances))


@lru_cache(maxsize=2)
def true_matching(plan: Plan, true: Plan) -> Matching:
    """From the robot's plan to the true world."""
    return Matching.of_itself(plan) if plan.same_building(true) else match_plans(plan, true)
