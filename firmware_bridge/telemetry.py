"""Turns the board's wrapping reports, some of them lost, into samples that never wrap. No I/O."""

import math
from collections import deque

from firmware_bridge.drivers.base import Ping, Sample
from firmware_bridge.protocol import BATTERY_UNKNOWN, RANGE_FAILED, RANGE_NO_ECHO, RawPing, Report, advance, change
from firmware_bridge.sonar_watch import SonarWatch

_MOST_PINGS_KEPT = 64


class Telemetry:
    """The running totals of a board's reports."""

    def __init__(self, first: Report) -> None:
        self._last = first
        self._micros = self._left = self._right = self._pickups = 0
        self._bumped = False
        self._pings: deque[Ping] = deque(maxlen=_MOST_PINGS_KEPT)
        self._sonars = SonarWatch()

    def add(self, report: Report) -> None:
        last, self._last = self._last, report
        self._micros += advance(last.micros, report.micros, 32)
        self._left += change(last.counts[0], report.counts[0], 32)
        self._right += change(last.counts[1], report.counts[1], 32)
        self._pickups += advance(last.pickups, report.pickups, 8)
        self._bumped |= report.bumper
        if new_pings := advance(last.ping_count, report.ping_count, 8):
            if new_pings > len(report.pings):
                self._sonars.missed_pings(self.time)
            for ping in report.pings[-new_pings:]:
                self._add_ping(ping)

    @property
    def time(self) -> float:
        return self._micros / 1e6

    def take_sample(self) -> Sample:
        """The present state, with the pings and any bump since the last sample."""
        last = self._last
        sample = Sample(
            time=self.time,
            counts=(self._left, self._right),
            pings=tuple(self._pings),
            bumper=self._bumped,
            volts=math.nan if last.millivolts == BATTERY_UNKNOWN else last.millivolts / 1000,
            charging=last.charging,
            pickups=self._pickups,
            dead_sensors=self._sonars.dead(self.time),
            silent_sensors=self._sonars.silent(),
        )
        self._pings.clear()
        self._bumped = False
        return sample

    def _add_ping(self, ping: RawPing) -> None:
        if ping.millimetres == RANGE_FAILED:
            self._sonars.failed(ping.sonar)
            return
        self._sonars.answered(ping.sonar, self.time, echo=ping.millimetres != RANGE_NO_ECHO)
        metres = math.inf if ping.millimetres == RANGE_NO_ECHO else ping.millimetres / 1000
        fired = self._micros - advance(ping.micros, self._last.micros, 32)
        self._pings.append(Ping(ping.sonar, metres, fired / 1e6))
