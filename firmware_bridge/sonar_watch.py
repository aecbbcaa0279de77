"""Telling a dead sonar from one that is still waiting for its echo. No I/O.

When nothing echoes, an HC-SR04 lowers ECHO after 38 ms, but many copies hold it for a second or so. The board
cannot fire them meanwhile, and reports them as it does a sensor that is unplugged.
"""

import math
from collections import Counter, defaultdict

LONGEST_HOLD_SECONDS = 1.6
_FAILURES_OF_A_DEAD_SENSOR = 3


class SonarWatch:
    """Counts each sonar's missed pings, to tell which are silent and which are dead."""

    def __init__(self) -> None:
        self._failures: Counter[int] = Counter()
        self._excused_until: defaultdict[int, float] = defaultdict(lambda: -math.inf)
        self._excusable: set[int] = set()

    def answered(self, sensor: int, time: float, *, echo: bool) -> None:
        self._failures[sensor] = 0
        self._excusable.add(sensor)
        self._excused_until[sensor] = -math.inf if echo else time + LONGEST_HOLD_SECONDS

    def failed(self, sensor: int) -> None:
        self._failures[sensor] += 1

    def missed_pings(self, time: float) -> None:
        """Any of them may have had no echo. That excuses a sensor only once, so a bad line hides no dead one."""
        self._excused_until |= dict.fromkeys(self._excusable, time + LONGEST_HOLD_SECONDS)
        self._excusable.clear()

    def silent(self) -> frozenset[int]:
        return frozenset(sensor for sensor, count in self._failures.items() if count)

    def dead(self, now: float) -> frozenset[int]:
        return frozenset(
            sensor
            for sensor, count in self._failures.items()
            if count >= _FAILURES_OF_A_DEAD_SENSOR and now > self._excused_until[sensor]
        )
