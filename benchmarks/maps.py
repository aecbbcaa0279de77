"""How well `import-map` finds rooms, how long it takes, and whether it reads Nav2's test map.

    python benchmarks/maps.py MAPS [--keep FOLDER]

MAPS holds `bormann/`, `nav2_testmaps/`, `neato/`, `valetudo/` and any folders of ROS maps. docs/figures.md says
where they come from. The exit status is 1 if a target is missed.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from scipy import ndimage

from robot_ql.arrays import Ints
from robot_ql.floorplan.ros_map import load_map, read_description
from robot_ql.floorplan.world import load_world
from robot_ql.mapping.importer import import_map
from robot_ql.mapping.source import MapSource

TARGETS = {"plain": 96.5, "furnished": 94.0}
MOST_SECONDS = 5.0
_TRUTH = "_gt_segmentation.png"
_SUFFIXES = {"plain": ".png", "furnished": "_furnitures.png"}
_SMALLEST_SCORED = 100


def recall_and_precision(truth: Path, labels: Ints) -> tuple[float, float]:
    """In per cent, as Bormann et al. (ICRA 2016) score a segmentation."""
    rooms, _ = ndimage.label(np.asarray(Image.open(truth).convert("L")) > 250, np.ones((3, 3)))
    overlap = np.zeros((rooms.max() + 1, int(labels.max()) + 1))
    np.add.at(overlap, (rooms, labels), 1)
    room_areas, segment_areas = overlap.sum(axis=1)[1:], overlap.sum(axis=0)[1:]
    is_room, is_segment = room_areas > _SMALLEST_SCORED, segment_areas > _SMALLEST_SCORED
    overlap = overlap[1:, 1:][is_room][:, is_segment]
    recall = np.mean(overlap.max(axis=1) / room_areas[is_room])
    precision = np.mean(overlap.max(axis=0) / segment_areas[is_segment])
    return 100 * float(recall), 100 * float(precision)


def segmentation(folder: Path, scratch: Path) -> bool:
    print("| map | plain recall | plain precision | furnished recall | furnished precision |")
    print("|---|---|---|---|---|")
    scores = []
    for truth in sorted(folder.glob(f"*{_TRUTH}")):
        name = truth.name.removesuffix(_TRUTH)
        row: list[float] = []
        for kind, suffix in _SUFFIXES.items():
            source = MapSource.open(folder / f"{name}{suffix}", resolution=0.05)
            imported = import_map(source, scratch / f"{name}_{kind}.yaml", force=True)
            row += recall_and_precision(truth, np.asarray(imported.label_image()))
        scores.append(row)
        print(f"| {name} | {' | '.join(f'{score:.1f}' for score in row)} |", flush=True)
    means, targets = np.mean(scores, axis=0), np.repeat(list(TARGETS.values()), 2)
    for title, figures in (("**mean**", means), ("target", targets)):
        print(f"| {title} | {' | '.join(f'{figure:.1f}' for figure in figures)} |")
    return bool(np.all(means >= targets))


def owners_maps(maps: Path) -> dict[Path, dict[str, Any]]:
    """Each map, with the settings that it needs. A mask goes with the maps whose names begin as its own does."""
    found: dict[Path, dict[str, Any]] = {}
    for path in sorted([*maps.glob("*/*.yaml"), *maps.glob("valetudo/*.json")]):
        if path.parent.name != "nav2_testmaps" and "keepout" not in path.name:
            masks = path.parent.glob("*keepout*.yaml")
            own = [mask for mask in masks if path.name.startswith(mask.name.partition("keepout")[0])]
            found[path] = {"keep_out": own[0]} if own else {}
    return found | {path: {"resolution": 0.04, "negate": True} for path in sorted(maps.glob("neato/*.png"))}


def buildings(maps: Path, scratch: Path) -> bool:
    """The whole command, in a new process: start-up, reading, the world and its picture."""
    print("\n| map | rooms | doors | keep-out zones | left out | lines | seconds |\n|---|---|---|---|---|---|---|")
    jobs = owners_maps(maps)
    slowest = 0.0
    for path, settings in jobs.items():
        options = [f"--{key.replace('_', '-')}" + f"={value}" * (value is not True) for key, value in settings.items()]
        world = scratch / f"{path.parent.name}_{path.stem}.yaml"
        command = [sys.executable, "-m", "robot_ql", "import-map", str(path), "-o", str(world), "--force", "--json"]
        started = time.perf_counter()
        result = json.loads(subprocess.run([*command, *options], stdout=subprocess.PIPE, check=True).stdout)
        seconds = time.perf_counter() - started
        slowest = max(slowest, seconds)
        plan, lines = load_world(world).plan, len(world.read_text().splitlines())
        counts = f"{len(plan.rooms)} | {len(plan.doors)} | {len(plan.keep_out)} | {len(result['left_out'])} | {lines}"
        print(f"| {path.parent.name}/{path.stem} | {counts} | {seconds:.1f} |", flush=True)
    return slowest < MOST_SECONDS


def conformance(folder: Path) -> bool:
    expected = json.loads((folder / "expected.json").read_text())["testmap"]
    grid = np.reshape(expected["data"], (expected["height"], expected["width"]))
    path = folder / "testmap.yaml"
    agrees = {
        suffix: np.array_equal(load_map(read_description(path), path.with_suffix(suffix), path).occupancy, grid)
        for suffix in (".pgm", ".png", ".bmp")
    }
    print("\nNav2's test map:", ", ".join(f"{kind} {'agrees' if ok else 'DIFFERS'}" for kind, ok in agrees.items()))
    return all(agrees.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("maps", type=Path)
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the worlds and their pictures")
    arguments = parser.parse_args()
    if not any(arguments.maps.glob(f"bormann/*{_TRUTH}")):
        parser.error(f"{arguments.maps} holds no bormann/*{_TRUTH}")
    with tempfile.TemporaryDirectory() as temporary:
        scratch = arguments.keep or Path(temporary)
        scratch.mkdir(parents=True, exist_ok=True)
        met = [
            segmentation(arguments.maps / "bormann", scratch),
            buildings(arguments.maps, scratch),
            conformance(arguments.maps / "nav2_testmaps"),
        ]
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
