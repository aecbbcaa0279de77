"""What real maps and plans hold besides rooms: sofas, rays, stray patches, margins and grey paper."""

from pathlib import Path

import numpy as np
import pytest
import shapely
from PIL import Image
from shapely import affinity

from robot_ql.floorplan.grid import Grid
from robot_ql.floorplan.world import load_world
from robot_ql.mapping.doorways import find_doorways
from robot_ql.mapping.importer import import_map
from robot_ql.mapping.reach import Lanes
from robot_ql.mapping.source import MapSource

MAPS = Path(__file__).parent / "maps"
GLIMPSED = "only glimpsed through a gap"


def walls(*rooms):
    return shapely.union_all([shapely.box(*room).exterior for room in rooms]).buffer(0.05, join_style="mitre")


def from_scan(scan):
    drawing, origin = scan
    return import_map(drawing.save(origin=origin), drawing.folder / "world.yaml")


def from_image(grey, folder, name="plan.png", resolution=0.02):
    Image.fromarray(np.asarray(grey).clip(0, 255).astype(np.uint8)).save(folder / name)
    return import_map(MapSource.open(folder / name, resolution), folder / "world.yaml")


def counts(result):
    return len(result.plan.rooms), len(result.plan.doors), [each.reason for each in result.survey.left_out]


@pytest.fixture
def plan():
    return np.array(Image.open(MAPS / "floorplan.png").convert("L"))


@pytest.mark.parametrize(
    ("name", "resolution", "expected"),
    [
        ("sofas.yaml", None, (1, 0, [])),
        ("glimpse.yaml", None, (1, 0, [GLIMPSED])),
        ("stray.yaml", None, (2, 1, [])),
        ("nan_yaw.yaml", None, (2, 1, [])),
        ("grey_scan.jpg", 0.02, (2, 1, [])),
        ("floorplan.png", 0.02, (2, 1, [])),
    ],
)
def test_sample_maps(tmp_path, name, resolution, expected):
    result = import_map(MapSource.open(MAPS / name, resolution), tmp_path / "home.yaml")
    result.save()
    assert counts(result) == expected
    reloaded = load_world(tmp_path / "home.yaml").plan
    assert reloaded.walls.equals(result.plan.walls)
    assert reloaded.bounds[3] - reloaded.bounds[1] < 8


@pytest.mark.parametrize("turn", [0, 33])
@pytest.mark.parametrize(
    "sofa",
    [
        [(0.7, 0), (0, 0), (0, 2), (0.7, 2)],
        [(0.7, 0), (0, 0), (0, 2)],
        [(2, 0.7), (2, 0), (0, 0), (0, 2), (0.7, 2)],
    ],
    ids=["two arms", "one arm", "corner"],
)
def test_a_row_of_sofas_splits_no_room(scanned, sofa, turn):
    sofas = [affinity.translate(shapely.LineString(sofa).buffer(0.05), 3, y) for y in (0.9, 3.8)]
    poses = [(x, y) for x in (1, 4.2, 7) for y in (0.4, 2, 3.3, 5, 6.3)]
    result = from_scan(scanned(shapely.union_all([walls((0, 0, 8, 6.7)), *sofas]), poses, turn))
    assert counts(result) == (1, 0, [])
    assert result.plan.walls.distance(affinity.rotate(shapely.Point(3, 2), turn, (0, 0))) < 0.05


@pytest.mark.parametrize("jamb", [0.25, 0.5])
def test_the_wall_between_three_doors_is_no_sofa(draw, jamb):
    drawing = draw(10, 9).room(1, 1, 9, 4).room(1, 4.1, 5, 8).room(5.1, 4.1, 9, 8).floor(5, 4.8, 5.1, 5.6)
    drawing.floor(2.4, 4, 3.2, 4.1).floor(5.1 + jamb, 4, 5.9 + jamb, 4.1)
    assert counts(import_map(drawing.save(), drawing.folder / "world.yaml")) == (3, 3, [])


@pytest.mark.parametrize("turn", [0, 25])
@pytest.mark.parametrize("beyond", [(2.95, 4, 6, 6.5), (1.5, 4, 4.2, 8), (1, 4, 6, 7)])
def test_a_room_counts_once_the_lidar_has_been_inside(scanned, beyond, turn):
    solids, poses = walls((0, 0, 6, 4), beyond) - shapely.box(3, 3.9, 3.9, 4.1), [(2, 2), (3, 0.5), (4.5, 2)]
    assert counts(from_scan(scanned(solids, poses, turn))) == (1, 0, [GLIMPSED])
    assert counts(from_scan(scanned(solids, [*poses, (3.45, 4.5)], turn))) == (2, 1, [])


@pytest.mark.parametrize("turn", [0, 17, 45])
def test_a_lidars_map_of_a_house_with_loops(scanned, turn):
    rooms = [(x, y, x + 3.5, y + 3) for x in (0, 3.5, 7) for y in (0, 3, 6)]
    doors = [(x, y + 0.4, x, y + 1.2) for x in (3.5, 7) for y in (0, 3, 6)]
    doors += [(x + 2.3, y, x + 3, y) for x in (0, 3.5, 7) for y in (3, 6)]
    gaps = shapely.union_all([shapely.LineString([door[:2], door[2:]]).buffer(0.1, cap_style="flat") for door in doors])
    things = [shapely.box(x + 1, y + 2, x + 1.3, y + 2.3) for x, y, *_ in rooms] + [shapely.box(0, 0, 0.8, 0.8)]
    poses = [(x + across, y + 1.4) for x, y, *_ in rooms for across in (0.6, 2.6)]
    assert counts(from_scan(scanned(shapely.union_all([walls(*rooms) - gaps, *things]), poses, turn))) == (9, 12, [])


@pytest.mark.parametrize("bend", [(0, 0.2), (0.15, -0.15), (-0.1, 0.25)])
def test_a_gap_keeps_its_width_where_the_border_bends_in_it(bend):
    border = [(-2, 0), (-0.375, 0), bend, (0.375, 0), (2, 0)]
    shapes = {side: shapely.Polygon([*border, (2, 3 * side), (-2, 3 * side)]) for side in (-1, 1)}
    floor = shapely.box(-2, -3, 2, 3) - shapely.box(-2, -0.5, -0.375, 0.5) - shapely.box(0.375, -0.5, 2, 0.5)
    (door,) = find_doorways(shapes, Lanes.of(floor, Grid.covering(floor.bounds, 0), 0.5), 0.5)
    assert door.width == pytest.approx(0.75, abs=0.08)
    assert abs(door.at[0]) < 0.1


@pytest.mark.parametrize(("patch", "far"), [(1, 30), (1, 170), (4, 30)])
def test_the_home_fills_the_picture_despite_a_stray_patch(cli, draw, tmp_path, patch, far):
    drawing = draw(10, far + 5).room(1, 1, 9, 6).floor(2, far, 2 + patch, far + patch)
    assert cli("import-map", drawing.save(), "-o", tmp_path / "home.yaml").status == 0
    with Image.open(tmp_path / "home.rooms.png") as picture:
        assert np.all(np.asarray(picture)[..., :3] == (0x8D, 0xD3, 0xC7), axis=2).mean() > 0.5


@pytest.mark.parametrize("cut", [np.s_[1:, 2:], np.s_[15:-15, 15:-15], np.s_[26:, 26:], np.s_[26:-26, 26:]])
def test_a_margin_is_not_reported_however_the_plan_is_cropped(plan, tmp_path, cut):
    assert counts(from_image(plan[cut], tmp_path)) == (2, 1, [])


def test_the_paper_inside_a_frame_is_no_room(plan, tmp_path):
    framed = np.pad(np.pad(np.pad(plan, 150, constant_values=255), 3), 30, constant_values=255)
    assert counts(from_image(framed, tmp_path)) == (2, 1, [])


@pytest.mark.parametrize(
    ("left", "right", "grain", "lid"),
    [(205, 205, 0, 0), (160, 160, 4, 0), (235, 235, 6, 0), (255, 170, 3, 0), (210, 210, 3, 40)],
)
def test_scans_on_grey_grainy_or_shaded_paper(plan, tmp_path, left, right, grain, lid):
    plan[60:110, 60:140] = 150
    scan = (40 + plan * 215.0 / 255) * np.linspace(left, right, plan.shape[1]) / 255
    scan += np.random.default_rng(0).normal(0, grain, scan.shape)
    result = from_image(np.pad(scan, lid, constant_values=255), tmp_path, "scan.jpg")
    assert counts(result) == (2, 1, [])
    assert result.plan.clearance_at(2 + lid * 0.02, 5.3 + lid * 0.02) < 0
    assert result.plan.clearance_at(7.5 + lid * 0.02, 3.5 + lid * 0.02) > 1.5


def test_the_unknown_round_a_bare_slam_image_is_not_taken_for_paper(draw, tmp_path):
    drawing = draw(60, 60).room(20, 20, 24, 23).floor(24, 21, 24.1, 22)
    result = from_image(drawing.grey, tmp_path, resolution=0.05)
    assert result.plan.floors[0].area < 15
    assert list(result.files) == [tmp_path / "world.map.yaml", tmp_path / "world.yaml"]
