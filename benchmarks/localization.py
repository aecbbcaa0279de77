"""The lidar localiser on real robots' logs: its error against reference poses, its speed, and finding itself.

For each NAME.map.yaml, the folder has NAME.clf (or .clf.gz, .clf.bz2) and NAME.poses.csv, whose columns are the
scan's number, x, y and heading.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from common import say

from robot_ql import Pose
from robot_ql.backends.logs import read_log
from robot_ql.experiments.log_replay import localize

STARTS = {"intel": "-0.10,-0.09,6.1", "fr079": "0,0,0", "csail": "577.0,0.11,-129.5"}
EXCERPT_SCANS, WRONG_METRES = 300, 0.5


def errors(replay, reference, first=0):
    """Metres from each reference pose that the replay covers, and the numbers of those scans in the replay."""
    reference = reference[(reference[:, 0] >= first) & (reference[:, 0] < first + len(replay.poses))]
    scans = reference[:, 0].astype(int) - first
    return np.hypot(*(replay.poses[scans, :2] - reference[:, 1:3]).T), scans


def track(name, log, map, reference):
    localize(replace(log, readings=log.readings[:20]), map)  # so that nothing is compiled in the timed run
    replay = localize(log, map, STARTS.get(name))
    metres, _ = errors(replay, reference)
    median, high, worst = 100 * np.quantile(metres, [0.5, 0.95, 1])
    say(
        f"{name}: median {median:.1f} cm, 95th percentile {high:.1f} cm, worst {worst:.0f} cm, "
        f"lost on {replay.lost.mean():.2%}, {1000 * replay.cpu_seconds / len(replay.lost):.3f} CPU ms a scan"
    )


def find(name, log, map, reference, trials, wrong, rng):
    """Excerpts that begin all along the log, with no start or with another scan's pose as the start."""
    waits, misled, seconds = [], 0, []
    for first in np.linspace(0, len(log.readings) - EXCERPT_SCANS, trials).astype(int):
        start = Pose(*rng.choice(reference)[1:].tolist()) if wrong else None
        replay = localize(replace(log, readings=log.readings[first : first + EXCERPT_SCANS]), map, start)
        metres, scans = errors(replay, reference, first)
        misled += bool(((metres > WRONG_METRES) & ~replay.lost[scans]).any())
        seconds.append(replay.cpu_seconds)
        if replay.success and (metres[-1:] < WRONG_METRES).all():
            waits.append(np.flatnonzero(replay.lost).max(initial=-1) + 1)
    say(
        f"{name}, {'a wrong' if wrong else 'no'} start: found in {len(waits)} of {trials}, after a median of "
        f"{np.median(waits):.0f} scans and at most {max(waits)}; sure of a wrong pose on the way in {misled}; "
        f"median {np.median(seconds):.2f} CPU s"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", type=Path, help="the folder of logs")
    parser.add_argument("--trials", type=int, default=20, help="excerpts of each log in which to find the pose")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for map in sorted(options.logs.glob("*.map.yaml")):
        name = map.name.removesuffix(".map.yaml")
        log = read_log(next(options.logs.glob(f"{name}.clf*")))
        reference = np.loadtxt(options.logs / f"{name}.poses.csv", delimiter=",", skiprows=1)
        track(name, log, map, reference)
        for wrong in (False, True) if options.trials else ():
            find(name, log, map, reference, options.trials, wrong, np.random.default_rng(options.seed))


if __name__ == "__main__":
    main()
