"""Telling how a rollout went."""

from typing import TYPE_CHECKING, Any

from robot_ql.cli.app import counted, out

if TYPE_CHECKING:
    from robot_ql.experiments.rollout import Remark, Rollout

MEANINGS = {
    "unreachable": "Every way to the goal was found shut.",
    "lost": (
        "The robot could not tell where it is, well enough to go on safely. Move it to where it has more to see, "
        "away from keep-out zones, and check that the plan matches the building."
    ),
    "stuck": "Something kept the robot from getting on.",
    "stranded": "The battery ran out away from the charger.",
}


def print_remark(remark: "Remark") -> None:
    reason = f"  ({remark.reason})" if remark.reason else ""
    out.print(f"{remark.time:6.1f} s  in {remark.room}: {remark.action}{reason}")


def print_outcome(rollout: "Rollout") -> None:
    if rollout.collects:
        for number, score in enumerate(rollout.scores, start=1):
            report = score.report
            who = "sent home by the guard" if report.intervened else "turned home"
            turn = "" if report.turned_home_at is None else f", {who} at {100 * report.turned_home_at:.0f} %"
            out.print(f"Mission {number}: {report.record.pieces} pieces{turn}, {100 * score.charge_left:.0f} % left.")
    collisions = counted(rollout.collisions, "collision")
    out.print(f"{rollout.outcome}: {' → '.join(rollout.rooms) or 'stopped'} in {rollout.seconds:.1f} s, {collisions}.")
    if rollout.scores[-1].keep_out_entries:
        out.print("The robot entered a keep-out zone.")
    if rollout.false_claims:
        out.print("The robot's claim is false: it is not where it says, or it called an open door shut.")
    elif rollout.outcome in MEANINGS:
        out.print(MEANINGS[rollout.outcome])


def rollout_fields(rollout: "Rollout") -> dict[str, Any]:
    fields = {
        "outcome": rollout.outcome,
        "goal": "charger" if rollout.errand.dock else rollout.world.plan.rooms[rollout.errand.goal],
        "rooms": rollout.rooms,
        "seconds": rollout.seconds,
        "collisions": rollout.collisions,
        "keep_out_entries": sum(score.keep_out_entries for score in rollout.scores),
        "false_claims": rollout.false_claims,
        "decisions": [remark._asdict() for remark in rollout.remarks],
    }
    if not rollout.collects:
        return fields
    missions = [
        {
            "outcome": score.outcome.value,
            "pieces": score.report.record.pieces,
            "seconds": score.report.record.seconds,
            "turned_home_at": score.report.turned_home_at,
            "guard_intervened": score.report.intervened,
            "charge_left": score.charge_left,
        }
        for score in rollout.scores
    ]
    return fields | {
        "pieces": sum(score.report.record.pieces for score in rollout.scores),
        "guard_interventions": sum(score.report.intervened for score in rollout.scores),
        "missions": missions,
    }
