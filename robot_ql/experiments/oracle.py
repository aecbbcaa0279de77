"""The routes of a robot that has been told the true door odds and floor speeds."""

from functools import lru_cache

import numpy as np

from robot_ql.floorplan.matching import match_plans
from robot_ql.floorplan.plan import Plan
from robot_ql.floorplan.world import World
from robot_ql.routing.graph_builders import door_graph
from robot_ql.routing.route_mdp import RouteMDP
from robot_ql.routing.transition_model import Estimates
from robot_ql.simulation.conditions import floor_speeds, open_chances


@lru_cache(maxsize=2)
def informed_routes(world: World, plan: Plan | None = None) -> RouteMDP:
    """On the robot's `plan`, if that is not the world's own. A door that the true world lacks is always shut."""
    plan, chances = plan or world.plan, open_chances(world)
    graph = door_graph(plan, floor_speeds(world, plan.grid))
    chances = np.array([0.0 if door is None else chances[door] for door in true_doors(plan, world.plan)])
    return RouteMDP(plan, graph, Estimates.from_plan(graph, plan, chances))


@lru_cache(maxsize=2)
def true_doors(plan: Plan, true: Plan) -> list[int | None]:
    """For each door of the robot's plan, its number in the true world."""
    if plan.same_building(true):
        return list(range(len(plan.doors)))
    doors = match_plans(plan, true).doors
    return [doors.get(door) for door in range(len(plan.doors))]
