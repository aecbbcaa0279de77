"""Following a pose by matching each scan to the plan, with the wheels as no more than a guess.

Each Gaussian of the belief is an extended Kalman filter whose measurement is the pose at which the scan fits. The
wheels count for as much as they have lately deserved, and where the scan plainly contradicts them they are overruled.
Along a direction of which the scan says nothing, as in a bare corridor, only they are left, and the spread grows.
"""

import hashlib
import math
from pathlib import Path

import numpy as np

from robot_ql.arrays import Floats, Ints
from robot_ql.compiled import Function, inlined, kernel
from robot_ql.floorplan.plan import Plan
from robot_ql.localization.belief import Belief
from robot_ql.localization.odometry import Odometer, lidar_mount, place_beams
from robot_ql.localization.particle_filter import HEADING, X, Y, predict
from robot_ql.localization.scan_matcher import NO_SURFEL, _align
from robot_ql.localization.surfaces import DEPTH_STEP, surfaces_of
from robot_ql.robot.interface import Reading

Triple = tuple[float, float, float]
# A field's cells, surfels, origin and resolution.
Field = tuple[Ints, Floats, tuple[float, float], float]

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

_MOST_POINTS, _FEWEST_POINTS, _POINTS_FOR_ALL, _LEAST_SPACING, _WIDEST_GAP = 100, 24, 3000, 0.06, 0.3
_SIGMA, _CAPTURE, _WIDE_CAPTURE, _ITERATIONS = 0.05, 0.2, 0.3, 12
# A match is held to its guess only this firmly, so that it measures the pose and does not repeat the wheels.
_LOOSE_PRIOR = np.diag(np.array([0.1, 0.1, 0.2]) ** -2)
_LEAST_FIT, _CONVINCING_FIT, _FIT_DROP, _WORTH_SWITCHING = 0.2, 0.45, 0.08, 0.06
_MOST_RETRIED, _WIDE_SIGMA = 30, 0.1
_TURNS_TRIED = (0.2, -0.2, 0.45, -0.45, 0.8, -0.8, 1.2, -1.2)
# A point tells of a direction only if it is near its surfel, and that surfel faces within 60° of the direction.
_NEAR_SURFEL, _FACING, _STRAY_POINTS, _FIRM_POINTS = 0.15, 0.5, 0.5, 4.0
# The errors of a plan do not average out over a scan's points, nor over scans.
_LEAST_METRES, _LEAST_RADIANS = 0.01, 0.004
_GATE, _WILDEST_SHIFT, _WILDEST_TURN, _SIDEWAYS_SHARE = 3.5, 0.2, 0.15, 0.1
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


def _linked(function: Function) -> Function:
    """A kernel that calls other files' kernels. Numba's cache watches one file, so the others go into its name."""
    names = ("odometry", "particle_filter", "scan_matcher", "surfaces")
    sources = b"".join(Path(__file__).with_stem(name).read_bytes() for name in names)
    function.__qualname__ += "_" + hashlib.sha256(sources).hexdigest()[:12]
    return kernel(function)


@_linked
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
    beams = place_beams(_thinned(scan, most), mount, (0.0, 0.0, 0.0), now, forward / seconds, turn / seconds, True)
    points = _end_points(beams)
    if len(points) < _FIRM_POINTS:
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
            lessons = _fuse(field, points, mean, covariance, pose, information, share > _CONVINCING_FIT)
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


@kernel
def _thinned(scan: Floats, most: int) -> Floats:
    """At most so many returns, evenly spaced along the surfaces, so that a leg nearby does not outvote a far wall."""
    steps, last = np.zeros(len(scan)), -1
    for row in range(len(scan)):
        if math.isfinite(scan[row, 1]):
            apart = abs(scan[row, 1] - scan[last, 1]) + scan[row, 1] * abs(scan[row, 0] - scan[last, 0])
            steps[row], last = _WIDEST_GAP if last < 0 else min(apart, _WIDEST_GAP), row
    spacing = max(steps.sum() / most, _LEAST_SPACING)
    kept, count, travelled = np.empty((most, 3)), 0, 0.0
    for row in range(len(scan)):
        travelled += steps[row]
        if steps[row] > 0 and travelled >= spacing and count < most:
            kept[count, 0], kept[count, 1], kept[count, 2] = scan[row, 0], scan[row, 1], scan[row, 2]
            count, travelled = count + 1, min(travelled - spacing, spacing / 2)
    return kept[:count]


@kernel
def _end_points(beams: Floats) -> Floats:
    points = np.empty((len(beams), 2))
    for row in range(len(beams)):
        points[row, 0] = beams[row, 0] + beams[row, 3] * math.cos(beams[row, 2])
        points[row, 1] = beams[row, 1] + beams[row, 3] * math.sin(beams[row, 2])
    return points


@_linked
def _match(field: Field, points: Floats, guess: Triple, capture: float, information: Floats) -> tuple[Triple, float]:
    """The pose near a guess at which the points fit, and the share of them that do."""
    x, y, heading, share, _ = _align(
        *field, True, points, guess, _LOOSE_PRIOR, guess, _SIGMA, capture, _ITERATIONS, information
    )
    return (x, y, heading), share


@_linked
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


@_linked
def _fuse(
    field: Field, points: Floats, mean: Floats, covariance: Floats, pose: Triple, information: Floats, convincing: bool
) -> Triple:
    """Correct a Gaussian by a match, as three independent measurements: across, along, and of the heading.

    Returns how much deeper the points lie than the surfaces, and by how much the squared errors of the wheels' step
    and turn exceeded what was expected.
    """
    turning = information[2, 2] + 1e-9
    by_x, by_y = information[0, 2] / turning, information[1, 2] / turning
    xx, yy = information[0, 0] - by_x * information[0, 2], information[1, 1] - by_y * information[1, 2]
    xy = information[0, 1] - by_x * information[1, 2]
    middle, half, slant = (xx + yy) / 2, math.hypot((xx - yy) / 2, xy), math.atan2(2 * xy, xx - yy) / 2
    cos, sin = math.cos(slant), math.sin(slant)
    # A rough wall seems to tell a little of the way along it, which would add up to false certainty.
    facing, deeper = _support(field, points, pose, -sin, cos)
    weakest = min(middle - half, (facing - _STRAY_POINTS) / _SIGMA**2)

    ahead_x, ahead_y = math.cos(mean[HEADING]), math.sin(mean[HEADING])
    shift_excess = turn_excess = 0.0
    for axis, (row, strength) in enumerate(
        (((by_x, by_y, 1.0), turning), ((cos, sin, 0.0), middle + half), ((-sin, cos, 0.0), weakest))
    ):
        if strength > 1e-6:
            firm = convincing and strength > _FIRM_POINTS / _SIGMA**2
            least, wildest = (_LEAST_RADIANS, _WILDEST_TURN) if axis == 0 else (_LEAST_METRES, _WILDEST_SHIFT)
            error, expected = _measure(mean, covariance, pose, row, 1 / strength, least, firm)
            excess = min(error**2, wildest**2) - min(expected, wildest**2) if firm else 0.0
            if axis == 0:
                turn_excess = excess
            else:
                shift_excess += excess * (row[0] * ahead_x + row[1] * ahead_y) ** 2
    return deeper, shift_excess, turn_excess


@inlined
def _measure(
    mean: Floats, covariance: Floats, pose: Triple, row: Triple, variance: float, least: float, firm: bool
) -> tuple[float, float]:
    """Kalman's update for one combination of x, y and heading. Returns its error, and the square that was expected."""
    turn = (pose[2] - mean[HEADING] + math.pi) % math.tau - math.pi
    error = row[0] * (pose[0] - mean[X]) + row[1] * (pose[1] - mean[Y]) + row[2] * turn
    variance += least**2
    prior = 0.0
    for i in range(3):
        for j in range(3):
            prior += row[i] * covariance[i, j] * row[j]
    expected = prior + variance
    surprising = error**2 > _GATE**2 * expected
    # Against a firm match it is the wheels that are wrong. Against a few points it is more likely those.
    widened = max(error**2 if surprising else 0.0, least**2 / 2 - prior) if firm else 0.0
    if surprising and not firm:
        variance = error**2
    free = (0.0, 0.0, 1.0) if row[2] else row
    for i in range(3):
        for j in range(3):
            covariance[i, j] += widened * free[i] * free[j]
    shared, total = np.empty(6), prior + widened + variance
    for i in range(6):
        shared[i] = covariance[i, X] * row[0] + covariance[i, Y] * row[1] + covariance[i, HEADING] * row[2]
    for i in range(6):
        mean[i] += shared[i] * error / total
        for j in range(6):
            covariance[i, j] -= shared[i] * shared[j] / total
    return error, expected


@_linked
def _support(field: Field, points: Floats, pose: Triple, along_x: float, along_y: float) -> tuple[float, float]:
    """How many points' worth lie on surfaces that face along a direction, and how deep in them points lie."""
    nearest, surfels, origin, resolution = field
    cos, sin = math.cos(pose[2]), math.sin(pose[2])
    facing = depth = weights = 0.0
    for point in range(len(points)):
        arm_x, arm_y = cos * points[point, 0] - sin * points[point, 1], sin * points[point, 0] + cos * points[point, 1]
        across, up = (pose[0] + arm_x - origin[0]) / resolution, (pose[1] + arm_y - origin[1]) / resolution
        if not (0 <= across < nearest.shape[1] and 0 <= up < nearest.shape[0]):
            continue
        number = nearest[int(up), int(across)]
        if number == NO_SURFEL:
            continue
        normal_x, normal_y = surfels[number, 2], surfels[number, 3]
        off_x, off_y = pose[0] + arm_x - surfels[number, 0], pose[1] + arm_y - surfels[number, 1]
        if off_x**2 + off_y**2 < _NEAR_SURFEL**2 and normal_x * arm_x + normal_y * arm_y < 0:
            gap, towards = normal_x * off_x + normal_y * off_y, normal_x * along_x + normal_y * along_y
            weight = 1 / (1 + (gap / (2 * _SIGMA)) ** 2) ** 2
            depth, weights = depth - weight * gap, weights + weight
            facing += weight * towards**2 * (abs(towards) > _FACING)
    return facing, depth / max(weights, 1.0)
