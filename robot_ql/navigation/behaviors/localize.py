"""Earning a pose: look all round, keep every pose that fits, and drive safely under all of them until one is left."""

import math

import numpy as np

from robot_ql.arrays import Floats
from robot_ql.floorplan.plan import MAX_SIDE, NO_ROOM
from robot_ql.geometry import Point, Pose, wrap
from robot_ql.localization.global_localization import find_poses, standing_room
from robot_ql.localization.hint import Hint, same_pose
from robot_ql.localization.hypotheses import Hypotheses
from robot_ql.localization.relocalization import TOLD, TRACKED, Look, judge, search
from robot_ql.localization.symmetry import symmetries
from robot_ql.motion.planner import Destination, Surroundings
from robot_ql.motion.pure_pursuit_controller import PurePursuit
from robot_ql.motion.viewpoints import telling_viewpoint
from robot_ql.navigation.actions import ActionStatus
from robot_ql.navigation.behaviors.follow_path import PathEvent, back_off, follow_path
from robot_ql.navigation.control_loop import ControlLoop, CutShortError

_MOST_SEARCHES, _MOST_PATHS, _LOOKS_IN_THE_ROOM, _MOST_FRUITLESS_LOOKS = 8, 120, 3, 12
_LOOKS_FOR_A_LEADER, _OUTDONE_BY = 4, 4.0
_SEARCH_REACHES = (6.0, 20.0, MAX_SIDE)
_BLIND_METRES, _SHORTEST_BLIND_METRES, _BLIND_MARGIN = 4.0, 0.3, 0.25
_UNDOCK_METRES, _SETTLING_SECONDS = 0.2, 0.8


def find_itself(loop: ControlLoop, hint: Hint, leave_dock: bool = True) -> None:
    """Get ready to set off, or raise CutShortError.

    If just one of the poses that fit suits the hint, the trip itself is left to rule out the others. The dock's contact
    is felt in only one place, so a robot that feels it has merely to check that the plan agrees.
    """
    plan, localizer = loop.plan, loop.localizer
    if plan.charger and loop.reading.charging:
        localizer.place(plan.charger)
        loop.moved()
        loop.visited, loop.placed = [loop.room], True
        loop.wait(_SETTLING_SECONDS)
        if localizer.sure and leave_dock:
            undock(loop)
        if leave_dock or not localizer.sure:
            _check(loop, loop.look_around(trusting=False))
    else:
        loop.visited, loop.placed = [], False
        beams = loop.look_around(trusting=False)
        # The estimate began at the hint's pose, and has turned with the robot.
        _search(loop, hint._replace(pose=hint.pose and loop.pose), beams, TOLD, in_spite_of_hint=False)
    loop.misled = False


def make_sure(loop: ControlLoop) -> ActionStatus:
    """Rule out the pose's rivals, wherever that takes the robot. The result is DIVERTED, MOVED or AMBIGUOUS."""
    if not loop.localizer.lost and not _tell_apart(loop) and not loop.localizer.lost:
        status = ActionStatus.LOST if loop.misled else ActionStatus.AMBIGUOUS
    else:
        if loop.hypotheses:
            _search(loop, Hint(), loop.look_around(trusting=False), 0.0)
            loop.misled = True
        status = ActionStatus.MOVED if loop.misled else ActionStatus.DIVERTED
    loop.misled = False
    return status


def relocalize(loop: ControlLoop) -> None:
    """Check a doubtful pose by a look all round. Returns only if the robot is about where it thought."""
    if loop.misled or (loop.hypotheses and loop.localizer.lost):
        status = make_sure(loop)
        raise CutShortError(ActionStatus.LOST if status == ActionStatus.AMBIGUOUS else status)
    if loop.hypotheses:
        loop.look_around()
        return
    room, beams = loop.room, loop.look_around(trusting=False)
    believed = loop.pose
    _check(loop, beams)
    misled, loop.misled = loop.misled, False
    if misled or loop.room != room or not same_pose(loop.pose, believed):
        raise CutShortError(ActionStatus.MOVED)


def undock(loop: ControlLoop) -> None:
    charger, pose = loop.plan.charger, loop.pose
    if charger and math.dist(pose.point, charger.point) < 0.15 and abs(wrap(pose.heading - charger.heading)) < 1:
        loop.reverse(_UNDOCK_METRES)


def _check(loop: ControlLoop, beams: Floats) -> None:
    """Keep the pose if a look bears it out, and otherwise search with it as the hint."""
    look = judge(loop.plan, loop.localizer, beams)
    if look is not Look.RIGHT:
        _search(loop, Hint(loop.room, loop.pose), beams, TRACKED, cluttered=look is Look.CLUTTERED)
    loop.localizer.agreement.clear()


def _search(
    loop: ControlLoop, hint: Hint, beams: Floats, trust: float, in_spite_of_hint: bool = True, cluttered: bool = False
) -> None:
    """If the look was `cluttered` and fits nowhere, the pose stays as it is."""
    plan = loop.plan
    for _ in range(_MOST_SEARCHES):
        loop.hypotheses = None
        fits = search(plan, beams, loop.pose, hint, trust)
        if not len(fits.poses) and cluttered:
            return
        loop.placed = False
        if not len(fits.poses) or (hint.room == NO_ROOM and symmetries(plan)):
            break
        if fits.complete:
            loop.consider(Hypotheses(plan, loop.localizer, fits, hint, trust))
            if _tell_apart(loop, in_spite_of_hint):
                return
            if not loop.localizer.lost:
                raise CutShortError(ActionStatus.BLOCKED if _shut_in(loop, hint) else ActionStatus.LOST)
        elif not _drive_blind(loop, beams):
            break
        # It has driven since it was told, so of the hint only the room is left.
        hint, cluttered, beams = Hint(hint.room), False, loop.look_around(trusting=False)
    raise CutShortError(ActionStatus.LOST)


def _shut_in(loop: ControlLoop, hint: Hint) -> bool:
    """With every door shut, a room looks the same turned round, and it does not matter which way is right."""
    doors = [loop.plan.doors[door] for door in loop.plan.doors_of[loop.room]]
    return loop.room == hint.room and bool(doors) and all(map(loop.obstacles.shows_shut, doors))


def _drive_blind(loop: ControlLoop, beams: Floats) -> bool:
    """With too little in view to list the poses, go straight on as far as is safe from anywhere so empty."""
    plan = loop.plan
    gaps = (plan.keep_out_gap(x, y) for x, y in standing_room(plan, beams, loop.pose[:]).tolist())
    metres = min(min(gaps, default=0.0) - _BLIND_MARGIN - loop.stopping_distance, _BLIND_METRES)
    if metres < _SHORTEST_BLIND_METRES:
        return False
    began, deadline = loop.metres, loop.time + 10 * metres / plan.robot.top_speed
    while loop.metres < began + metres and loop.time < deadline and not loop.reading.bumper:
        loop.tick(plan.robot.top_speed, 0.0, trusting=False)
    loop.halt()
    return True


def _tell_apart(loop: ControlLoop, in_spite_of_hint: bool = True) -> bool:
    """Drive to where the hypotheses' views differ, and tell whether that left the leader without a rival."""
    localizer = loop.localizer
    tried: list[Point] = []
    leader, fruitless, most_rivals = localizer.leader, 0, 0

    def rivals() -> Floats:
        return loop.hypotheses.rivals(in_spite_of_hint) if loop.hypotheses else np.empty((0, 3))

    def interrupted() -> bool:
        return localizer.leader != leader or not len(rivals())

    for _ in range(_MOST_PATHS):
        if not most_rivals or len(rivals()) <= most_rivals / 2:
            most_rivals, fruitless = len(rivals()), min(fruitless, _LOOKS_IN_THE_ROOM)
        if localizer.lost or not len(rivals()) or fruitless >= _MOST_FRUITLESS_LOOKS:
            break
        if localizer.leader != leader:
            leader, tried = localizer.leader, []
        loop.halt()  # choosing takes longer than a tick
        path, event = _way_to_tell(loop, rivals(), tried, fruitless < _LOOKS_IN_THE_ROOM), PathEvent.ARRIVED
        if path is not None:
            controller, end = PurePursuit(loop.plan.robot, path, stop_at_end=True), Destination(tuple(path[-1]), 0.0)
            event = follow_path(loop, controller, end, interrupted, exploring=True)
        elif tried and math.dist(tried[-1], loop.pose.point) < loop.plan.robot.radius:
            break
        if event in (PathEvent.BUMP, PathEvent.STALL):
            back_off(loop)
            fruitless += 1
        elif event in (PathEvent.ARRIVED, PathEvent.BRINK) and not interrupted():
            before = len(rivals())
            beams = loop.look_around(until=interrupted)
            if not interrupted() and _outdone(loop, beams):
                localizer.agreement.give_up()
            tried += [loop.pose.point] if path is None else [end.point]
            if len(rivals()) > 0.8 * before:
                fruitless += 1
                if loop.hypotheses and fruitless % _LOOKS_FOR_A_LEADER == 0:
                    loop.hypotheses.pass_the_lead()
    return not localizer.lost and not len(rivals())


def _outdone(loop: ControlLoop, beams: Floats) -> bool:
    """Whether some other pose fits a look far better than any that is left. Clutter can get the true one ruled out."""
    left = loop.localizer.belief.means[:, :3]
    fits = find_poses(loop.plan, beams, loop.pose[:], left)
    good = fits.poses[fits.log_weights > -_OUTDONE_BY].tolist()
    return bool(good) and not any(same_pose(Pose(*each), Pose(*kept)) for each in good for kept in left.tolist())


def _way_to_tell(loop: ControlLoop, rivals: Floats, tried: list[Point], try_room: bool) -> Floats | None:
    """The room itself comes first, since which door to take is for the table to say."""
    plan, pose = loop.plan, loop.pose
    areas = [(_SEARCH_REACHES[0], loop.room)] * try_room + [(reach, NO_ROOM) for reach in _SEARCH_REACHES]
    for reach, room in areas if len(rivals) else ():
        around = Surroundings(plan, pose.point, reach, loop.obstacles, loop.berth(), room)
        if point := telling_viewpoint(plan, around, pose, rivals, tried):
            return around.path_to(point)
        if room == NO_ROOM and around.stopping_places[1].max(initial=0) < reach - 1:
            break
    return None
