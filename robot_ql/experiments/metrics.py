"""A policy's figures, from its scored trips."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import stdtrit

from robot_ql.arrays import Bools, Floats
from robot_ql.experiments.sim_trial import ERROR_BINS, TrialResult


def go_figures(scores: Sequence[TrialResult], seconds: Floats, possible: Bools) -> dict[str, Any]:
    return {
        "arrived": sum(score.success for score in scores),
        "impossible": int((~possible).sum()),
        "mean_seconds": _mean(seconds),
        "mean_seconds_interval": interval(seconds),
        **_common(scores),
    }


def collect_figures(scores: Sequence[TrialResult], pieces: Floats, level: float | None) -> dict[str, Any]:
    tries = [each for score in scores for each in score.report.docking_tries]
    return {
        "docked": sum(score.success for score in scores),
        "stranded": sum(score.stranded for score in scores),
        "mean_pieces": _mean(pieces),
        "mean_pieces_interval": interval(pieces),
        "guard_interventions": sum(score.report.intervened for score in scores),
        "docked_at_first_try": tries.count(1),
        "mean_seconds": _mean(np.array([score.report.record.seconds for score in scores])),
        "least_charge_left": min(score.charge_left for score in scores),
        **({} if level is None else {"level": level}),
        **_common(scores),
    }


def paired_difference(ours: Floats, theirs: Floats) -> dict[str, Any]:
    return {"mean": _mean(ours - theirs), "interval": interval(ours - theirs)}


def interval(samples: Floats) -> list[float] | None:
    """Student's 95 % confidence interval for the mean."""
    if len(samples) < 2:
        return None
    half = stdtrit(len(samples) - 1, 0.975) * samples.std(ddof=1) / len(samples) ** 0.5
    return [float(samples.mean() - half), float(samples.mean() + half)]


def _mean(samples: Floats) -> float | None:
    return float(samples.mean()) if len(samples) else None


def _common(scores: Sequence[TrialResult]) -> dict[str, Any]:
    errors = np.sum([score.position_errors for score in scores], axis=0).cumsum()
    return {
        "collisions": sum(score.collisions for score in scores),
        "keep_out_entries": sum(score.keep_out_entries for score in scores),
        "false_claims": sum(score.false_claims for score in scores),
        "position_error_p95": round(float(ERROR_BINS[np.searchsorted(errors, 0.95 * errors[-1])]), 3),
        "outcomes": dict(Counter(score.outcome.value for score in scores)),
    }
