"""Compiling all that exploring needs, before a real robot is waiting for it."""

from robot_ql.mapping.exploration.explorer import Explorer
from robot_ql.mapping.exploration.mapping_loop import MappingLoop
from robot_ql.mapping.slam import Slam
from robot_ql.robot.dummy import DummyRobot
from robot_ql.robot.spec import RobotSpec

_TICKS = 12


def warm_up(spec: RobotSpec) -> None:
    Slam.warm_up()
    robot, slam = DummyRobot(spec), Slam(spec)
    slam.update(reading := robot.step(0.0, 0.0))
    loop = MappingLoop(robot, spec, slam, reading)
    for _ in range(_TICKS):
        loop.tick(0.0, 0.0)
    loop.echoes()
    Explorer(loop, loop.pose, docked=False).plan_once()
