"""The log of a table's updates: JSON Lines, from which the table can be worked out by hand."""

import json
from pathlib import Path

from robot_ql.files import atomic_write
from robot_ql.tables.table import Table


def save_log(table: Table, path: str | Path, after_trip: int = 0) -> None:
    updates = table.updates(after_trip)
    with atomic_write(Path(path)) as file:
        file.writelines(json.dumps(update.as_json()).encode() + b"\n" for update in updates)
