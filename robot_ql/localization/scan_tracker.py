"""Following a pose by matching each scan to the plan, with the wheels as no more than a guess.

Each Gaussian of the belief is an extended Kalman filter whose measurement is the pose at which the scan fits. The
wheels count for as much as they have lately deserved, and where the scan plainly contradicts them they are overruled.
Along a direction of which the scan says nothing, as in a bare corridor, only they are left, and the spread grows.
"""

import math

import numpy as np

from robot_ql.arrays import Floats, Ints
from robot_ql.compiled import kernel
from robot_ql.floorplan.plan import Plan
from robot_ql.localization.belief import Belief
from robot_ql.localization.linking import linked
from robot_ql.localization.odometry import Odometer, lidar_mount, place_beams
from robot_ql.localization.particle_filter import HEADING, X, Y, predict
from robot_ql.localization.scan_fusion import SIGMA, Field, Triple, fuse
from robot_ql.localization.scan_matcher import align_kernel
from robot_ql.localization.scan_points import end_points, thinned
from robot_ql.localization.surfaces import DEPTH_STEP, surfaces_of
from robot_ql.robot.interface import Reading

# What the tracker remembers from one scan to the next.
(
    _DEPTH,  # metres behind the edge of a map's floor at which its walls are found
    _USUAL_FIT,  # the share of points that lie on a surface
    _SHIFT_NOISE,  # the variances by which a step of the wheels is wrong, beyond what the filter allows for
    _TURN_NOISE,
    _FORWARD,  # the last step, as it really was
    _TURN,
    _ROLLED,  # decaying sums of how far the wheels went, and of how much of that the scans took back
    _TAKEN_BACK,
) = range(8)
_FIRST_DEPTH, _DEPTH_RATE, _FIT_RATE, _NOISE_RATE, _SLIP_MEMORY = 0.02, 0.1, 0.1, 0.04, 0.7

_MOST_POINTS, _FEWEST_POINTS, _POINTS_FOR_ALL = 100, 24, 3000
_CAPTURE, _WIDE_CAPTURE, _ITERATIONS = 0.2, 0.3, 12
# A match is held to its guess only this firmly, so that it measures the pose and does not repeat the wheels.
_LOOSE_PRIOR = np.diag(np.array([0.1, 0.1, 0.2]) ** -2)
_LEAST_FIT, _CONVINCING_FIT, _FIT_DROP, _WORTH_SWITCHING = 0.2, 0.45, 0.08, 0.06
_MOST_RETRIED, _WIDE_SIGMA, _LEAST_POINTS = 30, 0.1, 4
_TURNS_TRIED = (0.2, -0.2, 0.45, -0.45, 0.8, -0.8, 1.2, -1.2)
_SIDEWAYS_SHARE = 0.1
_SLIP_METRES, _SLIP_SHARE = 0.025, 0.5
_SHORTEST_SECONDS, _MOVED_UNREPORTED = 0.05, 0.02


class ScanTracker:
    """Moves every Gaussian of a belief by one reading, in one compiled call."""

    def __init__(self, plan: Plan) -> None:
        assert plan.robot.lidar
        field, by_depth = surfaces_of(plan)
        self._fixed = field.nearest, by_depth, field.origin, field.resolution, lidar_mount(plan.robot.lidar)
        self._track, self._memory = plan.robot.track, np.zeros(_TAKEN_BACK + 1)
        self._memory[_DEPTH] = min(_FIRST_DEPTH, (len(by_depth) - 1) * DEPTH_STEP)
        self.forget()

    def forget(self) -> None:
        """Start on a new pose. What is known of the map and of the wheels still holds."""
        self._memory[_USUAL_FIT], self._memory[_FORWARD:] = 1.0, 0.0

    def step(
        self, belief: Belief, leader: int, odometer: Odometer, reading: Reading, skid: float, correct: bool
    ) -> tuple[float, float, bool]:
        """Returns the x and y by which the scan moved the leading hypothesis, and whether its wheels are slipping."""
        return _step(
            *self._fixed,
            self._memory,
            belief.means,
            belief.covariances,
            belief.log_weights,
            belief.hypotheses,
            leader,
            (*odometer.rolled, odometer.sideways),
            self._track,
            skid,
            reading.scan if correct else reading.scan[:0],
            reading.time,
            max(odometer.seconds, _SHORTEST_SECONDS),
        )


@linked
def _step(
    nearest: Ints,
    by_depth: Floats,
    origin: tuple[float, float],
    resolution: float,
    mount: Floats,
    memory: Floats,
    means: Floats,
    covariances: Floats,
    log_weights: Floats,
    hypotheses: Ints,
    leader: int,
    wheels: Triple,
    track: float,
    skid: float,
    scan: Floats,
    now: float,
    seconds: float,
) -> tuple[float, float, bool]:
    left, right, sideways = wheels
    forward, turn = (left + right) / 2, (right - left) / track
    # Odometry may stall, or be missing, while the robot moves on.
    moving = left != 0 or right != 0 or max(abs(memory[_FORWARD]), abs(memory[_TURN])) > _MOVED_UNREPORTED
    if moving:
        predict(means, covariances, left, right, track, skid)
        _distrust(means, covariances, sideways, memory[_SHIFT_NOISE], memory[_TURN_NOISE])
    most = min(max(_POINTS_FOR_ALL // len(means), _FEWEST_POINTS), _MOST_POINTS)
    beams = place_beams(thinned(scan, most), mount, (0.0, 0.0, 0.0), now, forward / seconds, turn / seconds, True)
    points = end_points(beams)
    if len(points) < _LEAST_POINTS:
        memory[_FORWARD], memory[_TURN] = forward, turn
        return 0.0, 0.0, False

    lead = 0
    for number in range(len(means)):
        if hypotheses[number] == leader and (hypotheses[lead] != leader or log_weights[number] > log_weights[lead]):
            lead = number
    layer = round(memory[_DEPTH] / DEPTH_STEP)
    field, information = (nearest, by_depth[layer], origin, resolution), np.empty((3, 3))
    x, y, heading = means[lead, X], means[lead, Y], means[lead, HEADING]
    fit = deeper = shift_excess = turn_excess = 0.0
    for number in range(len(means)):
        mean, covariance = means[number], covariances[number]
        may_retry = number == lead or len(means) <= _MOST_RETRIED
        pose, share = _best_match(field, points, mean, covariance, forward, turn, memory, may_retry, information)
        if share > _LEAST_FIT:
            lessons = fuse(field, points, mean, covariance, pose, information, share > _CONVINCING_FIT)
            if number == lead:
                deeper, shift_excess, turn_excess = lessons
        if number == lead:
            fit = share

    shift_x, shift_y = means[lead, X] - x, means[lead, Y] - y
    onward = shift_x * math.cos(heading) + shift_y * math.sin(heading)
    memory[_USUAL_FIT] += _FIT_RATE * (fit - memory[_USUAL_FIT])
    memory[_FORWARD], memory[_TURN] = forward + onward, turn + means[lead, HEADING] - heading
    memory[_ROLLED] = _SLIP_MEMORY * memory[_ROLLED] + abs(forward)
    memory[_TAKEN_BACK] = _SLIP_MEMORY * memory[_TAKEN_BACK] - onward * np.sign(forward)
    if fit > _CONVINCING_FIT:
        depth = memory[_DEPTH] + _DEPTH_RATE * (layer * DEPTH_STEP + deeper - memory[_DEPTH])
        memory[_DEPTH] = min(max(depth, 0.0), (len(by_depth) - 1) * DEPTH_STEP)
        if moving:
            memory[_SHIFT_NOISE] = max(memory[_SHIFT_NOISE] + _NOISE_RATE * shift_excess, 0.0)
            memory[_TURN_NOISE] = max(memory[_TURN_NOISE] + _NOISE_RATE * turn_excess, 0.0)
    return shift_x, shift_y, bool(memory[_TAKEN_BACK] > max(_SLIP_METRES, _SLIP_SHARE * memory[_ROLLED]))


@kernel
def _distrust(means: Floats, covariances: Floats, sideways: float, shift_noise: float, turn_noise: float) -> None:
    """Add what two rolling wheels do not explain: a step to the side, and the noise that the scans have shown."""
    for number in range(len(means)):
        cos, sin = math.cos(means[number, HEADING]), math.sin(means[number, HEADING])
        means[number, X] -= sideways * sin
        means[number, Y] += sideways * cos
        across = _SIDEWAYS_SHARE * shift_noise
        covariances[number, X, X] += shift_noise * cos * cos + across * sin * sin
        covariances[number, Y, Y] += shift_noise * sin * sin + across * cos * cos
        covariances[number, X, Y] += (shift_noise - across) * cos * sin
        covariances[number, Y, X] = covariances[number, X, Y]
        covariances[number, HEADING, HEADING] += turn_noise


@linked
def _match(field: Field, points: Floats, guess: Triple, capture: float, information: Floats) -> tuple[Triple, float]:
    """The pose near a guess at which the points fit, and the share of them that do."""
    x, y, heading, share, _ = align_kernel(
        *field, True, points, guess, _LOOSE_PRIOR, guess, SIGMA, capture, _ITERATIONS, information
    )
    return (x, y, heading), share


@linked
def _best_match(
    field: Field,
    points: Floats,
    mean: Floats,
    covariance: Floats,
    forward: float,
    turn: float,
    memory: Floats,
    may_retry: bool,
    information: Floats,
) -> tuple[Triple, float]:
    """The match from where the wheels say; or, if that fits worse than usual, one from elsewhere that is far better."""
    x, y, heading = mean[X], mean[Y], mean[HEADING]
    best, share = _match(field, points, (x, y, heading), _CAPTURE, information)
    enough = memory[_USUAL_FIT] - _FIT_DROP
    if not may_retry or share > max(enough, _CONVINCING_FIT):
        return best, share
    # Each guess is metres forward, metres to the left and a turn, from where the wheels say. The robot may have
    # gone on as it did, stayed where it was, reversed, or turned by some other angle.
    steady = memory[_FORWARD] - forward, 0.0, memory[_TURN] - turn
    guesses = [(0.0, 0.0, 0.0), steady, (-forward, 0.0, -turn), (-2 * forward, 0.0, 0.0)]
    for each in _TURNS_TRIED:
        guesses.append((0.0, 0.0, each))
        if abs(steady[0]) > _CAPTURE:
            guesses.append((steady[0], 0.0, each))
    sigma = math.sqrt(max(covariance[X, X], covariance[Y, Y]))
    if sigma > _WIDE_SIGMA:
        for each in (1.5 * sigma, -1.5 * sigma):
            guesses.append((each, 0.0, 0.0))
            guesses.append((0.0, each, 0.0))
    cos, sin, other = math.cos(heading), math.sin(heading), np.empty((3, 3))
    to_beat = max(share + _WORTH_SWITCHING, _CONVINCING_FIT)
    for ahead, aside, further in guesses:
        guess = x + ahead * cos - aside * sin, y + ahead * sin + aside * cos, heading + further
        pose, found = _match(field, points, guess, _WIDE_CAPTURE, other)
        # The further from the wheels, the more a match must explain.
        if found > to_beat and found > share + _WORTH_SWITCHING * (1 + 2 * abs(further)):
            best, to_beat = pose, found
            for row in range(3):
                for column in range(3):
                    information[row, column] = other[row, column]
            if found > enough:
                break
    return best, to_beat if to_beat > max(share + _WORTH_SWITCHING, _CONVINCING_FIT) else share
