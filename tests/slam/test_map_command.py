import json

import numpy as np
import pytest

from robot_ql.floorplan.ros_map import read_map

from .generated import corridor_log


def carmen(readings):
    lines = []
    for reading in readings:
        ranges, pose = np.minimum(reading.scan[:, 1], 81.9), " ".join(map(str, reading.odometry))
        lines.append(f"FLASER 180 {' '.join(map(str, ranges))} {pose} {pose} {1e9 + reading.time + 1e-5:.6f} host 0\n")
    return "".join(lines)


@pytest.fixture(scope="module")
def bend():
    return corridor_log([(0, 0), (12, 0), (12, 8)], step=0.3)


@pytest.fixture
def log(bend, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bend.clf").write_text(carmen(bend[0].readings))
    return tmp_path / "bend.clf"


def test_a_log_becomes_a_map_a_picture_and_a_trace(cli, bend, log):
    result, truth = cli("map", log, "-o", "bend.yaml", "--trace", "poses.jsonl", "--json"), bend[1]
    assert (result.status, result.json["scans"], result.json["lost_scans"]) == (0, len(truth), 0)
    assert result.json["files"] == ["bend.yaml", "bend.pgm", "bend.path.png", "poses.jsonl"]
    assert log.with_name("bend.path.png").read_bytes().startswith(b"\x89PNG")
    lines = [json.loads(line) for line in log.with_name("poses.jsonl").read_text().splitlines()]
    assert lines[1]["t"] == 1000000000.50001
    assert np.array([line["estimate"] for line in lines]) == pytest.approx(truth, abs=0.05)

    saved = read_map(log.with_name("bend.yaml"))
    walls, floor = (
        saved.to_frame((np.argwhere(cells)[:, ::-1] + 0.5) * 0.05) for cells in (saved.occupancy == 100, saved.free)
    )
    assert np.abs(walls[(walls[:, 0] > 1) & (walls[:, 0] < 4), 1]) == pytest.approx(1.3, abs=0.05)
    assert np.hypot(*(floor - (12, 7)).T).min() < 0.05
    assert cli("import-map", "bend.yaml", "-o", "world.yaml").status == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-o", "bend.pgm"], "End the name with .yaml"),
        (["-o", "missing/bend.yaml"], "does not exist"),
        (["-o", "taken.yaml"], "add --force"),
        (["-o", "bend.yaml", "--trace", "bend.clf", "--force"], "never replaces an input"),
        (["-o", "bend.yaml", "--trace", "bend.pgm"], "two of the outputs"),
    ],
)
def test_bad_outputs_are_refused_before_any_is_written(cli, log, options, message):
    log.with_name("taken.yaml").write_text("mine")
    result = cli("map", log, *options)
    assert (result.status, message in result.err) == (2, True), result.err
    assert sorted(path.name for path in log.parent.iterdir()) == ["bend.clf", "taken.yaml"]


def test_a_log_that_shows_nothing_makes_no_map(cli, bend, log):
    log.write_text(carmen(each._replace(scan=each.scan * (1, np.inf, 1)) for each in bend[0].readings))
    result = cli("map", log, "-o", "bend.yaml")
    assert (result.status, "too little" in result.err) == (1, True)
    assert list(log.parent.iterdir()) == [log]


def test_odometry_in_millimetres_is_refused(cli, bend, log):
    log.write_text(
        carmen(each._replace(odometry=np.multiply(each.odometry, (1e3, 1e3, 1))) for each in bend[0].readings)
    )
    result = cli("map", log, "-o", "bend.yaml")
    assert (result.status, "limit of 500 m" in result.err) == (2, True), result.err
