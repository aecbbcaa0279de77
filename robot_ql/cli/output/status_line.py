"""The live status line of `deploy` and `explore`."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

from rich.live import Live
from rich.text import Text

from robot_ql.cli.app import err
from robot_ql.cli.output.trips import print_remark
from robot_ql.navigation.control_loop import Tick
from robot_ql.supervisor.events import Observer, Remark


class StatusLine(Observer):
    """The robot's time, pose and charge on one line.

    Drawn on standard error, if that is a terminal, by a thread of its own.
    """

    def __init__(self, print_remarks: bool) -> None:
        self._print_remarks = print_remarks
        self._doing = self._state = ""
        self._live = Live(
            console=err, get_renderable=self._render, refresh_per_second=4, transient=True, redirect_stdout=False
        )

    def stage(self, doing: str) -> None:
        self._doing = doing

    def remark(self, remark: Remark) -> None:
        self._doing = remark.action
        if self._print_remarks:
            with self.hidden():
                print_remark(remark)

    @contextmanager
    def hidden(self) -> Iterator[None]:
        self._hide()
        yield
        self._show()

    def tick(self, tick: Tick, room: str) -> None:
        x, y, heading = tick.estimate
        self._state = (
            f"{tick.time:6.1f} s  {f'in {room} ' * bool(room)}at {x:.2f},{y:.2f},{math.degrees(heading):.0f}, "
            f"battery {100 * min(max(tick.charge, 0), 1):.0f} %: "
        )

    def __enter__(self) -> Self:
        self._show()
        return self

    def __exit__(self, *_: object) -> None:
        self._hide()

    def _render(self) -> Text:
        return Text(self._state + self._doing, no_wrap=True, overflow="ellipsis")

    def _show(self) -> None:
        if err.is_terminal:
            self._live.start(refresh=True)

    def _hide(self) -> None:
        self._live.stop()
