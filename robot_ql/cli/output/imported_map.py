"""The rooms that were found in a map, for `import-map` and `explore`."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from robot_ql.cli.app import counted, out
from robot_ql.mapping.importer import ImportedMap


def map_fields(imported: ImportedMap) -> dict[str, Any]:
    plan, charger = imported.plan, imported.plan.layout.charger
    doors = [
        {
            "name": door.name,
            "rooms": [plan.rooms[room] for room in door.rooms],
            "at": [round(value, 2) for value in door.centre.point],
            "width": door.width,
        }
        for door in plan.doors
    ]
    return {
        "rooms": plan.rooms,
        "doors": doors,
        "keep_out": [zone.model_dump(mode="json", exclude_none=True) for zone in plan.layout.keep_out],
        "charger": charger.model_dump(mode="json") if charger else None,
        "left_out": [asdict(each) for each in imported.survey.left_out],
        "notes": imported.notes,
    }


def print_found(name: str, imported: ImportedMap) -> None:
    out.print(f"{name}: {_summary(imported)}")
    for each in imported.survey.left_out:
        out.print(f"Left out ({each.number}): {each.area:g} m2 at {each.at[0]:g},{each.at[1]:g}, {each.reason}.")
    for note in imported.notes:
        out.print(note)


def save_rooms_picture(imported: ImportedMap, path: Path) -> None:
    from robot_ql.views.imported_map import save_picture

    save_picture(imported.plan, imported.survey.left_out, _summary(imported), path)


def _summary(imported: ImportedMap) -> str:
    plan, zones = imported.plan, imported.survey.zones
    parts = [counted(len(plan.rooms), "room"), counted(len(plan.doors), "door")]
    return ", ".join(parts + [counted(len(zones), "keep-out zone")] * bool(zones) + ["a charger"] * bool(plan.charger))
