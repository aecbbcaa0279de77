import math

import numpy as np
import pytest
import shapely
from PIL import Image

from robot_ql.errors import InputError
from robot_ql.floorplan.world import load_world
from robot_ql.mapping.importer import import_map

STAIRS = (3, 4, 4.4, 5)


@pytest.fixture
def mask(tmp_path):
    """Saves a drawing as a mask, in a folder of its own."""

    def save(drawing, picture=None, **changes):
        drawing.folder = tmp_path / "masks"
        drawing.folder.mkdir(exist_ok=True)
        return drawing.save(picture, **changes)

    return save


def imported(drawing, *keep_out, **changes):
    return import_map(drawing.save(**changes), drawing.folder / "home.yaml", keep_out=keep_out)


def assert_bars_just(result, area, within=0.011):
    barred = shapely.union_all(result.plan.keep_out)
    assert barred.buffer(0.011).covers(area)
    assert area.buffer(within, join_style="mitre").covers(barred)


def test_the_command_writes_the_zone_and_not_the_masks_copy_of_the_walls(cli, flat, mask, tmp_path):
    arguments = flat().save(), "-o", tmp_path / "home.yaml", "--keep-out", mask(flat().wall(*STAIRS), free_thresh=0.25)
    assert cli("import-map", *arguments, "--json").json["keep_out"] == [{"rect": list(STAIRS)}]
    plan = load_world(tmp_path / "home.yaml").plan
    assert (len(plan.rooms), len(plan.doors)) == (3, 2)
    assert plan.clearance_at(3.5, 4.5) < 0 < plan.surface_distance[plan.grid.index(3.5, 4.5)]


@pytest.mark.parametrize("resolution", [0.01, 0.02, 0.1, 0.2])
def test_a_mask_of_another_size_origin_and_resolution(flat, draw, mask, resolution):
    drawing = draw(3, 2, resolution=resolution, background=255).wall(1, 0.6, 2.4, 1.6)
    assert_bars_just(imported(flat(), mask(drawing, origin=[2, 3.4, 0])), shapely.box(*STAIRS))


@pytest.mark.parametrize("resolution", [0.03, 0.08])
def test_walls_that_were_copied_at_another_size_are_no_zones(flat, mask, resolution):
    result = imported(flat(), mask(flat(resolution=resolution).wall(*STAIRS)))
    assert len(result.plan.keep_out) == 1
    assert result.plan.keep_out[0].hausdorff_distance(shapely.box(*STAIRS)) < resolution


def test_the_mask_and_the_map_may_each_be_turned(flat, draw, mask):
    drawing = draw(3, 3, background=255).wall(0.5, 1, 1.5, 2.4)
    result = imported(flat(), mask(drawing, origin=[-2, -5.5, math.pi / 2]), origin=[0, 0, math.pi])
    assert_bars_just(result, shapely.box(-4.4, -5, -3, -4))


@pytest.mark.parametrize(
    ("changes", "background", "zone", "graded"),
    [({"mode": "scale"}, 255, 0, 150), ({"mode": "raw"}, 0, 100, 50), ({"negate": 1}, 0, 255, None)],
)
def test_only_occupied_cells_bar_in_any_mode(flat, draw, mask, changes, background, zone, graded):
    drawing = draw(10, 7, background=background).paint(zone, *STAIRS).paint(graded or background, 6, 4, 8, 5)
    result = imported(flat(), mask(drawing, **changes))
    assert_bars_just(result, shapely.box(*STAIRS))
    assert ["only grades 2.0 m2" in note for note in result.notes] == [True] * bool(graded)


def test_a_round_zone_has_few_corners_and_loses_no_cell(flat, draw, mask):
    drawing, disc = draw(10, 7, background=255), shapely.Point(7, 4.5).buffer(0.8)
    y, x = (np.mgrid[:140, :200] + 0.5) * 0.05
    drawing.grey[shapely.contains_xy(disc, x, y)] = 0
    result = imported(flat(), mask(drawing))
    assert_bars_just(result, disc.buffer(-0.02), within=0.12)
    assert len(result.plan.keep_out[0].exterior.coords) < 30


@pytest.mark.parametrize("painted", [(5.9, 2.5, 6.9, 2.55), (5.1, 2.6, 9, 6), (5.1, 2.7, 9, 6)])
def test_a_room_that_is_barred_is_left_out_and_the_zone_stays(flat, mask, painted):
    result = imported(flat(), mask(flat().wall(*painted)))
    assert (len(result.plan.rooms), len(result.plan.doors)) == (2, 1)
    assert [each.reason for each in result.survey.left_out] == ["no way in past the keep-out zones"]
    assert shapely.union_all(result.plan.keep_out).contains(shapely.Point(6.4, painted[1] + 0.02))


def test_a_room_that_can_barely_be_entered_joins_its_neighbour(flat, mask):
    result = imported(flat(), mask(flat().wall(5.1, 2.95, 9, 6)))
    assert [each.reason for each in result.survey.left_out] == ["too little floor to drive into, so joined to room_2"]


def test_a_stairwell_that_the_map_leaves_unknown_is_fenced(flat, mask):
    result = imported(flat().paint(205, *STAIRS), mask(flat().wall(*STAIRS)))
    assert_bars_just(result, shapely.box(*STAIRS))


def test_a_mask_that_bars_all_round_the_floor_leaves_that_floor_open(flat, draw, mask):
    plan = imported(flat(), mask(draw(10, 7, background=0).floor(1.5, 3, 4.5, 5.5))).plan
    assert len(plan.rooms) == 1
    assert plan.clearance_at(3, 4.2) > 1
    assert all(plan.keep_out_gap(*point) < 0 for point in [(1.3, 4), (4.7, 4), (3, 2.8), (3, 5.7)])


def test_a_mask_of_noise_is_refused(flat, draw, mask):
    noise = np.random.default_rng(0).choice(np.array([0, 255], np.uint8), (140, 200), p=[0.2, 0.8])
    with pytest.raises(InputError, match="limit of 1,000 zones"):
        imported(flat(), mask(draw(1, 1), Image.fromarray(noise)))


def test_what_cannot_be_used_is_reported(flat, draw, mask):
    result = imported(flat(), mask(draw(10, 7, background=255)), shapely.box(20, 20, 21, 21))
    assert result.plan.keep_out == []
    assert ["bars no floor" in result.notes[0], "[20, 20, 21, 21] is not used" in result.notes[1]] == [True, True]


@pytest.mark.parametrize(
    ("changes", "arguments", "message"),
    [
        ({"origin": [50, 0, 0]}, "masks/map.yaml", "masks/map.yaml: the mask lies wholly off the map"),
        ({"negate": 1}, "masks/map.yaml", "keep-out zones bar it all"),
        ({"resolution": None}, "masks/map.yaml", "masks/map.yaml: resolution: is missing"),
        ({}, "masks/map.pgm", "--keep-out takes the mask's YAML file"),
        ({}, "gone.yaml", "gone.yaml: cannot be read"),
        ({}, "masks/map.yaml --labels masks/map.pgm", "is the map's image"),
        ({}, "masks/map.yaml -o masks/map.yaml --force", "never replaces an input"),
    ],
)
def test_bad_masks_change_no_file(cli, flat, draw, mask, tmp_path, monkeypatch, changes, arguments, message):
    flat().save()
    mask(draw(1, 1), Image.new("L", (200, 140), 255), **changes)
    monkeypatch.chdir(tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    result = cli("import-map", "map.yaml", "-o", "home.yaml", "--keep-out", *arguments.split())
    assert result.status == 2
    assert message in result.err
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before
