import json
import math
import zlib

import numpy as np
import pytest
import shapely
import yaml

from robot_ql.errors import InputError
from robot_ql.floorplan.world import load_world
from robot_ql.mapping.importer import import_map
from robot_ql.motion.planner import check_dock

NAMES = ["Kitchen", "Living room", "Hall"]


def layer(kind, cells, version, **about):
    if version == 1:
        return {"type": kind, "metaData": about, "pixels": (np.argwhere(cells)[:, ::-1] + 500).ravel().tolist()}
    changes = np.argwhere(np.diff(cells, axis=1, prepend=False, append=False))
    runs = np.column_stack([changes[::2, ::-1] + 500, changes[1::2, 1] - changes[::2, 1]])
    return {"type": kind, "metaData": about, "pixels": [], "compressedPixels": runs.ravel().tolist()}


def at(x, y):
    """A point of the drawn flat in the imported frame."""
    return 25 + x, y - 32


def entity(kind, *points, **about):
    centimetres = [round(each) for x, y in points for each in np.multiply(at(x, y), [100, -100]).tolist()]
    return {"type": kind, "points": centimetres, "metaData": about}


def document(drawing, *entities, names=NAMES, version=2):
    """The flat, with as many of its rooms as there are names marked as segments."""
    grey = drawing.grey[::-1]
    rows, columns = np.indices(grey.shape)
    rooms = np.where(rows >= 89, 2, columns > 100)
    layers = [layer("wall", grey == 0, version), layer("floor", (grey == 254) & (rooms >= len(names)), version)]
    for room, name in enumerate(names):
        layers.append(layer("segment", (grey == 254) & (rooms == room), version, segmentId=room + 16, name=name))
    about = {"__class": "ValetudoMap", "metaData": {"version": version}, "size": {"x": 5120, "y": 5120}}
    return about | {"pixelSize": 5, "layers": layers, "entities": list(entities)}


@pytest.fixture
def load(tmp_path):
    def run(content, name="vacuum.json"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        result = import_map(tmp_path / name, tmp_path / "home.yaml")
        result.save()
        return load_world(tmp_path / "home.yaml").plan, result

    return run


@pytest.mark.parametrize("version", [1, 2])
def test_rooms_names_dock_and_restrictions(cli, flat, tmp_path, version):
    entities = [
        entity("charger_location", (8, 5.8)),
        entity("no_go_area", (3, 4), (4, 4), (4, 5), (3, 5)),
        entity("virtual_wall", (5.5, 5), (6.5, 6)),
        entity("no_mop_area", (7, 3), (8, 3), (8, 4), (7, 4)),
        entity("something_new", (2, 2)),
    ]
    (tmp_path / "v.json").write_text(json.dumps(document(flat(), *entities, version=version)))
    result = cli("import-map", tmp_path / "v.json", "-o", tmp_path / "home.yaml", "--json").json
    assert result["rooms"] == NAMES
    assert result["charger"] == {"at": list(at(8, 5.8)), "facing_deg": 90}
    (tmp_path / "v.json").unlink()
    plan = load_world(tmp_path / "home.yaml").plan
    assert np.allclose([door.centre.point for door in plan.doors], [at(2.4, 2.55), at(6.4, 2.55)], atol=0.03)
    no_go, wall = plan.keep_out
    assert no_go.equals(shapely.box(*at(3, 4), *at(4, 5)))
    assert wall.covers(shapely.LineString([at(5.5, 5), at(6.5, 6)]))
    assert wall.area < 0.2


@pytest.mark.parametrize(
    ("name", "encode"),
    [
        ("map", lambda text: b"\xef\xbb\xbf\n" + text.encode()),
        ("map.txt", lambda text: text.encode("utf-16")),
        ("map-data", lambda text: zlib.compress(text.encode())),
        ("state.JSON", lambda text: f'{{"attributes": [], "map": {text}}}'.encode()),
    ],
)
def test_the_ways_in_which_a_map_is_saved(load, flat, name, encode):
    assert list(load(encode(json.dumps(document(flat()))), name)[0].rooms) == NAMES


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (["No", "007", "null"], None),
        (["a: b # c", "[x],{y}", "Küche $x^$ 'y' \"z\" \\"], None),
        (["Bed", "Bed", "Bed_2"], ["Bed", "Bed_3", "Bed_2"]),
        (["room_2", None, "charger"], ["room_2", "room_3", "charger_2"]),
        (["a\nkeep_out: []", "\x1b\ud800b\u2028c\xa0", 12], ["a keep_out: []", "b c", "12"]),
        (["x" * 200, "x" * 200, " "], ["x" * 80, "x" * 75 + "_2", "room_3"]),
    ],
)
def test_names_stay_text(load, flat, tmp_path, given, expected):
    assert list(load(document(flat(), names=given))[0].rooms) == (expected or given)
    assert list(yaml.safe_load((tmp_path / "home.yaml").read_text())["rooms"]) == (expected or given)


@pytest.mark.parametrize("marked", [0, 1, 2])
def test_floor_without_segments_is_divided_into_rooms(load, flat, marked):
    plan, _ = load(document(flat(), names=NAMES[:marked]))
    assert list(plan.rooms) == [*NAMES[:marked], *["room_1", "room_2", "room_3"][marked:]]


def test_segments_divide_an_open_space(load, draw):
    plan, _ = load(document(draw(10, 7).room(1, 1, 9, 6)))
    assert (list(plan.rooms), len(plan.doors)) == (NAMES, 3)


def test_a_blank_sill_is_floor_but_a_blank_chair_leg_and_a_shut_door_are_not(load, flat):
    drawing = flat().paint(205, 2, 2.45, 2.8, 2.65).paint(205, 3, 4, 3.1, 4.1).wall(6, 2.5, 6.8, 2.6)
    plan, result = load(document(drawing))
    assert plan.rooms == ("Kitchen", "Hall")
    assert plan.clearance_at(*at(3.05, 4.05)) < 0
    assert "sills at [27.4, -29.4]" in result.notes[0]
    assert result.survey.left_out[0].reason.startswith("Living room: no way in")


def test_a_virtual_wall_across_a_door_shuts_it(load, flat):
    plan, result = load(document(flat(), entity("virtual_wall", (5.8, 2.55), (7, 2.55))))
    assert (plan.rooms, len(plan.keep_out)) == (("Kitchen", "Hall"), 1)
    assert result.survey.left_out[0].reason == "Living room: no way in past the keep-out zones"


@pytest.mark.parametrize(
    ("point", "angle", "facing"),
    [((1.02, 4), None, 180), ((8.7, 4), 270, 0), ((4, 0.98), 0, -90), ((8.7, 5.7), 90, 0), ((8.7, 5.7), 180, 90)],
)
def test_the_charger_faces_the_wall_behind_the_dock(load, flat, point, angle, facing):
    plan, _ = load(document(flat(), entity("charger_location", point, angle=angle)))
    check_dock(plan)
    assert math.cos(plan.charger.heading - math.radians(facing)) > 0.999
    assert math.dist(plan.charger.point, at(*point)) < 0.25


def test_a_dock_that_cannot_be_used_is_reported(load, flat):
    plan, result = load(document(flat(), entity("charger_location", (-20, 20))))
    assert plan.charger is None
    assert "charger at [5, -12] is not used" in result.notes[0]


def test_a_type_that_is_not_known_is_reported(load, flat):
    entities = entity("no_go_zone", (3, 4)), entity("path", (2, 2)), entity(" Virtual_Wall", (3, 4), (4, 4))
    plan, result = load(document(flat(), *entities))
    assert (len(plan.keep_out), result.notes) == (1, ["Layers and entities of unknown types are ignored: no_go_zone."])


def runs(*values):
    return {"layers": [{"type": "floor", "compressedPixels": values}]}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"pixelSize": None}, "pixelSize: is missing"),
        ({"pixelSize": math.nan}, "pixelSize: should be"),
        ({"metaData": {"version": 3}}, r"metaData\.version: is 3"),
        ({"metaData": {"defaultMap": True}}, "placeholder"),
        ({"layers": []}, "layers: has no floor"),
        (runs(1, 2), r"layers\[0\]: compressedPixels: should be threes"),
        (runs(1, 2, -3), "should be threes"),
        (runs(1, "a", 3), r"layers\[0\]\.compressedPixels\[1\]"),
        (runs(1, 2, 10**30), r"compressedPixels\[2\]"),
        (runs(1, 2, 10**6), "150 m a side"),
        (runs(*[1, 2, 2000] * 10_000), "10 million pixels"),
        ({"entities": [{"type": "no_go_area", "points": [1, 2]}]}, r"entities\[0\]: points: a no_go_area needs 3"),
        (b"[" * 100_000, "nested far too deeply"),
        (b'{"layers": [', "not valid JSON"),
        (b'{"name": "\xe9"}', "not JSON text"),
        (b"[1, 2]", "not a Valetudo map"),
        (b'{"image": {"pixels": {}}}', "Valetudo RE"),
        (zlib.compress(b" " * 31_000_000, 1), "limit of 30 MB"),
    ],
    ids=lambda given: given if isinstance(given, str) else "",
)
def test_errors_name_the_file_and_the_field(load, flat, changes, message):
    with pytest.raises(InputError, match=r"vacuum\.json.*" + message):
        load(changes if isinstance(changes, bytes) else document(flat()) | changes)


def test_the_json_is_never_drawn_over(cli, load, flat, tmp_path):
    load(document(flat()))
    assert cli("show", tmp_path / "home.yaml", "--png", tmp_path / "vacuum.json").status == 2
    assert cli("import-map", tmp_path / "vacuum.json", "-o", tmp_path / "vacuum.json", "--force").status == 2
    assert json.loads((tmp_path / "vacuum.json").read_text())["pixelSize"] == 5
