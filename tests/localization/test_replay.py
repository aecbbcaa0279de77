import json
import math

import numpy as np
import pytest
import shapely

from robot_ql import Pose
from robot_ql.backends.logs import read_log
from robot_ql.experiments.log_replay import localize
from robot_ql.floorplan.map_walls import plan_of_map
from robot_ql.floorplan.ros_map import read_map
from robot_ql.localization.passive import locate

from .conftest import save_log, save_map

WHEELS = {
    "reversing reported as forward": lambda number, step: (abs(step.x), 0, step.heading),
    "heading jumps": lambda number, step: (
        step.x,
        0,
        step.heading + 0.42 * (number % 20 == 9) * (-1) ** (number // 20),
    ),
    "stalls and catches up": lambda number, step: np.multiply(step, (0, 0, 0, 4, 1, 1, 1, 1, 1, 1)[number % 10]),
    "no odometry": lambda number, step: (0, 0, 0),
}


def errors(replay, poses):
    return np.hypot(*(replay.poses[:, :2] - np.array(poses)[:, :2]).T)


@pytest.mark.parametrize("fault", WHEELS)
def test_it_tracks_on_bad_odometry_among_people_and_unknown_space(tmp_path, tour, fault):
    path = save_log(tmp_path, tour, WHEELS[fault], people=True)
    replay = localize(path, save_map(tmp_path, unseen=shapely.box(5.5, 6, 9, 10)), tour[0])
    assert np.median(errors(replay, tour)) < 0.02
    assert errors(replay, tour).max() < 0.12
    assert not replay.lost.any()


@pytest.mark.parametrize("start", [None, "7,7,90", "1.5,1,180", "500,0,0"])
def test_it_finds_itself_from_no_pose_or_a_wrong_one(tmp_path, tour, start):
    replay = localize(save_log(tmp_path, tour), save_map(tmp_path), start)
    assert not replay.lost[30:].any()
    assert errors(replay, tour)[~replay.lost].max() < 0.1


def test_carried_off_it_says_so_and_finds_itself_again(tmp_path, tour):
    poses = tour[:30] + tour[75:]
    path = save_log(tmp_path, poses, lambda number, step: (0.1, 0, 0) if number == 30 else step)
    replay = localize(path, save_map(tmp_path), poses[0])
    assert replay.searches
    assert not replay.lost[-10:].any()
    assert errors(replay, poses)[-25:].max() < 0.1


def test_along_a_bare_corridor_the_spread_covers_the_error(tmp_path):
    floor = shapely.union_all([shapely.box(0, 0, 60, 2), shapely.box(0, 0, 3, 4)])
    poses = [Pose(1 + number / 5, 1, 0) for number in range(150)]
    path = save_log(tmp_path, poses, lambda number, step: (1.02 * step.x, 0, 0.002), floor, reach=8)
    replay = localize(path, save_map(tmp_path, floor), poses[0])
    assert errors(replay, poses)[-1] > 0.3
    assert (errors(replay, poses) < 3 * replay.spreads).all()
    assert np.abs(replay.poses[:, 1] - 1).max() < 0.03


def test_at_rest_it_is_located_unless_two_poses_fit(tmp_path):
    def located(pose, hint=None, **floor):
        log = read_log(save_log(tmp_path, [pose] * 20, **floor))
        return locate(plan_of_map(read_map(save_map(tmp_path, **floor)), log.robot, "map"), log.readings, hint)

    pose, bare = Pose(3, 1.5, 0.7), shapely.box(0, 0, 7, 4)
    assert located(pose) == pytest.approx(pose, abs=0.04)
    assert located(pose, floor=bare) is None
    assert located(pose, pose, floor=bare) == pytest.approx(pose, abs=0.04)


def test_the_command_writes_a_line_for_each_scan(cli, tmp_path, tour):
    log, map, trace = save_log(tmp_path, tour), save_map(tmp_path), tmp_path / "trace.jsonl"
    options = "--start", "1.5,1,0", "--trace", trace, "--png", tmp_path / "path.png", "--json"
    result = cli("localize", log, "--map", map, *options)
    lines = [json.loads(line) for line in trace.read_text().splitlines()]
    assert (result.status, result.json["scans"], result.json["lost_scans"], len(lines)) == (0, 121, 0, 121)
    assert (lines[0]["t"], lines[0]["lost"], lines[-1]["estimate"]) == (976052857.33753, False, result.json["pose"])
    assert math.dist(result.json["pose"][:2], tour[-1].point) < 0.04
    assert (tmp_path / "path.png").stat().st_size > 5000


def test_the_command_fails_on_another_building_s_map_and_refuses_bad_input(cli, tmp_path, tour):
    log, map = save_log(tmp_path, tour[:20]), save_map(tmp_path, shapely.Polygon([(0, 0), (3, 0), (1, 2)]))
    assert cli("localize", log, "--map", map).status == 1
    for options, says in [
        (("--start", "1,2"), "--start"),
        (("--trace", log), "never replaces an input"),
        (("--png", tmp_path / "map.png"), "map's image"),
        (("--scan-topic", "/scan"), "not a ROS bag"),
    ]:
        result = cli("localize", log, "--map", map, *options)
        assert (result.status, says in result.err) == (2, True)
