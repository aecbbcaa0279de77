"""The table file: one .npz archive of plain arrays and JSON. Nothing in it is ever unpickled."""

import json
import logging
import math
import os
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from robot_ql.errors import InputError
from robot_ql.files import atomic_write, check_writable
from robot_ql.floorplan.ros_map import map_that_uses
from robot_ql.floorplan.world import World
from robot_ql.inputs import Role, Source, announce_output, note_input, note_inputs, real_path, set_aside, ways_to
from robot_ql.learning.algorithms import Q_PLANNING
from robot_ql.routing.graph import MOVE, PLACE, Graph
from robot_ql.routing.rewards import RewardFunction
from robot_ql.shipped import shipped_folder
from robot_ql.tables.history_arrays import check_ranges, from_arrays, from_format_1, to_arrays
from robot_ql.tables.table import Table, standard_recipe
from robot_ql.tasks import task_for, task_names
from robot_ql.tasks.recipe import Recipe
from robot_ql.tasks.task import ValueTable
from robot_ql.yaml_files import read_yaml, validate

FORMAT, VERSION = "robot-ql table", 3
MAX_BYTES = 500_000_000
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, LookupError, ValueError, TypeError, RuntimeError, MemoryError)

logger = logging.getLogger(__name__)


def is_table(path: Path) -> bool:
    """Whether a file begins as a table does, even if the rest of it is damaged."""
    try:
        with path.open("rb") as file:
            return file.read(4) == b"PK\x03\x04"
    except OSError:
        return False


def write_table(table: Table, path: Path) -> None:
    """Whatever table is there is replaced. `save_table` is the writer that locks and merges."""
    note_inputs(table.world.sources)
    graph, (history, names) = table.graph, to_arrays(table.history)
    about = {
        "format": FORMAT,
        "version": VERSION,
        "world": table.world.to_fields(),
        "recipe": table.recipe.model_dump(mode="json"),
        "graph": {
            "kind": graph.kind,
            "cell_size": graph.cell_size,
            "place_names": graph.place_names,
            "move_names": graph.move_names,
        },
        "names": names,
        "sources": [
            {"role": role.name.lower(), "paths": ways_to(source, real_path(path).parent)}
            for source, role in table.world.sources
            if not source.is_relative_to(real_path(shipped_folder()))
        ],
    }
    with atomic_write(path, updates=Role.TABLE) as file:
        np.savez_compressed(
            file,
            about=np.frombuffer(json.dumps(about).encode(), dtype=np.uint8),
            places=graph.places,
            moves=graph.moves,
            rooms=table.rooms,
            values=table.values,
            rewards=table.rewards,
            curve=table.curve,
            **history,
        )


def load_table(path: str | Path, reward: RewardFunction | None = None) -> Table:
    """A table that was trained with a `reward` function needs it again to learn more, though not to drive."""
    table = _load(Path(path))
    if reward is not None:
        if table.recipe.reward != "function" or not callable(reward):
            raise InputError(f"{path}: `reward=` takes the function that the table was trained with, if there was one.")
        table = replace(table, recipe=table.recipe.model_copy(update={"reward": reward}))
        if not np.allclose(table.task.solve(0).rewards, table.rewards, rtol=0.05):
            logger.warning(
                "%s: `reward=` does not pay what the table's own function did, so the two will be mixed.", path
            )
    note_input(Path(path), Role.TABLE)
    note_inputs(table.world.sources)
    return table


def _load(path: Path) -> Table:
    try:
        with path.open("rb") as file:
            if not is_table(path):
                raise InputError(f"{path}: is not a table. Make one with `robot-ql train WORLD -o TABLE`.")
            with np.load(file, allow_pickle=False) as archive:
                if sum(member.file_size for member in archive.zip.infolist()) > MAX_BYTES:
                    raise InputError(f"{path}: unpacks to more than the limit of {MAX_BYTES // 10**6} MB.")
                return _read(archive, path)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror or 'it is damaged'}.") from None
    except _DAMAGE:
        raise InputError(f"{path}: is truncated or damaged, or is not a table. Copy it again, or train anew.") from None


def _read(archive: Any, path: Path) -> Table:
    about = json.loads(archive["about"].tobytes())
    if about["format"] != FORMAT:
        raise ValueError
    if about["version"] > VERSION:
        raise InputError(f"{path}: has format version {about['version']}, from a later robot-ql. Upgrade robot-ql.")
    world, named = World.from_fields(about["world"], str(path)), about["graph"]
    world = world.with_sources(_sources(about.get("sources", ()), real_path(path).parent))
    graph = Graph(
        named["kind"],
        tuple(named["place_names"]),
        archive["places"].astype(PLACE, casting="equiv"),
        tuple(named["move_names"]),
        archive["moves"].astype(MOVE, casting="equiv"),
        float(named["cell_size"]),
    )
    if about["recipe"].get("task", "go") not in task_names():
        raise InputError(
            f"{path}: is for the task '{about['recipe']['task']}', which is not registered here. Import it first."
        )
    if about["version"] < 3:
        # Whatever algorithm these name ran on a model of the trips, and none learned from the moves themselves.
        about["recipe"]["algorithm"] = Q_PLANNING
    if not isinstance(about["recipe"].get("rewards"), dict | None):
        raise ValueError
    recipe = standard_recipe(validate(Recipe, about["recipe"], path), world)
    learned = ValueTable(archive["rooms"], archive["values"], archive.get("rewards", ValueTable().rewards))
    if recipe.reward == "function" and learned.rewards.shape != (len(learned.rooms), 2, len(graph.moves)):
        raise ValueError
    plan, places, moves = world.plan, graph.places, graph.moves
    check_ranges(
        *((numbers, 0, len(plan.rooms)) for numbers in (learned.rooms, places["room"])),
        *((moves[end], 0, len(places)) for end in ("source", "target", "shut")),
        (moves["door"], -1, len(plan.doors)),
        (moves["metres"], 0, math.inf),
    )
    named_all = (len(graph.place_names), len(graph.move_names)) == (len(places), len(moves))
    if not named_all or recipe.goal not in (None, *plan.rooms) or not task_for(recipe).fits(learned, graph):
        raise ValueError
    if about["version"] == 1:
        history = from_format_1(archive, plan, graph, recipe.task)
    else:
        history = from_arrays(archive, [str(name) for name in about["names"]], plan)
    curve = archive["curve"].reshape(-1, 2)
    return Table(world, recipe, graph, history, *learned, curve, bases={real_path(path): history})


def _sources(entries: Iterable[Any], folder: Path) -> Iterator[Source]:
    """A source that is not on this computer is remembered as it was, for the day that the table goes back."""
    for entry in entries:
        paths = [real_path(folder / way) for way in entry["paths"]]
        for path in list(filter(os.path.exists, paths)) or paths[-1:]:
            yield Source(path, Role.__members__.get(str(entry["role"]).upper(), Role.OTHER))


def check_replaceable(path: Path, by_table: bool = True, force: bool = False) -> None:
    """Refuse to write over an input. Unless forced, also spare worlds, maps and a real robot's experience.

    Nothing but a table may take a table's place.
    """
    check_writable(path)
    announce_output(path, Role.TABLE if by_table else None)
    if force or not path.is_file():
        return
    remedy = "Choose another name, or give `force=True`." if by_table else "Choose another name."
    if is_table(path):
        if not by_table:
            raise InputError(f"{path}: exists, and is a table. {remedy}")
        if real_trips := real_trips_in(path):
            raise InputError(f"{path}: holds {real_trips} trips of a real robot, which `resume()` would keep. {remedy}")
    elif path.suffix.lower() in (".yaml", ".yml") or _reads_as_world(path):
        raise InputError(f"{path}: exists, and is a world or robot file. {remedy}")
    elif description := map_that_uses(path):
        raise InputError(f"{path}: exists, and is the map's image in {description.name}. {remedy}")


def real_trips_in(path: Path) -> int:
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
            return int(archive["trips"]["real"].sum())
    except (OSError, *_DAMAGE):
        return 0


def _reads_as_world(path: Path) -> bool:
    try:
        with set_aside():
            return "rooms" in map(str.lower, read_yaml(path))
    except InputError:
        return False
