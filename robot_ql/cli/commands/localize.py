"""`robot-ql localize`: replay a log through the robot's localiser."""

import math
from pathlib import Path
from typing import Annotated

import typer

from robot_ql.cli.app import Json, Seed, app, check_outputs, counted, err, out, print_json, progress_bar


@app.command()
def localize(
    log: Annotated[Path, typer.Argument(metavar="LOG", help="A CARMEN log, a ROS 1 or ROS 2 bag, or a recording.")],
    map: Annotated[Path, typer.Option("--map", metavar="MAP", help="A ROS map's YAML file.")],
    start: Annotated[
        str | None, typer.Option(metavar="X,Y,DEG", help="The pose at the first scan. Without it, the map is searched.")
    ] = None,
    trace: Annotated[Path | None, typer.Option(metavar="FILE", help="Save each scan's pose as JSON Lines.")] = None,
    png: Annotated[Path | None, typer.Option(metavar="FILE", help="Save a picture of the path.")] = None,
    scan_topic: Annotated[str | None, typer.Option(metavar="TOPIC", help="A bag's LaserScan topic.")] = None,
    odom_topic: Annotated[str | None, typer.Option(metavar="TOPIC", help="A bag's Odometry topic.")] = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Follow a recorded log on a map, with the localiser that drives the robot. Nothing in it is random."""
    from robot_ql.backends.logs import read_log
    from robot_ql.experiments import log_replay

    check_outputs(trace, png)
    recorded = read_log(log, scan_topic, odom_topic)
    with progress_bar("Localising") as report:
        replay = log_replay.localize(recorded, map, start, trace=trace, on_progress=report)
    if png:
        from robot_ql.views.log_replay import save_replay_picture

        save_replay_picture(replay, png)
    scans, lost, pose = len(replay.lost), int(replay.lost.sum()), replay.pose
    if as_json:
        print_json(
            {
                "success": replay.success,
                "scans": scans,
                "lost_scans": lost,
                "searches": replay.searches,
                "pose": [round(part, 4) for part in pose],
                "cpu_seconds": round(replay.cpu_seconds, 3),
            }
        )
    else:
        out.print(f"{log}: {counted(scans, 'scan')}, lost on {lost} ({lost / scans:.1%})")
        if replay.success:
            out.print(f"It ends at {pose.x:.2f},{pose.y:.2f},{math.degrees(pose.heading):.0f}")
    if not replay.success:
        err.print("It is lost at the end. Check that the map is of this building. If places look alike, give --start.")
    raise typer.Exit(0 if replay.success else 1)
