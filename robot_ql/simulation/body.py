"""The robot's body in PyBullet: a disc on two driven wheels, with a frictionless caster behind."""

import math
from dataclasses import dataclass

import numpy as np

from robot_ql.geometry import Pose
from robot_ql.robot.spec import RobotFile, RobotSpec
from robot_ql.simulation.client import Client

WHEELS = (0, 1)
_CASTER = 2
_UPRIGHT = (0, 0, 0, 1)


@dataclass(frozen=True)
class Build:
    """How one copy of the robot really came out."""

    left_radius: float
    right_radius: float
    track: float

    @classmethod
    def draw(cls, robot: RobotFile, rng: np.random.Generator) -> "Build":
        least, most = sorted(robot.imperfections.wheel_error)
        errors = rng.uniform(least, most, 3) * rng.choice((-1, 1), 3)
        return cls(*((1 + errors) * (robot.wheel_radius, robot.wheel_radius, robot.track)).tolist())


def build_body(client: Client, robot: RobotSpec, build: Build, pose: Pose, floor: int) -> int:
    axle, radius = robot.wheel_radius, robot.radius
    caster_radius = axle / 2
    disc = {"radius": radius, "collisionFramePosition": (0, 0, axle / 2)}
    shapes = [
        client.createCollisionShape(client.GEOM_SPHERE, radius=size)
        for size in (build.left_radius, build.right_radius, caster_radius)
    ]
    body: int = client.createMultiBody(
        baseMass=0.9 * robot.mass,
        baseCollisionShapeIndex=client.createCollisionShape(client.GEOM_CYLINDER, height=2 * axle, **disc),
        baseVisualShapeIndex=_look(client, radius, axle),
        basePosition=(pose.x, pose.y, axle),
        baseOrientation=orientation(pose.heading),
        baseInertialFramePosition=centre_of_mass(robot),
        linkMasses=[0.045 * robot.mass, 0.045 * robot.mass, 0.01 * robot.mass],
        linkCollisionShapeIndices=shapes,
        linkVisualShapeIndices=[-1] * 3,
        # The wheels' centres differ in height by their radii, so that the disc stands level.
        linkPositions=[
            (0, build.track / 2, build.left_radius - axle),
            (0, -build.track / 2, build.right_radius - axle),
            (-0.75 * radius, 0, caster_radius - axle),
        ],
        linkOrientations=[_UPRIGHT] * 3,
        linkInertialFramePositions=[(0, 0, 0)] * 3,
        linkInertialFrameOrientations=[_UPRIGHT] * 3,
        linkParentIndices=[0] * 3,
        linkJointTypes=[client.JOINT_REVOLUTE, client.JOINT_REVOLUTE, client.JOINT_FIXED],
        linkJointAxis=[(0, 1, 0)] * 3,
    )
    client.changeDynamics(body, -1, linearDamping=0, angularDamping=0, lateralFriction=0.2)
    client.changeDynamics(body, _CASTER, lateralFriction=0)
    client.setCollisionFilterPair(body, floor, -1, -1, False)
    # A gearmotor's rotor, seen through its gears, has far more inertia than its wheel. Leaving it out also
    # makes the contact solver converge badly.
    inertia = 0.8 * robot.mass * axle**2
    for wheel in WHEELS:
        client.changeDynamics(body, wheel, lateralFriction=1.0, localInertiaDiagonal=[inertia] * 3)
    # Wheels and caster are spheres for the sake of rolling. They touch only the floor, since a real
    # wheel is thin and does not stand out from the disc.
    for link in (*WHEELS, _CASTER):
        client.setCollisionFilterGroupMask(body, link, 0, 0)
        client.setCollisionFilterPair(body, floor, link, -1, True)
    return body


def centre_of_mass(robot: RobotSpec) -> tuple[float, float, float]:
    """Low and behind the axle, so that the robot rests on its caster even when it brakes."""
    return -0.2 * robot.radius, 0.0, -0.3 * robot.wheel_radius


def motor_torque(robot: RobotSpec) -> float:
    return robot.mass * robot.wheel_radius * (3 + 2 * robot.acceleration)


def orientation(heading: float) -> tuple[float, float, float, float]:
    return 0.0, 0.0, math.sin(heading / 2), math.cos(heading / 2)


def _look(client: Client, radius: float, axle: float) -> int:
    if not client.gui:
        return -1
    look: int = client.createVisualShape(
        client.GEOM_CYLINDER,
        radius=radius,
        length=2 * axle,
        visualFramePosition=(0, 0, axle / 2),
        rgbaColor=(0.1, 0.4, 0.9, 1),
    )
    return look
