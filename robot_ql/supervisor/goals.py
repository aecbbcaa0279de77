"""From the goals that a user names to a checked list for the supervisor."""

from collections.abc import Sequence

from robot_ql.errors import InputError
from robot_ql.floorplan.plan import NO_ROOM
from robot_ql.geometry import Pose
from robot_ql.localization.hint import Hint
from robot_ql.navigation.goal import Goal, GoalName
from robot_ql.tasks.task import Task

MAX_GOALS = 10_000


def checked_goals(task: Task, hint: Hint, names: Sequence[GoalName], missions: int = 1) -> list[Goal]:
    """Refuses, before the robot moves, any goal that cannot be reached from the one before it."""
    if len(names) * missions > MAX_GOALS or missions > MAX_GOALS:
        raise InputError(f"That is over the limit of {MAX_GOALS:,} trips in a row. Give fewer.")
    plan, goals = task.plan, [task.goal(name) for name in names] or [task.goal(None)]
    if missions < 1 or (missions > 1 and not goals[0].mission):
        raise InputError("`missions=`: give 1 or more, and only for `task=collect`.")
    start = None if hint.room == NO_ROOM else hint.first_guess(plan)
    for goal in goals:
        if start:
            task.check_trip(start, goal)
        start = plan.charger if goal.dock else Pose(*goal.point, 0.0) if goal.point else plan.start_spot(goal.room)
    return goals * missions
