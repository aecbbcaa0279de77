"""The exploring behaviour: drive to the nearest frontier until there is none, and then back to the start."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from enum import StrEnum

import numpy as np
import shapely

from robot_ql.arrays import Floats
from robot_ql.floorplan.grid import RESOLUTION
from robot_ql.geometry import Point, Pose, wrap
from robot_ql.mapping.exploration.costmap import KEEP_OUT_BERTH, Costmap, grid_of
from robot_ql.mapping.exploration.frontiers import Frontier, FrontierSearch
from robot_ql.mapping.exploration.mapping_loop import MappingLoop
from robot_ql.mapping.slam import Occupancy
from robot_ql.motion.planner import STAGING_METRES
from robot_ql.motion.progress_checker import ProgressChecker
from robot_ql.motion.pure_pursuit_controller import PurePursuit
from robot_ql.navigation.behaviors.dock import AIMS_ASIDE, approach

_FIRST_LOOK_SECONDS, _LOOK_SECONDS, _LOST_SECONDS = 1.5, 0.6, 5.0
_TICKS_BETWEEN_CHECKS, _POINTS_CHECKED = 7, 30
_UNDOCK_METRES, _BACK_OFF_METRES = 0.35, 0.12
_AT_VIEWPOINT, _AT_START, _NEAR_START = 0.1, 0.04, 0.25
_MOST_TRIES, _MOST_TRIES_HOME, _WAIT_FOR_A_WAY_SECONDS = 6, 12, 5.0
_NOTHING_NEW_AREA = 1.0
# The way home may have a slow floor, and docking may take several tries.
_WAY_HOME_FACTOR, _SPARE_SECONDS = 2.0, 60.0


class Outcome(StrEnum):
    """How exploring ended."""

    EXPLORED = "explored"
    """No frontier is left, and the robot is back."""
    BATTERY = "battery"
    """It came back early, while it could."""
    STUCK = "stuck"
    LOST = "lost"
    FAULT = "fault"
    INTERRUPTED = "interrupted"


class _LostError(Exception):
    """The scans have stopped matching the map."""


class Explorer:
    """It plans over the whole map only while it stands, and on the move checks just the stretch ahead."""

    def __init__(
        self,
        loop: MappingLoop,
        home: Pose,
        docked: bool,
        keep_out: Sequence[shapely.Geometry] = (),
        tell: Callable[[str], None] = lambda doing: None,
    ) -> None:
        self._loop, self._home, self._docked, self._keep_out, self._tell = loop, home, docked, keep_out, tell
        self._zones = shapely.union_all(keep_out)
        self._marks = np.empty((0, 2))
        self._looks_afresh = False

    def explore(self, minds_battery: bool = True) -> Outcome:
        try:
            self._loop.wait(_FIRST_LOOK_SECONDS)
            if not self._map().occupied.any():
                return Outcome.LOST
            self._undock()
            known = self._map().free.sum()
            outcome = self._visit_frontiers(minds_battery)
            gained = (self._map().free.sum() - known) * RESOLUTION**2
            if self._loop.slam.extends and outcome is Outcome.EXPLORED and gained < _NOTHING_NEW_AREA:
                # The earlier map was finished, so it is run again for a door that has opened, and that may be anywhere.
                self._looks_afresh = True
                outcome = self._visit_frontiers(minds_battery)
            self._tell("going back")
            return outcome if self._go_home() else Outcome.STUCK
        except _LostError:
            return Outcome.LOST

    def plan_once(self) -> None:
        """Run each of the planner's kernels, without moving."""
        loop = self._loop
        costmap = Costmap(self._map(), loop.spec, loop.pose.point, (), self._marks)
        FrontierSearch().nearest(self._map(), costmap)
        PurePursuit(loop.spec, costmap.path_to(loop.pose.point), stop_at_end=True).steer(loop.pose, 1.0)

    def _visit_frontiers(self, minds_battery: bool) -> Outcome:
        loop, search, tries = self._loop, FrontierSearch(), Counter[tuple[int, ...]]()
        while True:
            costmap = self._costmap()
            frontier = search.nearest(self._map(), costmap)
            if frontier is None:
                return Outcome.EXPLORED
            if minds_battery and not self._has_charge_for(costmap, frontier):
                return Outcome.BATTERY
            self._tell(f"exploring, with {costmap.free.sum() * RESOLUTION**2:.0f} m² mapped")
            if self._drive(costmap, frontier.viewpoint, _AT_VIEWPOINT, frontier):
                loop.wait(_LOOK_SECONDS)
                search.looked_at(frontier)
            else:
                # By the square metre, so that a frontier that flickers or cannot be got to does not hold it for ever.
                tries[square := tuple(map(round, frontier.viewpoint))] += 1
                if tries[square] >= _MOST_TRIES:
                    search.give_up(frontier)

    def _has_charge_for(self, costmap: Costmap, frontier: Frontier) -> bool:
        """To drive there, back again, and home."""
        spec, home = self._loop.spec, costmap.nearest_stop(self._end.point, 1.0) or self._loop.pose.point
        metres = 2 * costmap.metres[costmap.grid.index(*frontier.viewpoint)]
        metres += np.nan_to_num(costmap.metres[costmap.grid.index(*home)], posinf=0.0)
        seconds = _WAY_HOME_FACTOR * metres / spec.top_speed + _SPARE_SECONDS
        return bool(self._loop.gauge.reserve.sure * 60 * spec.battery_minutes > seconds)

    @property
    def _end(self) -> Pose:
        return self._home.ahead(-STAGING_METRES * self._docked)

    def _go_home(self) -> bool:
        if not self._docked:
            return self._park(self._home)
        for aside in AIMS_ASIDE:
            self._undock()
            if not self._park(self._end.ahead(0, aside)):
                return False
            if approach(self._loop, self._home.ahead(0, aside)):
                return True
        return False

    def _park(self, pose: Pose) -> bool:
        loop = self._loop
        for _ in range(_MOST_TRIES_HOME):
            costmap = self._costmap()
            if (point := costmap.nearest_stop(pose.point, _NEAR_START)) is None:
                # Whatever stopped it may have been someone's feet.
                self._marks = np.empty((0, 2))
                loop.wait(_WAIT_FOR_A_WAY_SECONDS)
            elif self._drive(costmap, point, _AT_START):
                deadline = loop.time + 15
                while abs(error := wrap(pose.heading - loop.pose.heading)) > 0.03 and loop.time < deadline:
                    loop.tick(0.0, 2 * error)
                loop.halt()
                return True
        return False

    def _undock(self) -> None:
        if self._docked and math.dist(self._loop.pose.point, self._home.point) < _UNDOCK_METRES / 2:
            self._loop.reverse(_UNDOCK_METRES, self._clear_of_zones)

    def _map(self) -> Occupancy:
        return self._loop.slam.occupancy(with_prior=not self._looks_afresh)

    def _costmap(self) -> Costmap:
        loop = self._loop
        loop.halt()
        deadline = loop.time + _LOST_SECONDS
        while loop.lost:
            if loop.time > deadline:
                raise _LostError
            loop.tick(0.0, 0.0)
        return Costmap(self._map(), loop.spec, loop.pose.point, self._keep_out, self._marks)

    def _drive(self, costmap: Costmap, end: Point, within: float, frontier: Frontier | None = None) -> bool:
        """Whether it got there. It breaks off if the way is blocked, or if the frontier has gone."""
        loop, ticks = self._loop, 0
        controller = PurePursuit(loop.spec, costmap.path_to(end), stop_at_end=True)
        progress = ProgressChecker(loop.spec, loop.time, loop.pose)
        while not controller.at_end(loop.pose, within):
            speed, turn_rate = controller.steer(loop.pose, costmap.clearance_at(*loop.pose.point))
            may_go_on = self._clear_of_zones(*loop.pose.ahead(loop.safety.horizon * speed / loop.spec.top_speed).point)
            loop.tick(speed * may_go_on, turn_rate)
            ticks += 1
            if loop.reading.bumper or progress.stalled(loop.time, loop.pose):
                self._back_off()
                return False
            if loop.lost:
                return False
            if ticks % _TICKS_BETWEEN_CHECKS == 0:
                if frontier and not frontier.remains(self._map()):
                    return False
                if self._crowded(controller.path[controller.passed + 2 :][:_POINTS_CHECKED], costmap):
                    return False
        loop.halt()
        return True

    def _crowded(self, path: Floats, costmap: Costmap) -> bool:
        """Whether the map now has something in the robot's way that it did not have when the path was planned."""
        if not len(path):
            return False
        occupancy, radius = self._map(), self._loop.spec.radius
        grid = grid_of(occupancy)
        window = grid.window((*path.min(axis=0), *path.max(axis=0)), margin=radius + RESOLUTION)
        solid = grid.points(window, occupancy.occupied[window])
        gaps = np.hypot(*(path[:, None] - solid).transpose(2, 0, 1)).min(axis=1, initial=np.inf)
        return bool(
            (gaps < np.minimum(radius + RESOLUTION / 2, costmap.clearance[costmap.grid.indices(path)] - 0.01)).any()
        )

    def _back_off(self) -> None:
        """Mark what is close ahead. A thin leg is too easily outvoted on the map, and a lidar misses what is low."""
        loop, radius = self._loop, self._loop.spec.radius
        loop.halt()
        echoes = loop.echoes()
        close = echoes[(echoes[:, 0] > 0) & (np.hypot(*echoes.T) < radius + 0.2)].tolist()
        marks = [loop.pose.ahead(*each).point for each in close or [(radius + RESOLUTION, 0.0)]]
        self._marks = np.vstack([self._marks, marks])
        loop.reverse(_BACK_OFF_METRES, self._clear_of_zones)

    def _clear_of_zones(self, x: float, y: float) -> bool:
        """Or at least no nearer to them than the robot is now."""
        if not self._keep_out:
            return True
        there, here = shapely.distance(shapely.points([(x, y), self._loop.pose.point]), self._zones)
        return bool(there >= min(here, self._loop.spec.radius + KEEP_OUT_BERTH / 2))
