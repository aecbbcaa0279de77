import math

import pytest
import shapely

from robot_ql.errors import InputError
from robot_ql.floorplan.world import load_world
from robot_ql.floorplan.world_file import Spot
from robot_ql.geometry import Pose
from robot_ql.inputs import Role, announce_output, one_command
from robot_ql.mapping.importer import import_map


def saved(drawing, *arguments, **options):
    result = import_map(drawing.save(), drawing.folder / "home.yaml", *arguments, **options)
    result.save()
    return load_world(drawing.folder / "home.yaml").plan, result.notes


def test_the_charger_spots_and_zones_are_written(flat):
    spots = {"No": Spot(at=(2, 5), facing_deg=45), "a: b": Spot(at=(7, 1.5))}
    plan, notes = saved(flat(), charger=Pose(8.7, 4, 0), spots=spots, keep_out=[shapely.box(3, 4, 4, 5)])
    assert (plan.charger, plan.layout.spots, notes) == (Pose(8.7, 4, 0), spots, [])
    assert [zone.bounds for zone in plan.keep_out] == [(3, 4, 4, 5)]


def test_the_charger_backs_off_a_dock_that_the_map_shows_as_wall(flat):
    plan, _ = saved(flat().wall(6.9, 5.85, 7.15, 6), charger=Pose(7, 5.78, math.pi / 2))
    assert plan.charger == pytest.approx((7, 5.75, math.pi / 2), abs=0.011)


def test_places_off_the_floor_become_comments(flat, tmp_path):
    plan, notes = saved(flat(), charger=Pose(0, 0, 0), spots={"shed": Spot(at=(90, 4)), "desk": Spot(at=(5.05, 4))})
    assert (plan.charger, plan.layout.spots, len(notes)) == (None, {}, 3)
    assert "# The spot shed at [90, 4] is not used" in (tmp_path / "home.yaml").read_text()


def test_a_robot_file_or_a_shipped_robot_is_named(flat, tmp_path):
    (tmp_path / "mine.yaml").write_text("diameter: 0.3\n")
    assert saved(flat(), tmp_path / "mine.yaml")[0].robot.diameter == 0.3
    assert "robot: mine.yaml\n" in (tmp_path / "home.yaml").read_text()
    assert saved(flat(), "lidar", force=True)[0].robot.lidar
    assert "robot: lidar\n" in (tmp_path / "home.yaml").read_text()


@pytest.mark.parametrize(
    ("earlier", "expected"),
    [
        ({"hall": (1, 1, 4, 2.5), "room_1": (5, 2.6, 9, 6)}, ("room_2", "room_1", "hall")),
        ({"both": (1, 2.6, 8, 6), "room_2": (20, 20, 22, 22)}, ("both", "room_3", "room_4")),
        ({"nook": (1, 5, 2, 6), "den": (1, 2.6, 5.3, 6)}, ("den", "room_2", "room_3")),
    ],
)
def test_rooms_keep_their_earlier_names_and_no_new_room_takes_one(flat, earlier, expected):
    plan, _ = saved(flat(), earlier_rooms={name: shapely.box(*box) for name, box in earlier.items()})
    assert plan.rooms == expected


def test_a_command_may_update_the_world_that_it_read(flat, tmp_path):
    saved(flat().wall(6, 2.5, 6.8, 2.6))
    with pytest.raises(InputError, match="exists"):
        saved(flat())
    with one_command():
        announce_output(tmp_path / "home.yaml", updates=Role.WORLD)
        before = load_world(tmp_path / "home.yaml").plan
        after, _ = saved(flat(), update=True, earlier_rooms=dict(zip(before.rooms, before.floors, strict=True)))
    assert after.rooms == ("room_1", "room_3", "room_2")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["home.yaml", "map.pgm", "map.yaml"]
