"""`robot-ql explore`: a lidar robot maps a home by itself, and writes it as a world."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

import robot_ql
from robot_ql.cli.app import (
    INTERRUPTED_STATUS,
    Json,
    RobotName,
    Seed,
    app,
    check_outputs,
    counted,
    err,
    out,
    print_json,
)
from robot_ql.cli.flags import with_flags
from robot_ql.cli.serial_options import DEFAULT_DRIVER, DriverName, LidarName, ask, connection_to
from robot_ql.errors import InputError

_QUESTION = (
    "The robot will drive everywhere that it can reach, and a lidar cannot see stairs. "
    "Is every staircase and drop barred by something solid that is taller than the lidar? [y/N]"
)
_MEANINGS = {
    "battery": "It came back before its battery ran low. Charge it, and explore again, without --force, to go on.",
    "stuck": "It could not get back to where it began.",
    "lost": "Its scans showed nothing, or stopped matching. Put it near a wall and explore again, without --force.",
    "interrupted": "Interrupted. The wheels are stopped. Explore again, without --force, to go on.",
}
_NOT_FOUND = (
    "It could not tell where it is on the earlier map, and has not moved. Set it down somewhere that was mapped, "
    "near a door or furniture, or give --start x,y,deg on a port. --force starts a new map."
)


@app.command()
def explore(
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="WORLD", help="The world to write, or to extend if it is there.")
    ],
    world: Annotated[str | None, typer.Argument(metavar="[WORLD]", help="The true world, to simulate.")] = None,
    port: Annotated[str | None, typer.Option(metavar="PORT", help="A serial robot's port, in place of WORLD.")] = None,
    start: Annotated[
        str | None, typer.Option(help="Where the simulator puts the robot. On a port, a hint for extending a map.")
    ] = None,
    shut: Annotated[list[str] | None, typer.Option(metavar="DOOR", help="Simulation: shut this door.")] = None,
    robot: RobotName = None,
    driver: DriverName = DEFAULT_DRIVER,
    lidar: LidarName = None,
    trace: Annotated[Path | None, typer.Option(metavar="FILE", help="Save every control tick as JSON Lines.")] = None,
    record: Annotated[Path | None, typer.Option(metavar="FILE", help="Save the raw readings, for `map`.")] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="All stairs are barred, so do not ask.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Start a new map in place of the one that is there.")] = False,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Drive to every frontier, come back, find the rooms and write a world. Ctrl-C keeps the map so far."""
    from robot_ql.cli.output.imported_map import map_fields, print_found, save_rooms_picture
    from robot_ql.cli.output.status_line import StatusLine

    if (world is None) == (port is None):
        raise InputError("Give either a WORLD to simulate or a robot's --port.")
    if world is not None and (lidar or driver != DEFAULT_DRIVER):
        raise InputError("--lidar and --driver go with --port. For a simulated lidar, give --robot.")
    picture = output.parent / f"{output.stem}.rooms.png"
    check_outputs(picture)
    with StatusLine(print_remarks=False) as status:

        def stairs_barred() -> bool:
            with status.hidden():
                return yes or ask(_QUESTION) in ("y", "yes")

        result = robot_ql.explore(
            connection_to(port, driver, lidar) if port is not None else str(world),
            output,
            start,
            robot=robot,
            stairs_barred=stairs_barred,
            shut=shut or (),
            force=force,
            seed=seed,
            trace=trace,
            record=record,
            observer=status,
        )
    if result.world:
        save_rooms_picture(result.world, picture)
    written = [str(path) for path in (*result.files, *[picture] * bool(result.world))]
    simulated = {"collisions": result.collisions, "keep_out_entries": result.keep_out_entries} if world else {}
    if as_json:
        fields = {
            "outcome": result.outcome,
            "seconds": result.seconds,
            "pose": result.pose,
            "extended": result.extended,
        }
        found = map_fields(result.world) if result.world else {"rooms": [], "doors": []}
        print_json(fields | found | simulated | {"fault": result.fault and with_flags(result.fault), "files": written})
    elif result.pose:
        collisions = f", {counted(result.collisions or 0, 'collision')}" if world else ""
        out.print(f"{result.outcome} after {result.seconds / 60:.1f} minutes{collisions}.")
        if result.world:
            print_found(str(output), result.world)
        if written:
            out.print(f"Wrote {', '.join(written)}")
        if result.success:
            out.print(
                f"Add keep-out zones for any stairs, then: robot-ql train {shlex.quote(str(output))} -o table.npz"
            )
    if result.fault:
        err.print(f"error: {with_flags(result.fault)}")
    if result.keep_out_entries:
        err.print(
            "The robot entered a keep-out zone of the true world, which a lidar cannot see. Bar it with an obstacle."
        )
    if result.outcome in _MEANINGS:
        err.print(_NOT_FOUND if result.outcome == "lost" and not result.pose else _MEANINGS[result.outcome])
    raise typer.Exit(INTERRUPTED_STATUS if result.outcome == "interrupted" else 0 if result.success else 1)
