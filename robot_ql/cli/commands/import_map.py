"""`robot-ql import-map`: a SLAM map, a vacuum's map or a floor plan becomes a world."""

import shlex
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
    from robot_ql.cli.output.imported_map import map_fields, print_found, save_rooms_picture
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
    save_rooms_picture(imported, picture)
    written = [str(path) for path in (*reversed(list(imported.files)), *pictures)]
    if as_json:
        print_json(map_fields(imported) | {"picture": str(picture), "files": written})
        return
    print_found(str(map), imported)
    out.print(f"Wrote {', '.join(written)}")
    out.print(f"Check the picture, rename the rooms, then: robot-ql train {shlex.quote(str(output))} -o table.npz")
