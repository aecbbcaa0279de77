"""What `compare` prints."""

from collections.abc import Mapping

import numpy as np
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from robot_ql.textbook.comparison import Curves, interval


def print_comparison(console: Console, results: Mapping[str, Curves], measure: str, title: str) -> None:
    console.print(title, style="bold")
    table = Table("method", box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading in (f"{measure}\nwhile learning", f"final greedy\n{measure} (median)", "settled by\nepisode"):
        table.add_column(heading, justify="right", no_wrap=True)
    for label, curves in results.items():
        mean, margin = interval(curves.measured(measure).mean(axis=1))
        greedy = np.median(curves.greedy(measure))
        table.add_row(Text(label), f"{mean:.2f} ± {margin:.2f}", f"{greedy:.2f}", str(curves.settled_by(measure)))
    console.print(table)
    for label, curves in results.items():
        if curves.unfinished:
            share = f"{curves.unfinished} of {len(curves.returns)} seeds"
            console.print(f"{label}: in {share}, the final greedy policy does not always reach the goal.")
