"""Earning a pose: look all round, keep every pose that fits, and drive safely under all of them until one is left."""

import math

import numpy as np

from robot_ql.arrays import Floats
from robot_ql.floorplan.plan import MAX_SIDE, NO_ROOM
from robot_ql.geometry import Point, Pose, wrap
from robot_ql.localization.candidates import Candidates
from robot_ql.localization.hint import Hint, same_pose
from robot_ql.localization.range_model import Blur, range_model
from robot_ql.localization.search import Fits, find_poses, standing_room
from robot_ql.localization.symmetry import symmetries
from robot_ql.motion.follower import Follower
from robot_ql.motion.path import Destination, Surroundings
from robot_ql.motion.viewpoints import telling_viewpoint
from robot_ql.runtime.following import Event, back_off, follow
from robot_ql.runtime.pilot import CutShortError, Pilot
from robot_ql.tasks.actions import Stop

# Log-odds in favour of a pose that the robot was told, and of one that it has been tracking.
_TOLD, _TRACKED = 1.0, 5.0
_AS_GOOD_WITHIN, _VERY_NEAR = 1.5, 0.2
_MOST_SEARCHES, _MOST_PATHS, _LOOKS_IN_THE_ROOM, _MOST_FRUITLESS_LOOKS = 8, 120, 3, 9
_SEARCH_REACHES = (6.0, 20.0, MAX_SIDE)
_BLIND_METRES, _SHORTEST_BLIND_METRES, _BLIND_MARGIN = 4.0, 0.3, 0.25
_UNDOCK_METRES, _SETTLING_SECONDS = 0.2, 0.8


def find_itself(pilot: Pilot, hint: Hint, leave_dock: bool = True) -> None:
    """Get ready to set off, or raise CutShortError.

    If just one of the poses that fit suits the hint, the trip itself is left to rule out the others. The dock's contact
    is felt in only one place, so a robot that feels it has merely to check that the plan agrees.
    """
    plan, localizer = pilot.plan, pilot.localizer
    if plan.charger and pilot.reading.charging:
        localizer.place(plan.charger)
        pilot.moved()
        pilot.visited = [pilot.room]
        pilot.wait(_SETTLING_SECONDS)
        if localizer.sure and leave_dock:
            undock(pilot)
        if leave_dock or not localizer.sure:
            _check(pilot, pilot.look_around(trusting=False))
    else:
        pilot.visited, pilot.placed = [], False
        beams = pilot.look_around(trusting=False)
        # The estimate began at the hint's pose, and has turned with the robot.
        _search(pilot, hint._replace(pose=hint.pose and pilot.pose), beams, _TOLD, in_spite_of_hint=False)
    pilot.misled = False


def make_sure(pilot: Pilot) -> Stop:
    """Rule out the pose's rivals, wherever that takes the robot. The result is DIVERTED, MOVED or AMBIGUOUS."""
    if not pilot.localizer.lost and not _tell_apart(pilot) and not pilot.localizer.lost:
        stop = Stop.LOST if pilot.misled else Stop.AMBIGUOUS
    else:
        if pilot.candidates:
            _search(pilot, Hint(), pilot.look_around(trusting=False), 0.0)
            pilot.misled = True
        stop = Stop.MOVED if pilot.misled else Stop.DIVERTED
    pilot.misled = False
    return stop


def relocalize(pilot: Pilot) -> None:
    """Check a doubtful pose by a look all round. Returns only if the robot is about where it thought."""
    if pilot.misled or (pilot.candidates and pilot.localizer.lost):
        stop = make_sure(pilot)
        raise CutShortError(Stop.LOST if stop == Stop.AMBIGUOUS else stop)
    if pilot.candidates:
        pilot.look_around()
        return
    room, beams = pilot.room, pilot.look_around(trusting=False)
    believed = pilot.pose
    _check(pilot, beams)
    misled, pilot.misled = pilot.misled, False
    if misled or pilot.room != room or not same_pose(pilot.pose, believed):
        raise CutShortError(Stop.MOVED)


def undock(pilot: Pilot) -> None:
    charger, pose = pilot.plan.charger, pilot.pose
    if charger and math.dist(pose.point, charger.point) < 0.15 and abs(wrap(pose.heading - charger.heading)) < 1:
        pilot.reverse(_UNDOCK_METRES)


def _check(pilot: Pilot, beams: Floats) -> None:
    """Keep the pose if a look bears it out, and otherwise search with it as the hint."""
    localizer, agreement = pilot.localizer, pilot.localizer.agreement
    blur = Blur(min(localizer.spread, 0.1), 0.04)
    verdicts = range_model(pilot.plan).verdicts(np.array(pilot.pose), beams, pilot.pose[:], blur)
    if localizer.vague or not agreement.plainly_right(verdicts):
        cluttered = agreement.merely_cluttered(verdicts) and not localizer.vague
        _search(pilot, Hint(pilot.room, pilot.pose), beams, _TRACKED, cluttered=cluttered)
    agreement.clear()


def _search(
    pilot: Pilot, hint: Hint, beams: Floats, trust: float, in_spite_of_hint: bool = True, cluttered: bool = False
) -> None:
    """If the look was `cluttered` and fits nowhere, the pose stays as it is."""
    plan = pilot.plan
    for _ in range(_MOST_SEARCHES):
        pilot.candidates = None
        fits = find_poses(plan, beams, pilot.pose[:], np.array([hint.pose]) if hint.pose else None)
        if not len(fits.poses) and cluttered:
            return
        if trust == _TRACKED and hint.pose:
            fits = _unless_borne_out(fits, hint.pose)
        pilot.placed = False
        if not len(fits.poses) or (hint.room == NO_ROOM and symmetries(plan)):
            break
        if fits.complete:
            pilot.consider(Candidates(plan, pilot.localizer, fits, hint, trust))
            if _tell_apart(pilot, in_spite_of_hint):
                return
            if not pilot.localizer.lost:
                raise CutShortError(Stop.BLOCKED if _shut_in(pilot, hint) else Stop.LOST)
        elif not _drive_blind(pilot, beams):
            break
        # It has driven since it was told, so of the hint only the room is left.
        hint, cluttered, beams = Hint(hint.room), False, pilot.look_around(trusting=False)
    raise CutShortError(Stop.LOST)


def _unless_borne_out(fits: Fits, tracked: Pose) -> Fits:
    """A tracked pose that fits as well as any stays alone: a robot is hardly ever carried to the very same view."""
    for number in np.flatnonzero(fits.log_weights > -_AS_GOOD_WITHIN).tolist() if fits.complete else ():
        pose = Pose(*fits.poses[number].tolist())
        near = max(math.dist(pose.point, tracked.point), abs(wrap(pose.heading - tracked.heading))) < _VERY_NEAR
        if near and np.trace(fits.covariances[number]) < _VERY_NEAR**2 / 2:
            return Fits(fits.poses[[number]], fits.covariances[[number]], fits.log_weights[[number]])
    return fits


def _shut_in(pilot: Pilot, hint: Hint) -> bool:
    """With every door shut, a room looks the same turned round, and it does not matter which way is right."""
    doors = [pilot.plan.doors[door] for door in pilot.plan.doors_of[pilot.room]]
    return pilot.room == hint.room and bool(doors) and all(map(pilot.obstacles.shows_shut, doors))


def _drive_blind(pilot: Pilot, beams: Floats) -> bool:
    """With too little in view to list the poses, go straight on as far as is safe from anywhere so empty."""
    plan = pilot.plan
    gaps = (plan.keep_out_gap(x, y) for x, y in standing_room(plan, beams, pilot.pose[:]).tolist())
    metres = min(min(gaps, default=0.0) - _BLIND_MARGIN - pilot.stopping_distance, _BLIND_METRES)
    if metres < _SHORTEST_BLIND_METRES:
        return False
    began, deadline = pilot.metres, pilot.time + 10 * metres / plan.robot.top_speed
    while pilot.metres < began + metres and pilot.time < deadline and not pilot.reading.bumper:
        pilot.tick(plan.robot.top_speed, 0.0, trusting=False)
    pilot.halt()
    return True


def _tell_apart(pilot: Pilot, in_spite_of_hint: bool = True) -> bool:
    """Drive to where the candidates' views differ, and tell whether that left the leader without a rival."""
    localizer = pilot.localizer
    tried: list[Point] = []
    leader, fruitless, most_rivals = localizer.leader, 0, 0

    def rivals() -> Floats:
        return pilot.candidates.rivals(in_spite_of_hint) if pilot.candidates else np.empty((0, 3))

    def interrupted() -> bool:
        return localizer.leader != leader or not len(rivals())

    for _ in range(_MOST_PATHS):
        if not most_rivals or len(rivals()) <= most_rivals / 2:
            most_rivals, fruitless = len(rivals()), min(fruitless, _LOOKS_IN_THE_ROOM)
        if localizer.lost or not len(rivals()) or fruitless >= _MOST_FRUITLESS_LOOKS:
            break
        if localizer.leader != leader:
            leader, tried = localizer.leader, []
        pilot.halt()  # choosing takes longer than a tick
        path, event = _way_to_tell(pilot, rivals(), tried, fruitless < _LOOKS_IN_THE_ROOM), Event.ARRIVED
        if path is not None:
            follower, end = Follower(pilot.plan.robot, path, stop_at_end=True), Destination(tuple(path[-1]), 0.0)
            event = follow(pilot, follower, end, interrupted, exploring=True)
        elif tried and math.dist(tried[-1], pilot.pose.point) < pilot.plan.robot.radius:
            break
        if event in (Event.BUMP, Event.STALL):
            back_off(pilot)
            fruitless += 1
        elif event in (Event.ARRIVED, Event.BRINK) and not interrupted():
            before = len(rivals())
            pilot.look_around(until=interrupted)
            tried += [pilot.pose.point] if path is None else [end.point]
            fruitless += len(rivals()) > 0.8 * before
    return not localizer.lost and not len(rivals())


def _way_to_tell(pilot: Pilot, rivals: Floats, tried: list[Point], try_room: bool) -> Floats | None:
    """The room itself comes first, since which door to take is for the table to say."""
    plan, pose = pilot.plan, pilot.pose
    areas = [(_SEARCH_REACHES[0], pilot.room)] * try_room + [(reach, NO_ROOM) for reach in _SEARCH_REACHES]
    for reach, room in areas if len(rivals) else ():
        around = Surroundings(plan, pose.point, reach, pilot.obstacles, pilot.berth(), room)
        if point := telling_viewpoint(plan, around, pose, rivals, tried):
            return around.path_to(point)
        if room == NO_ROOM and around.stopping_places[1].max(initial=0) < reach - 1:
            break
    return None
