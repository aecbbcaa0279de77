"""The firmware's size, and its stopping and speed control on the cart that its tests use. It needs the `dev` extra."""

import argparse
import itertools
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
from common import add_scale, say, some

from firmware_bridge import protocol
from firmware_bridge.emulator import Miswiring

Rig = runpy.run_path(Path(__file__).parents[1] / "tests" / "firmware_bridge" / "conftest.py")["Rig"]
RADIUS, VOLTS = 0.035, (6.4, 8.4)
TOP = 0.3 / RADIUS


def power_cut():
    rig = Rig("native", step_seconds=0.001)
    rig.drive(TOP, TOP, 1)
    rig.send(protocol.MessageType.DRIVE, protocol.motion_payload(TOP, TOP))
    began = rig.robot.seconds
    while any(rig.robot.duties) and rig.robot.seconds < began + 2:
        rig.wait(0.001)
    return rig.robot.seconds - began


def peak_speed(share, volts):
    rig = Rig("native")
    rig.cart.battery, rig.cart.speed_cap = volts, share * TOP
    rig.drive(TOP, TOP, 3)
    rig.cart.speed_cap = np.inf
    rig.drive(TOP, TOP, 1)
    return RADIUS * np.max(rig.history)


def speed_error(speed, volts):
    rig, wheel = Rig("native"), speed / RADIUS
    rig.cart.battery = volts
    rig.drive(wheel, wheel, 1)
    return np.abs(np.array(rig.drive(wheel, wheel, 1)) / wheel - 1).max()


def travel(miswiring, command):
    rig = Rig("native", miswirings={miswiring})
    rig.drive(*command, 3)
    return RADIUS * np.abs(rig.cart.angles).max()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_scale(parser)
    scale = parser.parse_args().scale

    def worst(measure, *choices):
        return max(measure(*case) for case in some(itertools.product(*choices), scale))

    faults = [each for each in Miswiring if "motor" in each or "encoder" in each]
    commands = [(0.6, 0.6), (4, 4), (TOP, TOP), (-TOP, -TOP), (4, -4), (3, 6)]
    say(f"power cut: {1000 * power_cut():.0f} ms after the last command")
    say(f"leaving a floor of 70 % or less: {worst(peak_speed, (0.2, 0.4, 0.7), VOLTS):.2f} m/s at most")
    say(f"leaving a floor of 90 %: {worst(peak_speed, (0.9,), VOLTS):.2f} m/s at most")
    say(f"steady speed error: {worst(speed_error, (0.02, 0.05, 0.1, 0.2, 0.3), VOLTS):.1%} at most")
    say(f"travel of a miswired wheel: {100 * worst(travel, faults, commands):.0f} cm at most")
    return subprocess.run([sys.executable, "-m", "robot_ql", "firmware", "build"], check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
