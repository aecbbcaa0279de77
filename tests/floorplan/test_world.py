import json
import math
import pickle
import re

import pytest
import shapely

from robot_ql import InputError, World, load_robot, load_world
from robot_ql.robot.spec import RobotFile
from robot_ql.shipped import shipped

TWO_ROOMS = "rooms:\n  a: {rect: [0, 0, 3, 3]}\n  b: {rect: [3, 0, 6, 3]}\n"
DOOR = "doors: [{at: [3, 1.5], width: 0.8}]\n"


def door_names(world):
    return [door.name for door in world.plan.doors]


def test_the_textbook_houses_have_the_textbook_doors():
    assert sorted(door_names(load_world("six_rooms"))) == ["A-E", "B-D", "B-F", "C-D", "D-E", "E-F"]
    assert door_names(load_world("four_rooms")) == ["0-1", "0-2", "1-2", "2-3"]


def test_the_first_listed_room_wins_and_walls_have_gaps_at_doors():
    plan = load_world("six_rooms").plan
    assert [plan.rooms[plan.room_at(*point)] for point in [(1, 5), (-1, 5), (8, 5)]] == ["A", "F", "F"]
    assert plan.clearance_at(1, 3.5) < 0
    assert plan.clearance_at(2, 3.5) == pytest.approx(0.4, abs=0.03)


def test_start_spots_are_centroids_unless_those_are_crowded(write_world):
    plan = load_world(write_world(TWO_ROOMS + DOOR + "obstacles: [{rect: [4, 1, 5, 2]}]")).plan
    assert plan.start_spot(0) == (1.5, 1.5, 0)
    assert plan.obstacles[0].distance(shapely.Point(plan.start_spot(1).point)) == pytest.approx(0.5, abs=0.05)


def test_room_names_stay_text(write_world):
    names = ["No", "007", "1e3", "Kök", "living room", "null", "[bold]"]
    rooms = "".join(
        f"  {json.dumps(name) if '[' in name else name}: [{2 * n}, 0, {2 * n + 2}, 2]\n" for n, name in enumerate(names)
    )
    assert list(load_world(write_world("rooms:\n" + rooms)).plan.rooms) == names


def test_a_file_saved_on_windows_reads_the_same(tmp_path, write_world):
    path = tmp_path / "windows.yaml"
    text = (
        "---\n"
        + (TWO_ROOMS + "\n" + DOOR).replace("rooms", "Rooms").replace("  ", "\xa0\xa0")
        + "obstacles:\n# none yet\n"
    )
    path.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    assert load_world(path).to_fields()["layout"] == load_world(write_world(TWO_ROOMS + DOOR)).to_fields()["layout"]


def test_a_door_joins_rooms_that_were_drawn_a_wall_apart(write_world):
    plan = load_world(write_world("rooms: {a: [0, 0, 3, 3], b: [3.2, 0, 6, 3]}\n" + DOOR)).plan
    assert plan.doors[0].centre.point == pytest.approx((3.1, 1.5))
    assert [plan.room_at(x, 1.5) for x in (3.03, 3.17)] == [0, 1]
    assert plan.clearance_at(3.1, 1.5) > 0.3


def test_a_door_in_a_slanted_wall_faces_across_it(write_world):
    rooms = "rooms: {a: {polygon: [[0, 0], [4, 0], [0, 4]]}, b: {polygon: [[4, 0], [4, 4], [0, 4]]}}\n"
    door = load_world(write_world(rooms + "doors: [{at: [2, 2], width: 0.8}]")).plan.doors[0]
    assert door.centre.heading == pytest.approx(math.pi / 4)


@pytest.mark.parametrize("y", [2.6, 2.603, 2.608])
def test_a_door_that_ends_at_a_corner_stays_straight(write_world, y):
    door = load_world(write_world(TWO_ROOMS + f"doors: [{{at: [3, {y}], width: 0.8}}]")).plan.doors[0]
    assert (*door.centre, door.bulge) == pytest.approx((3, y, 0, 0))


def test_two_doors_between_the_same_rooms_get_different_names(write_world):
    world = load_world(write_world(TWO_ROOMS + "doors: [{at: [3, 0.7], width: 0.7}, {at: [3, 2.3], width: 0.7}]"))
    assert door_names(world) == ["a-b", "a-b-2"]


def test_a_wall_thinner_than_a_grid_cell_still_blocks(write_world):
    assert load_world(write_world(TWO_ROOMS + "wall_thickness: 0.01")).plan.clearance_at(3, 1.5) < 0.03


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TWO_ROOMS + "dors: []", "unknown key 'dors'. Did you mean 'doors'"),
        (TWO_ROOMS + "  a: {rect: [6, 0, 9, 3]}", "line 4: 'a' is listed twice"),
        (TWO_ROOMS + "doors: [{at: [1.5, 1.5], width: 0.8}]", r"doors\[0\].*is on no wall"),
        (TWO_ROOMS + "doors: [{at: [0, 1.5], width: 0.8}]", "one side only"),
        (TWO_ROOMS + "doors: [{at: [3, 2.9], width: 0.8}]", "runs past the wall"),
        (TWO_ROOMS + "doors: [{at: [3, 1.5], width: 0.25}]", "door a-b.*too narrow"),
        (TWO_ROOMS + "doors: [{at: [3, 1.5], width: 0.8}, {at: [3, 1.6], width: 0.8}]", "overlaps the door"),
        (TWO_ROOMS + "doors: [{at: [3, 1.5]}]", r"doors\[0\].width: is missing"),
        (TWO_ROOMS + "doors:\n- at: [3, 1.5]\n  width: 0,8", "decimal point"),
        ("rooms: {a: {rect: [0, 0, nan, 3]}}", r"rooms.a.rect\[2\].*finite"),
        ("rooms: {a: {rect: [0, 0, .nan, 3]}}", r"rooms.a.rect\[2\]"),
        ("rooms: {a: {rect: [0, 0, 4000, 3500]}}", "millimetres"),
        ("rooms: {a: {rect: [3, 3, 0, 0]}}", "lower-left"),
        ("rooms: {a: {polygon: [[0, 0], [2, 2], [2, 0], [0, 2]]}}", "crosses itself"),
        ("rooms: {out: [0, 0, 9, 9], a: [1, 1, 3, 3]}", "rooms.a: is hidden"),
        ("rooms:\n\ta: [0, 0, 3, 3]", "line 2.*tabs"),
        ("", "expected one YAML document"),
        (TWO_ROOMS + "charger: {at: [0, 1], facing_deg: 180}", "charger.at"),
        (TWO_ROOMS + "charger: {at: [1, 1], facing_deg: 1e300}", "charger.facing_deg"),
        (TWO_ROOMS + DOOR + "simulation: {doors_open: {a-c: 0.5}}", "no door is called 'a-c'"),
        (TWO_ROOMS + DOOR + "simulation: {doors_open: {a-b: 20}}", "doors_open.a-b.*less than or equal to 1"),
        (TWO_ROOMS + DOOR + "simulation: {sills: {a-c: 1}}", "sills: no door is called 'a-c'"),
        (TWO_ROOMS + DOOR + "simulation: {sills: {a-b: 31}}", "sills.a-b.*less than or equal to 30"),
        (TWO_ROOMS + DOOR + "simulation: {sills: {a-b: 1, b-a: 2}}", "sills: a door is listed twice"),
        (TWO_ROOMS + "simulation: {rubbish: {A: 2}}", "Did you mean 'a'"),
        (TWO_ROOMS + "obstacles: [{circle: [1, 1, 0]}]", r"obstacles\[0\].*radius"),
        (TWO_ROOMS + "obstacles: [{circle: [1, 1, 1], rect: [0, 0, 1, 1]}]", "give one of"),
        (TWO_ROOMS + "spots: {a: [1, 1]}", "spots.a: a room or the charger has that name"),
        (TWO_ROOMS + "spots: {sink: [3, 1]}", "spots.sink.at: is not on open floor"),
        (TWO_ROOMS + "spots: {sink: {at: [1, 1], facing_deg: 1e9}}", "spots.sink.facing_deg"),
        (TWO_ROOMS + "spots: {sink: {at: [1000, 1500]}}", "spots.sink.at.*millimetres"),
        (TWO_ROOMS + "robot: {diameter: 200}", "robot: diameter"),
        (TWO_ROOMS + "keep_out: [[0, 100, 100, 200]]", r"keep_out\[0\]: lies in no room"),
        (TWO_ROOMS + DOOR + "simulation: {doors_open: {a-b: 0.1, b-a: 0.9}}", "listed twice"),
        (TWO_ROOMS + "doors: [{at: [3, 1.5], width: 0,8}]", "decimal point"),
        (TWO_ROOMS + "doors: [{at: [3, 1,5], width: 0.8}]", "decimal point"),
        (TWO_ROOMS + "robot:\n  track:\n  mass: 2", "'track' has no value"),
        ("rooms:\n" + "".join(f"  r{n}: [0, 0, 1, 1]\n" for n in range(501)), "limit of 500 entries"),
        (TWO_ROOMS + "robot: hrash", "Did you mean 'harsh'"),
        ("rooms: " + "[" * 30, "past the limit"),
        ("a0: &a0 [1, 1]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)), "past the limit"),
    ],
    ids=lambda value: value[-24:],
)
def test_bad_worlds_are_refused_with_their_cause(write_world, text, message):
    with pytest.raises(InputError, match=message):
        load_world(write_world(text))


@pytest.mark.parametrize(
    ("text", "field"),
    [
        ("obstacles: [[5, 2, 12000, 9000]]", "obstacles[0]"),
        ("obstacles: [[[1, 1], [2, 1], [2, 9000000]]]", "obstacles[0]"),
        ("obstacles: [[1000, 1000, 1500, 1500]]", "obstacles[0]"),
        ("keep_out: [[0, 0, 1, 1], [0, 0, 300, 110]]", "keep_out[1]"),
        ("keep_out: [[-4000, 0, 1, 1]]", "keep_out[0]"),
        ("keep_out: [[50, 50, 100, 100]]", "keep_out[0]"),
        ("simulation: {clutter: [[0, 0, 400, 400]]}", "simulation.clutter[0]"),
        ("simulation: {slow_floors: [{rect: [0, 0, 3000, 3000], speed: 0.5}]}", "simulation.slow_floors[0]"),
        ("doors: [{at: [3, 1.5], width: 800}]", "doors[0].width"),
        ("doors: [{at: [3, 1.5], width: 80}]", "doors[0].width"),
        ("doors: [{at: [300, 150], width: 0.8}]", "doors[0].at"),
        ("charger: {at: [300, 1000], facing_deg: 180}", "charger.at"),
        ("wall_thickness: 100", "wall_thickness"),
        ("robot: {wheel_radius: 35}", "robot: wheel_radius"),
        ("robot: {sonars: {max_range: 400}}", "robot: sonars.max_range"),
    ],
)
def test_lengths_in_other_units_are_named(write_world, text, field):
    with pytest.raises(InputError, match=rf"world\.yaml: {re.escape(field)}: .*divide millimetres by 1000"):
        load_world(write_world(TWO_ROOMS + text))


def test_a_zone_may_be_drawn_generously(write_world):
    plan = load_world(write_world(TWO_ROOMS + "keep_out: [[-1000, -1000, 1000, 1]]")).plan
    assert plan.clearance_at(1.5, 0.5) < 0 < plan.clearance_at(1.5, 2)


def test_a_door_may_be_named_by_its_rooms_in_either_order(write_world):
    world = load_world(write_world(TWO_ROOMS + DOOR + "simulation: {doors_open: {b-a: 0.5}, sills: {b-a: 2}}"))
    assert (world.simulation.doors_open, world.simulation.sills) == ({"a-b": 0.5}, {"a-b": 2})


def test_the_default_robot_file_states_the_defaults():
    assert load_robot("default") == RobotFile()


def test_a_robot_file_is_found_beside_its_world(write_world):
    write_world("top_speed: 5e-2", "slow.yaml")
    robot = load_world(write_world(TWO_ROOMS + "robot: slow.yaml")).plan.robot
    assert (robot.name, robot.top_speed, robot.diameter) == ("slow", 0.05, 0.2)


@pytest.mark.parametrize("name", shipped("world"))
def test_shipped_worlds_survive_being_stored_and_sent(name):
    world = load_world(name)
    fields = json.loads(json.dumps(world.to_fields()))
    assert World.from_fields(fields, name).to_fields() == fields
    assert pickle.loads(pickle.dumps(world)).to_fields() == fields


def test_rooms_that_lie_askew_side_by_side_are_not_filled_with_wall(write_world):
    """With these very corners, a floating-point union of the walls loses the last room."""
    a, b, c = (
        [-1.4518398480553958, 1.739250922095008],
        [1.4381011846466731, 4.151629433157272],
        [-0.6269402473284345, 6.625473376439135],
    )
    rooms = {
        "corridor": [[18.491175372603642, 15.435510139611731], [17.039335524548246, 17.17476106170674], a, [0, 0]],
        "one": [b, c, [-3.5168812800305034, 4.213094865376871], a],
        "two": [[4.328042217348742, 6.5640079442195365], [2.2630007853736345, 9.0378518875014], c, b],
    }
    plan = load_world(write_world(json.dumps({"rooms": rooms}))).plan
    assert max(plan.walls.intersection(floor).area / floor.area for floor in plan.floors) < 0.1


def test_a_circle_may_stand_wherever_a_rect_does(write_world):
    world = load_world(
        write_world("""
        rooms: {tower: {circle: [3, 3, 1.5]}, yard: [0, 0, 6, 6]}
        doors: [{at: [4.5, 3], width: 0.8}]
        obstacles: [{circle: [1, 1, 0.3]}]
        keep_out: [{circle: [5, 5, 0.4]}]
        simulation: {clutter: [{circle: [1, 5, 0.2]}], slow_floors: [{circle: [3, 3, 1], speed: 0.5}]}
        """)
    )
    plan = world.plan
    areas = [shape.area for shape in (plan.floors[0], *plan.obstacles, *plan.keep_out)]
    assert areas == pytest.approx([math.pi * radius**2 for radius in (1.5, 0.3, 0.4)], rel=0.005)
    assert World.from_fields(world.to_fields(), "").to_fields() == world.to_fields()
