"""Tracking every pose that fits the readings, and knowing when none of them is to be trusted."""

import math
from typing import NamedTuple

import numpy as np

from robot_ql.arrays import Bools, Floats
from robot_ql.compiled import kernel
from robot_ql.floorplan.plan import Plan
from robot_ql.geometry import Pose
from robot_ql.localization.agreement import Agreement
from robot_ql.localization.beam_model import FLOORS_AMID_CLUTTER, WALL_TOLD_FROM_BOX_METRES, beam_model
from robot_ql.localization.belief import Belief
from robot_ql.localization.odometry import Odometer, lidar_mount, place_beams, sonar_mounts
from robot_ql.localization.particle_filter import HEADING, MISMATCH, X, Y, draw, predict, reweigh
from robot_ql.localization.scan_tracker import ScanTracker
from robot_ql.localization.slip_detector import SlipDetector
from robot_ql.localization.symmetry import turned
from robot_ql.robot.interface import Reading

# How well a robot that knows its pose knows it.
_KNOWN_SIGMAS = (0.08, 0.08, 0.1)
_CORRECT_AFTER_METRES, _CORRECT_AFTER_RADIANS, _CORRECT_AFTER_TICKS = 0.07, 0.25, 4
_LEAST_POWER, _CORRECTIONS_AT_REST = 0.25, 4
_WIDE_SPREAD, _MOST_SPREAD = 0.1, 2.5
_MOST_BEAMS, _GOLDEN_RATIO = 24, (5**0.5 - 1) / 2
_LEAD_KEPT_WITHIN, _UNLIKELY = 1.5, 7.0
_LEAST_RIVAL_SIGMAS = {HEADING: 0.015, MISMATCH: 0.0025}
_RIVAL_METRES, _RIVAL_RADIANS = 0.45, 0.4
_JUMP_METRES, _JUMP_MEMORY = 0.15, 0.8
_SKID, _SKIDS_FOR_METRES, _SLIPPED_SIGMA = 0.15, 0.3, 0.04
_SILL_SIGMA_FOR_WIDTH, _WIDEST_DOOR = 0.045, 3.0


class Outline(NamedTuple):
    """Poses that span where the robot may be, while its estimate is `estimate`."""

    estimate: Pose
    poses: Floats
    turns: Floats
    """For each pose, the angle by which a path that is planned from the estimate would really be turned."""


class Localizer:
    """The robot's pose estimate.

    The pose is that of the leading hypothesis. Others are its rivals, until the readings rule them out.
    Sonars correct it through the particle filter. A lidar does so by scan matching, and the particle filter then only
    weighs one Gaussian against another.
    """

    def __init__(self, plan: Plan, start: Pose, first: Reading) -> None:
        self._plan, robot = plan, plan.robot
        self._mounts = sonar_mounts(robot, robot.radius)
        self._lidar_mount = lidar_mount(robot.lidar) if robot.lidar else None
        self._tracker = ScanTracker(plan) if robot.lidar else None
        self._track = robot.track
        self._ranges = beam_model(plan)
        self._odometer, self._shift = Odometer(robot, first), 0
        self.agreement = Agreement(robot)
        self.wheel_speeds = (0.0, 0.0)
        """Metres a second of the left and right rims, by the encoders."""
        self.beams: Floats = np.empty((0, 4))
        """The last reading's pings on the plan: x, y, heading, range."""
        self.scan: Floats = self.beams
        """The same for its lidar points."""
        self.twins: tuple[float, ...] = ()
        """The plan's symmetries under which the robot may be at the image of its pose, for all that it can tell."""
        self.jumped = False
        """The last reading moved the pose so far that what was marked from the old one is misplaced."""
        self.place(start)

    def place(self, pose: Pose, sigmas: tuple[float, float, float] = _KNOWN_SIGMAS) -> None:
        """Take a pose as known, to within these standard deviations of x, y and heading."""
        self.adopt(Belief.of(np.array([pose]), np.diag(sigmas)[None] ** 2, np.zeros(1)))

    def adopt(self, belief: Belief) -> None:
        self.belief, self.leader = belief, int(belief.hypotheses[belief.log_weights.argmax()])
        self._summarise()
        self._watch_for_slip()
        if self._tracker:
            self._tracker.forget()
        self._room = self._plan.room_at(*self.pose.point)
        self._waiting: list[Floats] = []
        self._moved = self._turned = self._skid_metres = self._drift_x = self._drift_y = 0.0
        self._corrections_at_rest, self._weighed = 0, False
        self.agreement.clear()

    @property
    def vague(self) -> bool:
        """The sensors have long said nothing."""
        return self.spread > _MOST_SPREAD

    @property
    def lost(self) -> bool:
        return self.agreement.lost or self.vague

    @property
    def sure(self) -> bool:
        """Even the last few readings agree with the plan, so a claim may rest on this pose."""
        return self.agreement.sure and not self.vague and not self._may_be_slipping

    @property
    def slipping(self) -> bool:
        """The wheels have just spun without moving the robot, or may be doing so."""
        return self._skid_metres > 0 or self._may_be_slipping

    def possible_points(self) -> Floats:
        """Points that span where the robot's centre may be, a sill on which it may still be spinning included."""
        on_sills = self._slip.on_sills if self._slip else []
        return np.vstack([belief.outline()[0][:, :2] for belief in (self.belief, *on_sills)])

    @property
    def sightings(self) -> Floats:
        """The last reading's beams from the sensor that the robot localises by."""
        return self.beams if self._lidar_mount is None else self.scan

    def rivals(self) -> Bools:
        """Which Gaussians belong to other hypotheses, that some reading could still tell from the leading one."""
        means = self.belief.means[:, :3]
        alike = (self.belief.hypotheses == self.leader) | self._near(means)
        for turn in self.twins:
            alike |= self._near(turned(self._plan, means, turn))
        return np.asarray(~alike)

    def settle(self, turn: float) -> None:
        """Keep the leading hypothesis alone, or its image under one of the plan's symmetries."""
        belief = self.belief.only((self.belief.hypotheses == self.leader) | self._near(self.belief.means))
        rotation = np.eye(6)
        rotation[:2, :2] = [[math.cos(turn), -math.sin(turn)], [math.sin(turn), math.cos(turn)]]
        belief.means[:, :3] = turned(self._plan, belief.means, turn)
        covariances = np.ascontiguousarray(rotation @ belief.covariances @ rotation.T)
        self.adopt(Belief(belief.means, covariances, belief.log_weights, np.zeros_like(belief.hypotheses)))

    def outline(self, widen: float = 1.0) -> Outline:
        """It leaves out any rival or twin that would have the robot standing in a keep-out zone already."""
        belief, plan = self.belief, self._plan
        poses, sources = belief.outline(widen)
        if not self.twins and (len(belief.means) == 1 or (belief.hypotheses == self.leader).all()):
            return Outline(self.pose, poses, np.zeros(len(poses)))
        own = belief.hypotheses == self.leader
        turns = np.where(own, 0.0, belief.means[:, HEADING] - self.pose.heading)[sources]
        parts = []
        for turn in (0.0, *self.twins):
            centres = turned(plan, belief.means, turn)[:, :2]
            outside = plan.keep_out_distance[plan.grid.indices(centres)] > 0 if plan.keep_out else np.ones_like(own)
            counted = (outside | (own & (turn == 0)))[sources]
            parts.append((turned(plan, poses[counted], turn), turns[counted] + turn))
        return Outline(self.pose, *(np.concatenate(each) for each in zip(*parts, strict=True)))

    def update(self, reading: Reading, correct: bool = True) -> None:
        """Follow one reading. Unless it is to `correct` the pose, only the wheels count."""
        self._odometer.step(reading)
        (left, right), seconds = self._odometer.rolled, self._odometer.seconds
        self.jumped, self.wheel_speeds = False, self._odometer.wheel_speeds
        if self._tracker:
            forward, turn = self._match_scan(self._tracker, reading, correct)
        else:
            forward, turn = self._follow_wheels(left, right) if left or right else (0.0, 0.0)
        motion = self.pose[:], reading.time, forward / seconds, turn / seconds
        self.beams = place_beams(reading.pings, self._mounts, *motion, False)
        if self._lidar_mount is not None:
            self.scan = place_beams(reading.scan, self._lidar_mount, *motion, True)
        if not correct:
            return
        self._waiting.append(self.sightings)
        self._moved += abs(forward) / _CORRECT_AFTER_METRES
        self._turned += abs(turn) / _CORRECT_AFTER_RADIANS
        if max(self._moved, self._turned) > 1 or len(self._waiting) >= _CORRECT_AFTER_TICKS:
            self._correct()

    def _match_scan(self, tracker: ScanTracker, reading: Reading, correct: bool) -> tuple[float, float]:
        """Returns how far the wheels went forward, and turned."""
        left, right = self._odometer.rolled
        x, y, slipping = tracker.step(self.belief, self.leader, self._odometer, reading, self._skid(), correct)
        self._drift_x, self._drift_y = self._drift_x + x, self._drift_y + y
        if slipping:
            self._skid_metres = _SKIDS_FOR_METRES
        self._summarise()
        return (left + right) / 2, (right - left) / self._track

    def _follow_wheels(self, left: float, right: float) -> tuple[float, float]:
        """Returns how far the leading hypothesis went forward, and turned."""
        predict(self.belief.means, self.belief.covariances, left, right, self._track, self._skid())
        before = self.pose
        self._summarise()
        return before.offset_of(*self.pose.point)[0], math.remainder(self.pose.heading - before.heading, math.tau)

    def _skid(self) -> float:
        """How much more than usual the wheels may skid in this step, which uses up some of the distrust of them."""
        skid, (left, right) = _SKID if self._skid_metres > 0 else 0.0, self._odometer.rolled
        self._skid_metres -= (abs(left) + abs(right)) / 2
        return skid

    def _correct(self) -> None:
        beams = self._waiting[0] if len(self._waiting) == 1 else np.concatenate(self._waiting)
        before, leader, novelty = self.pose, self.leader, self._moved + self._turned
        self._waiting.clear()
        self._moved = self._turned = 0.0
        if len(beams) > _MOST_BEAMS:
            # Neighbouring points of a scan err together, so more of them would only make the filter overconfident.
            self._shift += _MOST_BEAMS
            beams = _spread_over(beams, self._shift)
        if self._slip and (earlier := self._slip.check(self.belief, before, beams)):
            earlier.covariances[:, [X, Y], [X, Y]] += _SLIPPED_SIGMA**2
            self.belief, self._skid_metres = earlier, _SKIDS_FOR_METRES
        self._allow_for_sill()
        # The same view, read again and again, holds nothing new.
        self._corrections_at_rest = 0 if novelty else self._corrections_at_rest + 1
        # Scan matching has said all that there is to say of one narrow Gaussian. A new one is weighed once anyway,
        # so that the filter is compiled before the robot drives.
        matched = self._tracker and self._weighed and len(self.belief.means) == 1 and self.spread < _WIDE_SPREAD
        if self._corrections_at_rest <= _CORRECTIONS_AT_REST and not matched:
            self._weigh(beams, before, min(max(novelty, _LEAST_POWER), 1.0))
        best = self._elect()
        if not matched:
            self._summarise()
        if self.leader != leader:
            self.agreement.clear()
            self._watch_for_slip()
        verdicts = self._ranges.verdicts(self.belief.means[best], beams, before[:])
        self.agreement.add(verdicts, beams)
        self._drift_x = _JUMP_MEMORY * self._drift_x + self.pose.x - before.x
        self._drift_y = _JUMP_MEMORY * self._drift_y + self.pose.y - before.y
        if self.leader != leader or math.hypot(self._drift_x, self._drift_y) > _JUMP_METRES:
            self.jumped, self._drift_x, self._drift_y = True, 0.0, 0.0

    def _weigh(self, beams: Floats, seen_from: Pose, power: float) -> None:
        """The particle filter's correction, by the beam model."""
        belief = self.belief
        poses, axes, grades = draw(belief.means, belief.covariances)
        # Shut doors must not count against a hypothesis, but clutter in a doorway would pass for one and drag a
        # pose that is already known.
        wide = len(belief.means) > 1 or self.spread > _WIDE_SPREAD
        likelihoods = self._ranges.log_likelihoods(poses, beams, seen_from[:], doors_may_shut=wide)
        evidence = reweigh(belief.means, belief.covariances, axes, grades, likelihoods, power)
        if len(evidence) > 1 and not self._tracker:
            evidence = self._allow_for_mimicry(evidence, beams, seen_from, power)
            self._keep_rivals_pliable()
        self.belief, self._weighed = belief.weighed(evidence), True

    def _watch_for_slip(self) -> None:
        """Sonars need a test of their own. Scan matching sees a slip as it happens."""
        self._slip = None if self._tracker else SlipDetector(self._plan, self.belief, self.pose)

    @property
    def _may_be_slipping(self) -> bool:
        return self._slip is not None and self._slip.suspicious

    def _allow_for_mimicry(self, evidence: Floats, beams: Floats, pose: Pose, power: float) -> Floats:
        """To a sonar, a box echoes as a wall does until it is near. So far echoes make a rival unlikely, but only near
        ones, or beams that would have passed through its walls, rule it out."""
        belief, near = self.belief, beams[:, 3] < WALL_TOLD_FROM_BOX_METRES
        unlikely = (belief.log_weights < -_UNLIKELY) & (belief.hypotheses != self.leader)
        if not unlikely.any():
            return evidence
        firm = self._ranges.log_likelihoods(belief.means, beams[near], pose[:])
        firm += self._ranges.log_likelihoods(belief.means, beams[~near], pose[:], floors=FLOORS_AMID_CLUTTER)
        best = evidence.argmax()
        return np.where(
            unlikely, np.maximum(evidence, evidence[best] + power * np.minimum(firm - firm[best], 0)), evidence
        )

    def _keep_rivals_pliable(self) -> None:
        """Sonars say little of the heading. A hypothesis that grew sure of a wrong one would stray and be ruled out."""
        belief = self.belief
        if (belief.hypotheses != self.leader).any():
            for part, sigma in _LEAST_RIVAL_SIGMAS.items():
                belief.covariances[:, part, part] = belief.covariances[:, part, part].clip(min=sigma**2)

    def _allow_for_sill(self) -> None:
        """A short slip goes unnoticed, and the wider the doorway, the longer a slip its sides hide."""
        plan, pose = self._plan, self.pose
        before, self._room = self._room, plan.room_at(pose.x, pose.y)
        if before != self._room and (doors := [plan.doors[door] for door in plan.doors_of[self._room]]):
            door = min(doors, key=lambda each: math.dist(each.centre.point, pose.point))
            sigma, headings = _SILL_SIGMA_FOR_WIDTH * min(door.width, _WIDEST_DOOR), self.belief.means[:, HEADING]
            slips = sigma * np.column_stack([np.cos(headings), np.sin(headings)])
            self.belief.covariances[:, :2, :2] += slips[:, :, None] * slips[:, None, :]

    def _elect(self) -> int:
        """Change the leader once it has fallen clearly behind, and return the number of its heaviest Gaussian."""
        belief = self.belief
        if len(belief.means) == 1:
            self.leader = int(belief.hypotheses[0])
            return 0
        best = int((belief.log_weights + _LEAD_KEPT_WITHIN * (belief.hypotheses == self.leader)).argmax())
        self.leader = int(belief.hypotheses[best])
        return best

    def _summarise(self) -> None:
        x, y, heading, self.spread = self.belief.summary(self.leader)
        self.pose = Pose(x, y, heading)

    def _near(self, poses: Floats) -> Bools:
        turns = np.abs((poses[:, HEADING] - self.pose.heading + math.pi) % math.tau - math.pi)
        return np.asarray((np.hypot(*(poses[:, :2] - self.pose.point).T) < _RIVAL_METRES) & (turns < _RIVAL_RADIANS))


@kernel
def _spread_over(beams: Floats, shift: int) -> Floats:
    """A few of the beams, from all round, and other ones for each `shift`."""
    few = np.empty((_MOST_BEAMS, 4))
    for row in range(_MOST_BEAMS):
        chosen = int((row + shift) * _GOLDEN_RATIO % 1 * len(beams))
        for column in range(4):
            few[row, column] = beams[chosen, column]
    return few
