"""`robot-ql import-map`: a SLAM map, a vacuum's map or a floor plan becomes a world."""

import shlex
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from robot_ql.cli.app import Force, Json, app, check_outputs, out, print_json


@app.command("import-map")
def import_map(
    map: Annotated[Path, typer.Argument(metavar="MAP", help="A ROS map's YAML file, Valetudo's JSON or an image.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="WORLD", help="The world file to write.")],
    resolution: Annotated[
        float | None, typer.Option(metavar="METRES", help="The size of a bare image's pixels.")
    ] = None,
    negate: Annotated[bool, typer.Option("--negate", help="In the bare image, the floor is black.")] = False,
    robot: Annotated[str | None, typer.Option(metavar="FILE", help="The robot that must fit the doors.")] = None,
    keep_out: Annotated[
        list[Path] | None, typer.Option(metavar="MASK", help="A Nav2 keep-out mask's YAML file. May be repeated.")
    ] = None,
    png: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The picture.", show_default="WORLD.rooms.png")
    ] = None,
    labels: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write each pixel's room number, as a 16-bit PNG.")
    ] = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Find the rooms and doors of a map, and write them as a world file with a picture."""
    from robot_ql.mapping import importer
    from robot_ql.mapping.source import MapSource
    from robot_ql.robot.spec import load_robot

    picture = png or output.parent / f"{output.stem}.rooms.png"
    pictures = [picture, labels] if labels else [picture]
    check_outputs(*pictures)
    source = MapSource.open(map, resolution, negate)
    spec = load_robot(robot) if robot else None
    imported = importer.import_map(source, output, spec, force, pictures, keep_out=keep_out or ())
    imported.save()
    if labels:
        imported.save_labels(labels)

    from robot_ql.views.imported_map import save_picture

    plan, left_out = imported.plan, imported.survey.left_out
    summary = f"{_count(len(plan.rooms), 'room')}, {_count(len(plan.doors), 'door')}"
    summary += f", {_count(len(imported.survey.zones), 'keep-out zone')}" if imported.survey.zones else ""
    summary += ", a charger" if plan.charger else ""
    save_picture(plan, left_out, summary, picture)
    written = [str(path) for path in (*reversed(list(imported.files)), *pictures)]
    if as_json:
        doors = [
            {
                "name": door.name,
                "rooms": [plan.rooms[room] for room in door.rooms],
                "at": [round(value, 2) for value in door.centre.point],
                "width": door.width,
            }
            for door in plan.doors
        ]
        charger = plan.layout.charger
        print_json(
            {
                "rooms": plan.rooms,
                "doors": doors,
                "keep_out": [zone.model_dump(mode="json", exclude_none=True) for zone in plan.layout.keep_out],
                "charger": charger.model_dump(mode="json") if charger else None,
                "left_out": [asdict(each) for each in left_out],
                "notes": imported.notes,
                "picture": str(picture),
                "files": written,
            }
        )
        return
    out.print(f"{map}: {summary}")
    for each in left_out:
        out.print(f"Left out ({each.number}): {each.area:g} m2 at {each.at[0]:g},{each.at[1]:g}, {each.reason}.")
    for note in imported.notes:
        out.print(note)
    out.print(f"Wrote {', '.join(written)}")
    out.print(f"Check the picture, rename the rooms, then: robot-ql train {shlex.quote(str(output))} -o table.npz")


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
