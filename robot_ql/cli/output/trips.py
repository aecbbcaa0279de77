"""How the trips of `run` and `deploy` went."""

from typing import TYPE_CHECKING, Any

from robot_ql.cli.app import counted, out

if TYPE_CHECKING:
    from robot_ql.experiments.rollout import Rollout
    from robot_ql.hardware.deployment import Deployment
    from robot_ql.supervisor.events import Journal, Remark

_MEANINGS = {
    "unreachable": "Every way to the goal was found shut, or something stands on the goal.",
    "lost": (
        "The robot could not tell where it is, well enough to go on safely. Move it to where it has more to see, "
        "away from keep-out zones, and check that the plan matches the building."
    ),
    "stuck": "Something kept the robot from getting on, or its moves went round in a circle.",
    "stranded": "The battery ran out away from the charger.",
}


def print_remark(remark: "Remark") -> None:
    reason = f"  ({remark.reason})" if remark.reason else ""
    out.print(f"{remark.time:6.1f} s  in {remark.room}: {remark.action}{reason}")


def print_rollout(rollout: "Rollout") -> None:
    _print_trips(rollout, _true_trips(rollout))
    out.print(f"{_summary(rollout, rollout.outcome)}, {counted(rollout.collisions, 'collision')}.")
    if rollout.scores[-1].keep_out_entries:
        out.print("The robot entered a keep-out zone.")
    if rollout.false_claims:
        out.print("The robot's claim is false: it is not where it says, or it called an open door shut.")
    elif rollout.outcome in _MEANINGS:
        out.print(_MEANINGS[rollout.outcome])


def print_deployment(result: "Deployment") -> None:
    _print_trips(result, _trips(result))
    if result.seconds or not result.fault:
        out.print(f"{_summary(result, result.outcome)}.")
    if result.outcome in _MEANINGS:
        out.print(_MEANINGS[result.outcome])
    if result.learned:
        out.print(f"Added {counted(result.learned, 'real trip')} to {result.saved_to}.")


def rollout_fields(rollout: "Rollout") -> dict[str, Any]:
    return _fields(rollout, rollout.outcome, _true_trips(rollout)) | {
        "collisions": rollout.collisions,
        "keep_out_entries": sum(score.keep_out_entries for score in rollout.scores),
        "false_claims": rollout.false_claims,
    }


def deployment_fields(result: "Deployment") -> dict[str, Any]:
    saved_to = str(result.saved_to) if result.saved_to else None
    fields = _fields(result, result.outcome, _trips(result))
    return fields | {"fault": result.fault, "learned": result.learned, "saved_to": saved_to}


def _trips(journal: "Journal") -> list[dict[str, Any]]:
    return [
        {
            "goal": report.goal.name,
            "outcome": report.ending.value,
            "seconds": report.record.seconds,
            "pose": report.pose,
        }
        | ({"pieces": report.record.pieces, "charge_left": report.charge} if journal.missions else {})
        | report.details
        for report in journal.reports
    ]


def _true_trips(rollout: "Rollout") -> list[dict[str, Any]]:
    """With the simulator's word on the battery."""
    return [
        trip | {"outcome": score.outcome.value} | ({"charge_left": score.charge_left} if rollout.missions else {})
        for trip, score in zip(_trips(rollout), rollout.scores, strict=True)
    ]


def _fields(journal: "Journal", outcome: str, trips: list[dict[str, Any]]) -> dict[str, Any]:
    fields = {
        "outcome": outcome,
        "goal": journal.goal,
        "rooms": journal.rooms,
        "seconds": journal.seconds,
        "pose": journal.pose,
        "decisions": [remark._asdict() for remark in journal.remarks],
    }
    if not journal.missions:
        return fields | {"goals": trips}
    interventions = sum(trip.get("guard_intervened", 0) for trip in trips)
    return fields | {
        "pieces": sum(trip["pieces"] for trip in trips),
        "guard_interventions": interventions,
        "missions": trips,
    }


def _print_trips(journal: "Journal", trips: list[dict[str, Any]]) -> None:
    for number, trip in enumerate(trips, start=1):
        if journal.missions:
            for last in trip.get("updates", [])[-1:]:  # it is made after the last decision
                out.print(f"Q({last['state']}, {last['action']}) {last['before']:.4g} → {last['after']:.4g}")
            who = "sent home by the guard" if trip.get("guard_intervened") else "turned home"
            turn = "" if trip.get("turned_home_at") is None else f", {who} at {100 * trip['turned_home_at']:.0f} %"
            out.print(
                f"Mission {number}: {counted(trip['pieces'], 'piece')}{turn}, {100 * trip['charge_left']:.0f} % left."
            )
        elif len(journal.goals) > 1:
            out.print(
                f"Goal {number} of {len(journal.goals)}, {trip['goal']}: {trip['outcome']} in {trip['seconds']:.1f} s."
            )


def _summary(journal: "Journal", outcome: str) -> str:
    return f"{outcome}: {' → '.join(journal.rooms) or 'stopped'} in {journal.seconds:.1f} s"
