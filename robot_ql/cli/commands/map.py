"""`robot-ql map`: a recorded log becomes a ROS map."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from robot_ql.cli.app import Force, Json, Seed, app, check_outputs, counted, err, out, print_json, progress_bar
from robot_ql.errors import InputError


@app.command("map")
def make_map(
    log: Annotated[Path, typer.Argument(metavar="LOG", help="A CARMEN log, a ROS 1 or ROS 2 bag, or a recording.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MAP.yaml", help="The ROS map to write.")],
    trace: Annotated[Path | None, typer.Option(metavar="FILE", help="Save each scan's pose as JSON Lines.")] = None,
    png: Annotated[Path | None, typer.Option(metavar="FILE", help="The picture.", show_default="MAP.path.png")] = None,
    scan_topic: Annotated[str | None, typer.Option(metavar="TOPIC", help="A bag's LaserScan topic.")] = None,
    odom_topic: Annotated[str | None, typer.Option(metavar="TOPIC", help="A bag's Odometry topic.")] = None,
    force: Force = False,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Make a map from a lidar's log by SLAM, and write it as a ROS map with a picture. Nothing in it is random."""
    from robot_ql.backends.logs import read_log
    from robot_ql.files import check_writable
    from robot_ql.inputs import announce_output, note_input
    from robot_ql.mapping.slam import map_log
    from robot_ql.mapping.slam.map_file import image_beside

    note_input(log)
    image, picture = image_beside(output), png or output.with_suffix(".path.png")
    for path in (output, image):
        check_writable(path)
        announce_output(path)
        if path.exists() and not force:
            raise InputError(f"{path}: exists. Name the map differently, or add --force.")
    check_outputs(picture, trace)
    recorded = read_log(log, scan_topic, odom_topic)
    with progress_bar("Mapping") as report:
        mapped = map_log(recorded, report)
    del recorded  # the picture can have its memory
    mapped.save(output)
    if trace:
        mapped.save_trace(trace)

    from robot_ql.views.mapped_log import save_map_picture

    save_map_picture(mapped, picture)
    occupancy, scans, lost = mapped.occupancy, len(mapped.poses), int(mapped.lost.sum())
    height, width = (round(cells * occupancy.resolution, 2) for cells in occupancy.free.shape)
    floor = round(int(occupancy.free.sum()) * occupancy.resolution**2, 1)
    written = [str(path) for path in (output, image, picture, trace) if path]
    if lost:
        err.print(f"warning: {counted(lost, 'scan')} could not be matched. Check the map where the picture marks them.")
    if as_json:
        print_json(
            {
                "scans": scans,
                "lost_scans": lost,
                "keyframes": mapped.keyframes,
                "loop_closures": mapped.loop_closures,
                "size": [width, height],
                "floor_area": floor,
                "pose": mapped.poses[-1].round(4).tolist(),
                "cpu_seconds": round(mapped.cpu_seconds, 3),
                "picture": str(picture),
                "files": written,
            }
        )
        return
    out.print(f"{log}: {counted(scans, 'scan')}, {width:.1f} x {height:.1f} m, {floor:.0f} m2 of floor")
    out.print(f"Wrote {', '.join(written)}")
    out.print(f"Check the picture, then: robot-ql import-map {shlex.quote(str(output))} -o world.yaml")
