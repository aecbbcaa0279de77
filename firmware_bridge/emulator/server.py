"""Serves an emulated robot on a pseudo-terminal, in real time or in lockstep with the host."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from firmware_bridge.emulator.lidar import EmulatedLidar
from firmware_bridge.emulator.noise import LineNoise
from firmware_bridge.emulator.robot import EmulatedRobot
from firmware_bridge.emulator.terminal import DeviceEnd, Terminal
from firmware_bridge.framing import FrameParser
from firmware_bridge.protocol import decode_report

_POLL_SECONDS = 0.02
_MOST_LAG_SECONDS = 0.1
_LONGEST_TURN_SECONDS = 4.0
_RUN_ON_SECONDS = 1.5


class PtyServer:
    """A pseudo-terminal that serves an emulated robot.

    In lockstep, time passes only on the host's behalf: to the next tick each time that it writes, and
    for 1.5 s after it goes, in which the robot comes to rest.

    As on an Uno, opening the port resets the board.
    """

    def __init__(
        self,
        robot: EmulatedRobot,
        *,
        lockstep: bool = False,
        link: Path | None = None,
        noise: LineNoise | None = None,
        lidar: EmulatedLidar | None = None,
        lidar_link: Path | None = None,
    ) -> None:
        self.robot = robot
        self._lockstep, self._noise = lockstep, noise
        self._terminal = self._new_terminal(link)
        self.port, self.lidar = self._terminal.port, lidar
        try:
            self._lidar_terminal = self._new_terminal(lidar_link) if lidar else None
        except BaseException:
            self._terminal.close()
            raise
        self.lidar_port = self._lidar_terminal.port if self._lidar_terminal else None
        self._attached = self._stopping = False
        self._events: list[tuple[float, Callable[[], None]]] = []
        self._events_lock = threading.Lock()
        self._parser = FrameParser()
        self._tick: int | None = None

    def at(self, seconds: float, action: Callable[[], None]) -> None:
        """Call `action`, such as `robot.reset`, `robot.hang` or `unplug`, once `robot.seconds` is reached."""
        with self._events_lock:
            self._events = sorted([*self._events, (seconds, action)], key=lambda event: event[0])

    def unplug(self) -> None:
        """Pull the cable. The board runs on, as it would on the robot's battery."""
        self._terminal.close()

    def unplug_lidar(self) -> None:
        if self._lidar_terminal:
            self._lidar_terminal.close()

    def close(self) -> None:
        """Remove the ports and their links."""
        self.unplug()
        self.unplug_lidar()

    def stop(self) -> None:
        """Make `serve` return. Any thread or signal handler may call this."""
        self._stopping = True

    def serve(self) -> None:
        """Run until `stop`, and then `close`."""
        try:
            if self._lockstep:
                self._serve_in_lockstep()
            else:
                self._serve_in_real_time()
        finally:
            self.close()

    @contextmanager
    def in_background(self) -> Iterator["PtyServer"]:
        """Serve from a thread. Whatever that raises is raised on leaving."""
        with ThreadPoolExecutor(1, thread_name_prefix="emulator") as pool:
            serving = pool.submit(self.serve)
            try:
                yield self
            finally:
                self.stop()
                serving.result()

    def _new_terminal(self, link: Path | None) -> DeviceEnd:
        return Terminal(link)

    def _serve_lidar(self) -> None:
        if self.lidar and self._lidar_terminal:
            heard = self._lidar_terminal.read(0)
            sent = self.lidar.exchange(heard or b"", self.robot.seconds)
            if heard is not None:
                self._lidar_terminal.write(sent)

    def _serve_in_real_time(self) -> None:
        began = time.monotonic() - self.robot.seconds
        while not self._stopping:
            sent = self._run()
            # After a hold-up, racing to catch up would time out a host that has done nothing wrong.
            began = max(began, time.monotonic() - self.robot.seconds - _MOST_LAG_SECONDS)
            self._listen(0)
            while (early := began + self.robot.seconds - time.monotonic()) > 0:
                self._listen(early)
            self._serve_lidar()
            if self._attached:
                self._terminal.write(sent)

    def _serve_in_lockstep(self) -> None:
        while not self._stopping:
            was_attached = self._attached
            if self._listen(_POLL_SECONDS):
                sent = self._run_to_next_tick()
                self._serve_lidar()
                self._terminal.write(sent)
            elif was_attached and not self._attached:
                self._run_on()
        if self._attached:
            self._listen(0)
            self._run_on()

    def _run_on(self) -> None:
        until = self.robot.seconds + _RUN_ON_SECONDS
        while self.robot.seconds < until:
            self._run()

    def _run_to_next_tick(self) -> bytes:
        """Stop at the very report that the host is waiting for, however many before it were spoiled."""
        output, tick, until = b"", self._tick, self.robot.seconds + _LONGEST_TURN_SECONDS
        while self._tick == tick and self.robot.seconds < until:
            sent = self._run()
            output += sent
            for frame in self._parser.feed(sent):
                if report := decode_report(frame):
                    self._tick = report.tick
        return output

    def _listen(self, seconds: float) -> bool:
        """Pass on what the host has sent, and say whether there was anything."""
        data = self._terminal.read(seconds)
        if data is not None and not self._attached:
            self.robot.reset()
            self._tick = None
        self._attached = data is not None
        if data:
            self.robot.write(self._over_the_line(data))
        return bool(data)

    def _run(self) -> bytes:
        while self._next_event_seconds() <= self.robot.seconds:
            with self._events_lock:
                _, action = self._events.pop(0)
            action()
        return self._over_the_line(self.robot.run())

    def _next_event_seconds(self) -> float:
        return self._events[0][0] if self._events else math.inf

    def _over_the_line(self, data: bytes) -> bytes:
        return self._noise.carry(data) if self._noise else data
