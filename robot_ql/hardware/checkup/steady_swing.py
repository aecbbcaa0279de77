"""A swing round one wheel as it would have been at an even speed, with no hold-ups from the host."""

from itertools import pairwise

import numpy as np

from firmware_bridge.drivers import Sample
from firmware_bridge.drivers.base import STALE_SECONDS

_MOVING_SHARE = 0.5


def steadied(swing: list[Sample]) -> list[Sample]:
    """The samples after the first, on a clock that runs with the wheel, or with the power if no encoder counts.

    Ranges from a tick in which the host paused are dropped, since there is no telling how the wheel moved in it.
    """
    times = np.array([sample.time for sample in swing])
    seconds = np.diff(times)
    counts = np.abs(np.diff([sample.counts for sample in swing], axis=0)).max(axis=1)
    counting = np.mean(counts > 1) > _MOVING_SHARE
    steps = counts * seconds.sum() / counts.sum() if counting else seconds.clip(max=STALE_SECONDS)
    clock = np.concatenate([[0.0], steps.cumsum()])

    def retimed(before: Sample, sample: Sample) -> Sample:
        if sample.time - before.time > STALE_SECONDS:
            sample = sample._replace(pings=(), scan=sample.scan[:0])
        return sample._replace(
            time=float(np.interp(sample.time, times, clock)),
            pings=tuple(ping._replace(time=float(np.interp(ping.time, times, clock))) for ping in sample.pings),
            scan=np.column_stack([sample.scan[:, :2], np.interp(sample.scan[:, 2], times, clock)]),
        )

    return [retimed(*pair) for pair in pairwise(swing)]
