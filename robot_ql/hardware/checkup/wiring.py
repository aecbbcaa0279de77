"""From what each motor output did, to what is wrong with the wheels' wiring."""

import math
import re
from typing import NamedTuple

from robot_ql.hardware.checkup.sonar_pivot import LEFT, RIGHT, Pivot
from robot_ql.robot.spec import RobotSpec

SIDES = ("left", "right")
_COUNTING_RADIANS = 1.0
_GEARING_TOLERANCE = 1.25
# How a robot that is wired right looks to a lidar that faces the other way.
_BACK_TO_FRONT = {"motors-swapped", "encoders-swapped"} | {
    f"{side}-{part}-reversed" for side in SIDES for part in ("motor", "encoder")
}
_REFLASH = "and flash again"


class Finding(NamedTuple):
    """One line of `check`'s report."""

    code: str
    """Names the part if it is in order, and otherwise the fault, such as `left-motor-reversed`."""
    ok: bool
    message: str


class Response(NamedTuple):
    """What one motor output did. Directions are those of a command to go forwards."""

    radians: tuple[float, float]
    """By the board's left and right encoder inputs."""
    seconds: float
    moved: bool
    """The sensors or a person saw movement."""
    pivot: Pivot | None

    @property
    def encoder(self) -> int | None:
        busier = LEFT if abs(self.radians[LEFT]) >= abs(self.radians[RIGHT]) else RIGHT
        return busier if abs(self.radians[busier]) > _COUNTING_RADIANS else None


def diagnose(responses: tuple[Response, Response], robot: RobotSpec) -> list[Finding]:
    """Left and right name the robot's own wheels, wherever their wires go."""
    dead = [not response.moved and response.encoder is None for response in responses]
    if all(dead) and (robot.lidar or robot.sonars.angles_deg):
        advice = "Switch the motor battery on. Check the driver's supply, its ground wire, and MOTOR_DRIVER."
        return [Finding(f"{side}-motor-dead", False, f"The {side} wheel did not turn. {advice}") for side in SIDES]
    if not robot.lidar and not robot.sonars.angles_deg and not any(each.pivot for each in responses):
        return [_by_encoders_alone(output, response) for output, response in enumerate(responses)]
    pivots = {output: response.pivot for output, response in enumerate(responses) if response.pivot}
    if len(pivots) == 2 and pivots[LEFT].wheel == pivots[RIGHT].wheel:
        pivots = {}
    swapped = any(pivot.wheel != output for output, pivot in pivots.items())
    found = []
    if swapped:
        remedy = "Swap the two motors' plugs at the driver, or the LEFT_ and RIGHT_ motor pins in config.h."
        found.append(Finding("motors-swapped", False, f"The left and right motors are swapped. {remedy}"))
    for output, response in enumerate(responses):
        if dead[output]:
            side = SIDES[output ^ swapped]
            advice = f"Check its motor's wires, and those on {SIDES[output].upper()}_PWM_PIN and _DIR_PIN."
            found.append(Finding(f"{side}-motor-dead", False, f"The {side} wheel did not turn. {advice}"))
        elif output in pivots:
            found += _judge_wheel(response, pivots[output], robot)
        else:
            found.append(_unconfirmed(output, response))
    if robot.lidar and not robot.sonars.angles_deg and {each.code for each in found} >= _BACK_TO_FRONT:
        advice = "Add 180 to the lidar's heading_deg in the robot file, or let `calibrate` measure it."
        return [Finding("lidar-reversed", False, f"The wheels' forwards is the lidar's backwards. {advice}")]
    in_order = Finding("wheels", True, "Both motors and both encoders turn and count the right way.")
    return list({finding.code: finding for finding in found}.values()) or [in_order]


def in_general_terms(finding: Finding) -> Finding:
    """Without the remedies that need this project's own firmware."""
    message = re.sub(r", (or|and) [^.,]*(config\.h[^.]*|[A-Z]+_[A-Z]+[^.]*)\.", ".", finding.message)
    return finding._replace(message=re.sub(r"on [A-Z]+_DIR_PIN", "that sets its direction", message))


def _judge_wheel(response: Response, pivot: Pivot, robot: RobotSpec) -> list[Finding]:
    side, encoder, found = SIDES[pivot.wheel], response.encoder, []

    def fault(code: str, message: str) -> None:
        found.append(Finding(code, False, message))

    def reversed_(part: str, wires: str) -> None:
        flip = f"flip {side.upper()}_{part.upper()}_REVERSED in config.h {_REFLASH}"
        fault(f"{side}-{part}-reversed", f"The {side} {part} is reversed. Swap its {wires} wires, or {flip}.")

    if not pivot.forwards:
        reversed_("motor", "two")
    if encoder is None:
        advice = "Check its 5 V, its ground and both signal wires."
        fault(f"{side}-encoder-dead", f"The {side} encoder did not count while its wheel turned. {advice}")
        return found
    if encoder != pivot.wheel:
        remedy = "Swap their plugs, or the LEFT_ and RIGHT_ encoder pins in config.h."
        fault("encoders-swapped", f"The left and right encoders are swapped. {remedy}")
    if (response.radians[encoder] > 0) != pivot.forwards:
        reversed_("encoder", "A and B")
    counted = abs(response.radians[encoder]) / response.seconds
    ratio = counted * robot.wheel_radius / robot.track / pivot.turn_rate
    if abs(math.log(ratio)) > math.log(_GEARING_TOLERANCE):
        fault(
            "counts-per-turn",
            f"The encoders count {ratio:.1f} times what the robot file leads one to expect. If wheel_radius and "
            f"track are right, counts_per_turn is about {float(f'{ratio * robot.counts_per_turn:.2g}'):g}. "
            "Give your robot file with `robot=`.",
        )
    return found


def _by_encoders_alone(output: int, response: Response) -> Finding:
    side, encoder = SIDES[output], response.encoder
    if encoder is None:
        problem = "no encoder counted. If its wheel turned, check the encoder; if not, the motor and its battery"
        code = "dead"
    elif encoder != output:
        code, problem = ("swapped", "the other side's encoder counted. Swap the motors' plugs, or the encoders'")
    elif response.radians[encoder] < 0:
        code, problem = "reversed", "its encoder counted backwards. Reverse the motor, or the encoder"
    else:
        unseen = f"No sensor can confirm that it is the {side} wheel, going forwards, but you can (`witness=`)."
        return Finding(f"{side}-wheel", True, f"The {side} motor turns its encoder the right way. {unseen}")
    advice = "Say what you see (`witness=`), or give `lidar=`, to find out which."
    return Finding(f"{side}-{code}", False, f"With the {side} motor on, {problem}. {advice}")


def _unconfirmed(output: int, response: Response) -> Finding:
    encoder = response.encoder
    if encoder is None:
        known = "No encoder counted."
    elif encoder != output:
        known = "The other side's encoder counted, so the motors or the encoders are swapped."
    elif response.radians[encoder] < 0:
        known = "Its encoder counted backwards, so the motor or the encoder is reversed."
    else:
        known = "Its encoder counted as it should."
    return Finding(
        f"{SIDES[output]}-unconfirmed",
        False,
        f"The sensors could not tell which wheel the {SIDES[output]} output turns. {known} Put the robot on the "
        "floor 1 m from a corner, or say what you see (`witness=`).",
    )
