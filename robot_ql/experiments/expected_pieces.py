"""The pieces that a trail picks up on average, which scores a mission without the luck of where its rubbish fell."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.spatial import KDTree

from robot_ql.arrays import Bools, Floats, Ints
from robot_ql.experiments.sim_trial import SimulatedRun, Trial
from robot_ql.floorplan.grid import RESOLUTION
from robot_ql.floorplan.plan import Plan
from robot_ql.floorplan.world import World
from robot_ql.tasks.agent import Policy
from robot_ql.tasks.results import TrialResult


@dataclass(frozen=True, eq=False)
class RubbishMap:
    """Every cell on which rubbish may lie, by the world's true means."""

    points: KDTree
    rooms: Ints
    means: Floats
    """The pieces that lie on each cell, on average."""
    pickup_radius: float

    def reached_from(self, trail: Floats) -> Bools:
        """The cells that a robot cleans from these positions."""
        reached = np.zeros(len(self.means), dtype=bool)
        reached[KDTree(trail).sparse_distance_matrix(self.points, self.pickup_radius, output_type="ndarray")["j"]] = 1
        return reached

    def count(self, rubbish: Floats, cells: Bools) -> int:
        """How many of these pieces lie on these cells."""
        return int(cells[self.points.query(rubbish)[1]].sum()) if len(rubbish) else 0


@lru_cache(maxsize=2)
def rubbish_map(world: World) -> RubbishMap:
    from robot_ql.simulation.rubbish import reachable_floor

    floors = [reachable_floor(world, room) for room in range(len(world.plan.rooms))]
    sizes = np.array([len(floor) for floor in floors])
    means = np.array([world.simulation.rubbish.get(name, 0.0) for name in world.plan.rooms])
    # Lanes run along the grid, and would take or miss whole rows of cell centres.
    points = np.concatenate(floors) + np.random.default_rng(0).uniform(-0.5, 0.5, (sizes.sum(), 2)) * RESOLUTION
    rooms = np.repeat(np.arange(len(floors)), sizes)
    return RubbishMap(KDTree(points), rooms, means[rooms] / sizes[rooms], world.robot.pickup_radius)


@dataclass(frozen=True)
class MissionResult(TrialResult):
    """A mission's result, with what the simulator knows of its rubbish."""

    rubbish: Floats
    """Where the pieces lay at the start."""
    expected_pieces: float
    """The true mean of the rubbish on the floor that the robot covered, or 0 if it did not get home."""


def expected_pieces(results: Sequence[MissionResult]) -> Floats:
    return np.array([result.expected_pieces for result in results])


def simulate_mission(world: World, policy: Policy, trial: Trial, plan: Plan | None = None) -> MissionResult:
    with SimulatedRun(world, policy, trial, plan=plan) as run:
        rubbish, trail = np.array(run.simulator.rubbish), [run.simulator.pose.point]
        run.watchers.append(lambda _: trail.append(run.simulator.pose.point))
        result = run.go()
    cells = rubbish_map(world)
    expected = float(cells.means[cells.reached_from(np.array(trail))].sum()) if result.success else 0.0
    return MissionResult(**vars(result), rubbish=rubbish, expected_pieces=expected)
