"""The figures that every policy gets, whatever its task."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from robot_ql.arrays import Floats, Ints
from robot_ql.tasks.results import TrialResult

_ERROR_BINS = np.geomspace(0.001, 1000, 500)
"""Upper edges, in metres."""


def error_histogram(metres: Sequence[float]) -> Ints:
    return np.bincount(np.searchsorted(_ERROR_BINS[:-1], metres), minlength=len(_ERROR_BINS)).astype(np.int32)


def common_figures(results: Sequence[TrialResult], score: str, samples: Floats) -> dict[str, Any]:
    errors = np.sum([result.position_errors for result in results], axis=0).cumsum()
    return mean_figures(score, samples) | {
        "collisions": sum(result.collisions for result in results),
        "keep_out_entries": sum(result.keep_out_entries for result in results),
        "false_claims": sum(result.false_claims for result in results),
        "position_error_p95": round(float(_ERROR_BINS[np.searchsorted(errors, 0.95 * errors[-1])]), 3),
        "outcomes": dict(Counter(result.outcome.value for result in results)),
    }


def mean_figures(score: str, samples: Floats) -> dict[str, Any]:
    return {f"mean_{score}": _mean(samples), f"mean_{score}_interval": interval(samples)}


def paired_difference(ours: Floats, theirs: Floats) -> dict[str, Any]:
    return {"mean": _mean(ours - theirs), "interval": interval(ours - theirs)}


def interval(samples: Floats) -> list[float] | None:
    """Student's 95 % confidence interval for the mean."""
    from scipy.special import stdtrit

    if len(samples) < 2:
        return None
    half = stdtrit(len(samples) - 1, 0.975) * samples.std(ddof=1) / len(samples) ** 0.5
    return [float(samples.mean() - half), float(samples.mean() + half)]


def _mean(samples: Floats) -> float | None:
    return float(samples.mean()) if len(samples) else None
