"""The true state of a robot in a world: what its motors do and what its sensors would read."""

import math
from typing import Any, Self

import numpy as np
import shapely

from robot_ql.arrays import Floats
from robot_ql.floorplan.grid import RESOLUTION
from robot_ql.floorplan.world import World
from robot_ql.geometry import Point, Pose, wrap
from robot_ql.simulation.battery import SimulatedBattery
from robot_ql.simulation.body import WHEELS, Build, build_body, centre_of_mass, motor_torque, orientation
from robot_ql.simulation.client import Client
from robot_ql.simulation.conditions import floor_speeds
from robot_ql.simulation.range_sensors import RangeSensor
from robot_ql.simulation.rubbish import scatter_rubbish
from robot_ql.simulation.scene import add_doors, build_scene, clutter_of
from robot_ql.simulation.sills import Sills

STEP_SECONDS = 0.05
_SOLVER_ITERATIONS = 50
_TOUCHING, _PARKED_AFTER_SECONDS = 0.001, 2.0
_NO_POINTS = np.empty((0, 3))
_DOCK_SIDEWAYS, _DOCK_RADIANS, _DOCK_GAP = 0.05, math.radians(20), 0.012


class Simulator:
    """One robot in one PyBullet scene. A new scene is built for each trip, so a trip depends on its arguments alone."""

    def __init__(
        self,
        world: World,
        start: Pose,
        rng: np.random.Generator,
        *,
        shut_doors: frozenset[int] = frozenset(),
        mission: bool = False,
        gui: bool = False,
        step_seconds: float = STEP_SECONDS,
        build: Build | None = None,
    ) -> None:
        """On a `mission` the battery drains and there is rubbish. A `build` replaces the drawn wheel errors."""
        self.world, self.step_seconds = world, step_seconds
        self._plan, self._robot = world.plan, world.robot
        build_rng, sonar_rng, self._rubbish_rng, battery_rng, lidar_rng = rng.spawn(5)
        self.client = client = Client(gui)
        client.setGravity(0, 0, -9.81)
        client.setPhysicsEngineParameter(
            fixedTimeStep=step_seconds, numSolverIterations=_SOLVER_ITERATIONS, deterministicOverlappingPairs=1
        )
        self._scene = build_scene(client, world)
        self._door_bodies: list[int] = []
        self.shut(shut_doors)
        self.build = build or Build.draw(self._robot, build_rng)
        self.pose = self._set_down(start, build_rng)
        self.body = build_body(client, self._robot, self.build, self.pose, self._scene.floor)
        self._sonars, self._lidar = (
            RangeSensor(world, sonar_rng, lidar=False),
            RangeSensor(world, lidar_rng, lidar=True),
        )
        self._points_scanned = 0
        self._velocity = 0.0, 0.0
        self._floor_speeds, self._sills = floor_speeds(world), Sills(world)
        self._torques = [motor_torque(self._robot)] * 2
        self._com_forward = centre_of_mass(self._robot)[0]
        self._targets = (math.nan, math.nan)
        self._effort = self._standing = 0.0
        self._touching: set[int] = set()
        self._pressed = False
        self._picked_up = 0
        self.collisions = self.keep_out_entries = 0
        self._trespassing = False
        self.time = 0.0
        self.battery = SimulatedBattery(self._robot, battery_rng, drains=mission)
        self.rubbish: list[Point] = []
        if mission:
            self.scatter_rubbish()

    def advance(self, left: float, right: float) -> None:
        """One physics step, with the wheel motors aiming at these rad/s."""
        self.aim(left, right)
        self.step()
        self.account(self.step_seconds)

    def aim(self, left: float, right: float) -> None:
        robot = self._robot
        share = self._floor_speeds.item(self._plan.grid.index(self.pose.x, self.pose.y))
        limit = share * robot.top_speed / robot.wheel_radius
        # On a good floor nothing but the robot's own limits holds the wheels back.
        targets = (left, right) if share == 1 else (max(-limit, min(left, limit)), max(-limit, min(right, limit)))
        if self.battery.empty:
            targets = 0.0, 0.0
        self._effort = (abs(targets[0]) + abs(targets[1])) / (2 * limit)
        if targets != self._targets:
            self._targets = targets
            self.client.setJointMotorControlArray(
                self.body, WHEELS, self.client.VELOCITY_CONTROL, targetVelocities=targets, forces=self._torques
            )

    def step(self) -> None:
        self.time += self.step_seconds
        # Static friction holds a parked robot, which the solver's rounding would creep off its dock.
        self._standing = 0.0 if any(self._targets) else self._standing + self.step_seconds
        if self._standing > _PARKED_AFTER_SECONDS or self._sills.hold(self._targets, self.step_seconds):
            return
        self.client.stepSimulation()
        contacts = self.client.getContactPoints(self.body, linkIndexA=-1)
        if contacts or self._touching:
            self._feel([contact for contact in contacts if contact[8] < _TOUCHING])

    def account(self, seconds: float) -> None:
        """Bring the pose, the battery and the rubbish up to date after some steps."""
        (x, y, _), (_, _, z, w) = self.client.getBasePositionAndOrientation(self.body)
        before, heading = self.pose, wrap(2 * math.atan2(z, w))
        self.pose = Pose(x - self._com_forward * math.cos(heading), y - self._com_forward * math.sin(heading), heading)
        self._velocity = (
            before.offset_of(self.pose.x, self.pose.y)[0] / seconds,
            wrap(heading - before.heading) / seconds,
        )
        self._sills.visit(self.pose)
        self.battery.run(seconds, self._effort, self.charging())
        if self._plan.keep_out:
            trespassing = self._plan.keep_out_gap(self.pose.x, self.pose.y) < 2 * RESOLUTION and bool(
                shapely.dwithin(shapely.Point(self.pose.point), self._plan.keep_out, self._robot.radius).any()
            )
            self.keep_out_entries += trespassing and not self._trespassing
            self._trespassing = trespassing
        if self.rubbish:
            here, reach = self.pose.point, self._robot.pickup_radius
            left = [piece for piece in self.rubbish if math.dist(piece, here) > reach]
            self._picked_up += len(self.rubbish) - len(left)
            self.rubbish = left

    def measure(self, pings: Floats) -> None:
        """Fill in the ranges of pings (sensor, range, time) that were fired during the steps just accounted for."""
        self._sonars.measure(pings, self.pose, self.time, *self._velocity, self._solid)

    def ping(self, sensor: int) -> float:
        """Metres to the nearest echo in a sensor's cone, or inf."""
        pings = np.array([(sensor, 0.0, self.time)])
        self.measure(pings)
        return float(pings[0, 1])

    def scan(self) -> Floats:
        """The lidar's points since the last call: radians to the left of its zero, metres or inf, time.

        Each is taken from where the robot was at its own moment, so a scan on the move is smeared.
        """
        lidar = self._robot.lidar
        if not lidar:
            return _NO_POINTS
        first, self._points_scanned = self._points_scanned, int(self.time * lidar.points_per_second + 1e-6)
        points = np.empty((self._points_scanned - first, 3))
        points[:, 2] = np.arange(first + 1, self._points_scanned + 1) / lidar.points_per_second
        # Both kinds turn clockwise, and a little off their nominal rate.
        points[:, 0] = -math.tau * (points[:, 2] * (0.993 * lidar.turns_per_second) % 1)
        self._lidar.measure(points, self.pose, self.time, *self._velocity, self._solid)
        return points

    def wheel_angles(self) -> tuple[float, float]:
        left, right = self.client.getJointStates(self.body, WHEELS)
        return left[0] + self._sills.spun[0], right[0] + self._sills.spun[1]

    def bumper(self) -> bool:
        return self._pressed and self._robot.bumper

    def volts(self) -> float:
        return self.battery.volts()

    def charging(self) -> bool:
        dock = self._plan.charger
        if not dock or abs(dock.x - self.pose.x) > 0.1:
            return False
        ahead, aside = dock.offset_of(self.pose.x, self.pose.y)
        turned = abs(wrap(self.pose.heading - dock.heading))
        return abs(ahead) < _DOCK_GAP and abs(aside) <= _DOCK_SIDEWAYS and turned <= _DOCK_RADIANS

    def pickups(self) -> int:
        return self._picked_up

    def shut(self, doors: frozenset[int]) -> None:
        """Shut these doors, and open all others."""
        for body in self._door_bodies:
            self.client.removeBody(body)
        self.shut_doors = doors
        self._solid = np.array([door in doors for door in range(len(self._plan.doors))] + [True], dtype=np.int8)
        self._door_bodies = add_doors(self.client, self._scene, [self._plan.doors[door] for door in sorted(doors)])

    def scatter_rubbish(self) -> None:
        self.rubbish = scatter_rubbish(self.world, self._rubbish_rng)

    def carry(self, pose: Pose) -> None:
        """Lift the robot and set it down elsewhere, without telling it."""
        centre = pose.ahead(self._com_forward)
        height = self._robot.wheel_radius + centre_of_mass(self._robot)[2]
        self.client.resetBasePositionAndOrientation(self.body, (*centre.point, height), orientation(pose.heading))
        self.pose = pose

    def close(self) -> None:
        self.client.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _feel(self, contacts: list[tuple[Any, ...]]) -> None:
        touching = {contact[2] for contact in contacts}
        self.collisions += len(touching - self._touching - self._scene.dock)
        self._touching = touching
        self._pressed = any(self.pose.offset_of(*contact[5][:2])[0] > 0 for contact in contacts)

    def _set_down(self, start: Pose, rng: np.random.Generator) -> Pose:
        """Where the robot really stands: off by the robot file's error, and on free floor."""
        plan, faults = self._plan, self._robot.imperfections
        if start == plan.charger:
            return start
        direction, side = rng.uniform(0, math.tau), rng.choice((-1, 1))
        turn = float(side * math.radians(faults.start_offset_deg))
        doors = [plan.doors[door].outline(0.1) for door in self.shut_doors]
        solids = [plan.walls, plan.dock, *plan.obstacles, *plan.keep_out, *doors, clutter_of(self.world)]
        for extra in np.arange(0, 3, 0.05).tolist():
            for angle in np.linspace(direction, direction + math.tau, 16, endpoint=False).tolist():
                offset = faults.start_offset + extra
                pose = start.ahead(offset * math.cos(angle), offset * math.sin(angle), turn)
                clear = not shapely.dwithin(shapely.Point(pose.point), solids, self._robot.radius).any()
                if clear and plan.room_at(*pose.point) == plan.room_at(*start.point):
                    return pose
        return start
