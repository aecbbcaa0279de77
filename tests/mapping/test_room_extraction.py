import math

import numpy as np
import pytest
import shapely
from PIL import Image

from robot_ql.errors import InputError
from robot_ql.mapping.importer import import_map
from robot_ql.mapping.source import MapSource
from robot_ql.robot.spec import RobotSpec


def imported(drawing, picture=None, robot=None, **changes):
    return import_map(MapSource.open(drawing.save(picture, **changes)), drawing.folder / "world.yaml", robot)


def label_at(result, x, y):
    cell = result.map.resolution
    return np.asarray(result.label_image())[::-1][int(y / cell), int(x / cell)]


def door_rooms(result):
    return [door.rooms for door in result.plan.doors]


@pytest.mark.parametrize("resolution", [0.01, 0.03, 0.05, 0.1])
def test_rooms_and_doors_of_a_flat(flat, resolution):
    result = imported(flat(resolution=resolution))
    assert [result.plan.room_at(*point) for point in [(3, 4), (7, 4), (5, 1.5)]] == [0, 1, 2]
    assert [label_at(result, *point) for point in [(1.01, 4), (7, 4), (5, 1.5), (0.5, 4)]] == [1, 2, 3, 0]
    assert door_rooms(result) == [(0, 2), (1, 2)]
    for door, x in zip(result.plan.doors, (2.4, 6.4), strict=True):
        assert door.centre.point == pytest.approx((x, 2.55), abs=0.08)
        assert door.width == pytest.approx(0.8, abs=0.08)
    assert max(len(room.exterior.coords) for room in result.survey.rooms) <= 7


@pytest.mark.parametrize("degrees", [12, 45, 117])
def test_tilted_walls(flat, degrees):
    drawing = flat()
    result = imported(drawing, drawing.image().rotate(degrees, expand=True, fillcolor=205))
    assert len(result.plan.rooms) == 3
    assert [door.width for door in result.plan.doors] == pytest.approx([0.8, 0.8], abs=0.12)


@pytest.mark.parametrize("yaw", [3.14, 0.6])
def test_coordinates_are_in_the_maps_own_frame(flat, yaw):
    doors = [door.centre.point for door in imported(flat(), origin=[-7, 5, yaw]).plan.doors]
    for x in (2.4, 6.4):
        expected = complex(-7, 5) + complex(x, 2.55) * complex(math.cos(yaw), math.sin(yaw))
        assert min(abs(complex(*door) - expected) for door in doors) < 0.08


def test_furniture_splits_no_room_and_its_floor_is_labelled(flat):
    drawing = flat().wall(1, 5.4, 2.5, 6).wall(6.2, 3.6, 8, 4.8)
    for x in (2.5, 3, 3.5, 4):
        drawing.wall(x, 3.5, x + 0.1, 3.6).wall(x, 4.3, x + 0.1, 4.4)
    result = imported(drawing)
    assert door_rooms(result) == [(0, 2), (1, 2)]
    assert [label_at(result, *point) for point in [(1.2, 5.8), (3.05, 3.55), (7, 4)]] == [1, 1, 2]


def test_a_narrow_corridor_between_facing_doors_stays_whole(draw):
    drawing = draw(15, 10).room(1, 4.1, 13.3, 5.2)
    for x in (1, 4.1, 7.2, 10.3):
        drawing.room(x, 1, x + 3, 4).room(x, 5.3, x + 3, 8.3).floor(x + 0.2, 4, x + 1.6, 5.3)
    plan = imported(drawing).plan
    assert len(plan.rooms) == 9
    assert len(plan.doors_of[plan.room_at(7, 4.6)]) == 8


def test_a_hall_with_pillars_is_one_room(draw):
    drawing = draw(12, 8).room(1, 1, 11, 7)
    for x in (3, 5, 7, 9):
        drawing.wall(x, 3, x + 0.4, 3.4).wall(x, 5, x + 0.4, 5.4)
    result = imported(drawing)
    assert (result.plan.rooms, result.plan.doors) == (("room_1",), ())


def test_two_rooms_may_share_two_doors_but_a_crack_is_no_door(flat):
    result = imported(flat().floor(3.6, 2.5, 4.4, 2.6).floor(5, 4, 5.1, 4.45))
    assert door_rooms(result) == [(0, 2), (0, 2), (1, 2)]


@pytest.mark.parametrize(("width", "rooms"), [(0, 2), (0.3, 2), (0.35, 2), (0.4, 3)])
def test_a_room_behind_too_narrow_a_door_is_left_out_but_labelled(flat, width, rooms):
    result = imported(flat().wall(6 + width, 2.5, 6.8, 2.6))
    assert len(result.plan.rooms) == rooms
    assert label_at(result, 7, 4) == (2 if rooms == 3 else 3)
    assert [(each.number, round(each.area)) for each in result.survey.left_out] == [(3, 13)] * (3 - rooms)


def test_doors_are_judged_for_the_given_robot(flat):
    result = imported(flat().wall(6.5, 2.5, 6.8, 2.6), robot=RobotSpec(diameter=0.35))
    assert len(result.plan.rooms) == 2
    assert "0.55 m wide" in result.survey.left_out[0].reason


def test_a_room_starts_on_the_side_of_its_furniture_that_can_be_reached(flat):
    drawing = flat()
    for x in np.arange(1.25, 5, 0.45):
        drawing.wall(x, 3.7, x + 0.15, 3.85)
    result = imported(drawing)
    assert result.plan.start_spot(result.plan.room_at(3, 3)).y < 3.7
    assert [each.at[1] > 3.85 for each in result.survey.left_out] == [True]


def test_floor_that_is_only_reached_from_next_door_goes_to_that_room(flat):
    drawing = flat().floor(5, 5.1, 5.1, 5.9).wall(6, 2.5, 6.8, 2.6).floor(5, 2.7, 5.1, 3.5)
    for x in np.arange(1.25, 5, 0.45):
        drawing.wall(x, 4.8, x + 0.15, 4.95)
    plan = imported(drawing).plan
    assert plan.room_at(3, 5.5) == plan.room_at(7, 4) != plan.room_at(3, 4)


@pytest.mark.parametrize("has_door", [True, False])
def test_a_corridor_round_a_room(draw, has_door):
    drawing = draw(13, 13).room(1, 1, 12, 12).room(3, 3, 10, 10)
    result = imported(drawing.floor(6, 2.9, 6 + 0.8 * has_door, 3))
    assert len(result.plan.keep_out) == 1 - has_door
    corridor = result.plan.room_at(1.5, 6)
    assert len(result.plan.rooms) == corridor + 1 == 1 + has_door
    assert not shapely.box(3, 3, 10, 10).contains(shapely.Point(result.plan.start_spot(corridor).point))


def test_a_fan_of_rays_through_a_window_is_no_room(draw):
    drawing = draw(12, 8).room(1, 1, 6, 7)
    for step in np.arange(0, 4, 0.05):
        drawing.floor(6 + step, 3.6 - 0.45 * step, 6.05 + step, 4.4 + 0.45 * step)
    result = imported(drawing)
    assert len(result.plan.rooms) == 1
    assert [each.reason for each in result.survey.left_out] == ["only glimpsed through a gap"]


@pytest.mark.parametrize("front_door", [0, 0.9])
def test_the_white_paper_round_a_plan_is_no_room(flat, front_door):
    drawing = flat(background=255).floor(4, 0.9, 4 + front_door, 1)
    paper = Image.new("L", (400, 300), 255)
    paper.paste(drawing.image(), (100, 80))
    result = imported(drawing, paper)
    assert (len(result.plan.rooms), len(result.plan.doors), result.survey.left_out) == (3, 2, [])


def test_floor_too_small_for_the_robot_is_refused(draw):
    with pytest.raises(InputError, match=r"no room for the 0\.2 m robot.*Check resolution"):
        imported(draw(3, 3).room(1, 1, 2, 1.3))


def test_an_image_of_noise_is_refused(draw):
    noise = np.random.default_rng(0).choice(np.array([0, 255], np.uint8), (900, 900))
    with pytest.raises(InputError, match="km of edges"):
        imported(draw(1, 1), Image.fromarray(noise))


def test_a_room_drawn_with_grey_walls_is_not_taken_for_a_fan(flat):
    drawing = flat().paint(150, 5, 2.5, 9.1, 6.1).floor(5.1, 2.6, 9, 6).floor(6, 2.5, 6.8, 2.6)
    assert len(imported(drawing.paint(150, 4.8, 2.6, 5.1, 6)).plan.rooms) == 3
