"""Exploring, in the simulator and on emulated serial robots. All of it is judged by the true world."""

import io
import json
import math
import signal

import numpy as np
import pytest
import shapely

import robot_ql
from firmware_bridge.emulator.lidar import EmulatedLidar
from robot_ql.floorplan.ros_map import read_whole_map
from robot_ql.supervisor.events import Observer

from .test_other_robots import room_of, stand_in

FLAT = """
rooms:
  hall: {rect: [0, 0, 2, 5]}
  kitchen: {rect: [2, 0, 5, 2.2]}
  bedroom: {rect: [2, 2.2, 5.6, 5]}
doors:
  - {at: [2, 1.2], width: 0.8}
  - {at: [2, 4.2], width: 0.8}
obstacles: [{rect: [4.2, 0, 5, 0.6]}]
"""
CHARGER = "charger: {at: [0.3, 2.6], facing_deg: 180}\n"
ASKEW = robot_ql.Pose(1.0, 1.5, 0.6)


@pytest.fixture
def flat(write_world):
    return lambda more="": write_world(FLAT + more, "true.yaml")


def cells_in_the_true_frame(path, start):
    """The centres of a map's free cells and of its occupied ones."""
    map = read_whole_map(path)
    points = (map.to_frame((np.argwhere(each)[:, ::-1] + 0.5) * 0.05) for each in (map.free, map.occupancy > 65))
    return [shapely.points([start.ahead(*point).point for point in each.tolist()]) for each in points]


def share_mapped(world, room, free):
    floor = (
        world.plan.floors[world.plan.rooms.index(room)]
        .difference(shapely.union_all(world.plan.obstacles))
        .buffer(-0.15)
    )
    return shapely.contains(floor, free).sum() * 0.05**2 / floor.area


def surfaces_of(world):
    return shapely.union_all([world.plan.walls, *world.plan.obstacles]).boundary


def last_true_pose(trace):
    return json.loads(trace.read_text().splitlines()[-1])["true"]


def test_it_maps_a_flat_from_an_askew_start_and_comes_back(cli, flat, tmp_path):
    true, output, trace = flat("simulation: {doors_open: {hall-kitchen: 0.01}}"), tmp_path / "home.yaml", tmp_path / "t"
    start = f"1,1.5,{math.degrees(ASKEW.heading)}"
    result = cli(
        "explore", true, "-o", output, "--start", start, "--trace", trace, "--record", tmp_path / "r", "--json"
    )
    assert (result.status, result.json["collisions"], len(result.json["rooms"]), len(result.json["doors"])) == (
        0,
        0,
        3,
        2,
    )
    assert last_true_pose(trace) == pytest.approx(ASKEW, abs=0.07)

    world, (free, walls) = robot_ql.load_world(true), cells_in_the_true_frame(tmp_path / "home.map.yaml", ASKEW)
    assert min(share_mapped(world, room, free) for room in world.plan.rooms) > 0.98
    assert shapely.distance(walls, surfaces_of(world)).max() < 0.05
    assert robot_ql.load_world(output).robot.lidar
    assert cli("map", tmp_path / "r", "-o", tmp_path / "again.yaml").status == 0


def test_a_robot_that_began_docked_ends_docked_and_its_world_has_the_charger(flat, tmp_path):
    result = robot_ql.explore(flat(CHARGER), tmp_path / "home.yaml", trace=tmp_path / "t")
    assert (result.success, result.collisions) == (True, 0)
    assert last_true_pose(tmp_path / "t")[:2] == pytest.approx((0.3, 2.6), abs=0.03)
    table = robot_ql.train(tmp_path / "home.yaml", trips=0)
    assert table.world.plan.charger == pytest.approx((0, 0, 0), abs=0.12)
    assert robot_ql.run(table, table.world.plan.rooms[0], "charger").outcome == "docked"


def test_a_later_run_extends_the_map_keeps_the_owners_edits_and_stays_out_of_their_zones(flat, tmp_path):
    true, output, start = flat(), tmp_path / "home.yaml", robot_ql.Pose(1, 1.5, 0)
    first = robot_ql.explore(true, output, start, shut=["hall-bedroom"]).world.plan
    assert len(first.rooms) == 2
    kitchen = first.rooms[first.room_at(2.5, -0.4)]
    edited = output.read_text().replace(f"  {kitchen}:", "  Küche:") + "# my note\nspots: {sink: [2.5, 0]}\n"
    output.write_text(edited + "keep_out: [{rect: [-1, -1.5, 1, -0.8]}]\n")

    result = robot_ql.explore(true, output, robot_ql.Pose(0.8, 3.5, 2.0), trace=tmp_path / "t")
    plan = robot_ql.load_world(output).plan
    assert (result.success, result.extended, len(plan.rooms), list(plan.layout.spots)) == (True, True, 3, ["sink"])
    assert plan.rooms[plan.room_at(2.5, -0.4)] == "Küche"
    assert shapely.union_all(plan.keep_out).contains(shapely.Point(0, -1.2))
    assert result.pose == pytest.approx((-0.2, 2.0, 2.0), abs=0.08)
    free, walls = cells_in_the_true_frame(tmp_path / "home.map.yaml", start)
    assert share_mapped(robot_ql.load_world(true), "bedroom", free) > 0.98
    assert shapely.distance(walls, surfaces_of(robot_ql.load_world(true))).max() < 0.06
    assert "# my note" in (tmp_path / "home-before.yaml").read_text()
    assert len(robot_ql.load_world(tmp_path / "home-before.yaml").plan.rooms) == 2


def test_a_finished_map_is_toured_again_for_a_door_that_has_opened_out_of_sight(flat, tmp_path):
    true, output, start = flat(), tmp_path / "home.yaml", robot_ql.Pose(3.5, 1.5, 0)
    assert len(robot_ql.explore(true, output, start, shut=["hall-bedroom"]).world.plan.rooms) == 2
    doors = robot_ql.explore(true, output, start).world.plan.doors
    assert [door.width for door in doors] == pytest.approx([0.8, 0.8], abs=0.15)


def test_a_zone_across_the_only_way_keeps_it_from_what_lies_beyond(flat, tmp_path):
    stairs, output, start = "keep_out: [{rect: [0, 3.2, 2, 3.7]}]", tmp_path / "home.yaml", robot_ql.Pose(1, 1.5, 0)
    robot_ql.explore(flat(), output, start, shut=["hall-bedroom"])
    unwarned = robot_ql.explore(flat(stairs), tmp_path / "unwarned.yaml", start)
    assert (unwarned.keep_out_entries > 0, unwarned.success) == (True, False)
    output.write_text(output.read_text() + "keep_out: [{rect: [-1, 1.7, 1, 2.2]}]\n")
    result = robot_ql.explore(flat(stairs), output, start)
    assert (result.success, result.keep_out_entries) == (True, 0)


TWO = "rooms: {a: {rect: [0, 0, 4, 3]}, b: {rect: [4, 0, 9, 3]}}\ndoors: [{at: [4, 1.5], width: 0.8}]\n"


@pytest.mark.parametrize(
    ("more", "edit", "first", "second"),
    [
        ("charger: {at: [0.3, 1.5], facing_deg: 180}", "", "charger", "3.6,1.5,0"),
        ("", "spots: {desk: [1, 1]}\n", "2,1.5,0", "2,1.5,180"),
    ],
)
def test_it_never_extends_a_symmetric_room_the_wrong_way_round(write_world, tmp_path, more, edit, first, second):
    true, output = robot_ql.load_world(write_world(TWO + more)), tmp_path / "home.yaml"
    robot_ql.explore(true, output, first, shut=["a-b"])
    output.write_text(output.read_text() + edit)
    result, frame = robot_ql.explore(true, output, second), true.plan.start_pose(first)
    free = cells_in_the_true_frame(tmp_path / "home.map.yaml", frame)[0]
    assert shapely.dwithin(shapely.union_all(true.plan.floors), free, 0.1).mean() > 0.99
    assert (share_mapped(true, "b", free) > 0.9) == result.success


def test_a_zone_that_cuts_off_a_larger_room_leaves_the_robots_own_and_the_copy_opens(write_world, tmp_path):
    true, output = write_world(TWO + "charger: {at: [0.3, 1.5], facing_deg: 180}"), tmp_path / "home.yaml"
    robot_ql.explore(true, output)
    edited = output.read_text().replace("name: home", "name: My flat").replace("map: ", '"Map":\n  ')
    output.write_text(edited + "keep_out: [{rect: [-4.2, -0.6, -3.2, 0.6]}]\n")
    result = robot_ql.explore(true, output)
    world = robot_ql.load_world(output)
    assert (world.name, len(world.plan.rooms), world.plan.charger_room) == ("My flat", 1, 0)
    assert any("No room is now called" in note for note in result.world.notes)
    assert tmp_path / "home-before.map.yaml" in dict(robot_ql.load_world(tmp_path / "home-before.yaml").sources)


def test_a_forced_run_that_is_cut_short_keeps_the_whole_world_beside_it(flat, tmp_path):
    class Impatient(Observer):
        def tick(self, tick, room):
            if 3 < tick.time < 3.15:
                signal.raise_signal(signal.SIGINT)

    robot_ql.explore(flat(), tmp_path / "home.yaml", ASKEW)
    assert not robot_ql.explore(flat(), tmp_path / "home.yaml", ASKEW, force=True, observer=Impatient()).extended
    assert len(robot_ql.load_world(tmp_path / "home-before.yaml").plan.rooms) == 3
    with pytest.raises(robot_ql.InputError, match="two of the outputs"):
        robot_ql.explore(flat(), tmp_path / "new.yaml", trace=tmp_path / "new.map.pgm")


def test_ctrl_c_keeps_the_map_so_far_and_a_later_run_finishes_it(flat, tmp_path):
    class Impatient(Observer):
        def tick(self, tick, room):
            if 6 < tick.time < 6.15:
                signal.raise_signal(signal.SIGINT)

    true, output = flat(), tmp_path / "home.yaml"
    result = robot_ql.explore(true, output, ASKEW, observer=Impatient())
    assert (result.outcome, result.seconds < 6.3) == ("interrupted", True)
    world, free = robot_ql.load_world(true), cells_in_the_true_frame(tmp_path / "home.map.yaml", ASKEW)[0]
    assert share_mapped(world, "hall", free) > 0.9 > share_mapped(world, "bedroom", free)
    assert len(robot_ql.explore(true, output, "hall").world.plan.rooms) == 3
    assert share_mapped(world, "bedroom", cells_in_the_true_frame(tmp_path / "home.map.yaml", ASKEW)[0]) > 0.98


def test_in_another_building_it_stays_put_and_leaves_the_map_alone(cli, flat, ring, tmp_path):
    output = tmp_path / "home.yaml"
    robot_ql.explore(flat(), output, ASKEW, shut=["hall-bedroom", "hall-kitchen"])
    before = {path: path.read_bytes() for path in tmp_path.glob("home*")}
    result = cli("explore", ring(), "-o", output)
    assert (result.status, "has not moved" in result.err) == (1, True)
    assert {path: path.read_bytes() for path in tmp_path.glob("home*")} == before
    assert len(cli("explore", ring(), "-o", output, "--force", "--json").json["rooms"]) == 4


def test_it_goes_round_what_its_plan_never_had_and_turns_back_for_its_battery(flat, tmp_path):
    legs = ", ".join(f"{{circle: [{x}, {y}, 0.015]}}" for x in (0.8, 1.2) for y in (2.8, 3.2))
    result = robot_ql.explore(
        flat(f"simulation: {{clutter: [{legs}], sills: {{hall-kitchen: 1}}}}"), tmp_path / "a.yaml", ASKEW
    )
    assert (result.success, result.collisions, len(result.world.plan.rooms)) == (True, 0, 3)
    with stand_in(flat(), ASKEW, lidar="ld06") as emulation:
        weak = robot_ql.load_robot("default").model_copy(update={"battery_minutes": 2.0})
        result = robot_ql.explore(emulation.connection, tmp_path / "b.yaml", robot=weak, stairs_barred=True)
    assert (result.outcome, result.seconds < 120) == ("battery", True)
    assert emulation.simulator.pose == pytest.approx(ASKEW, abs=0.08)


def test_explore_train_and_deploy_on_the_emulated_ros_arduino_bridge_robot(cli, command, flat, tmp_path):
    home, table = tmp_path / "home.yaml", tmp_path / "home.npz"
    with stand_in(flat(), ASKEW, lidar="ld06") as emulation:
        explored = command(emulation, "explore", "-o", home, "--yes", "--json")
        assert (explored.status, "collisions" in explored.json) == (0, False), explored.err
        assert cli("train", home, "-o", table, "--trips", 4).status == 0
        plan = robot_ql.load_world(home).plan
        bedroom = plan.rooms[plan.room_at(*ASKEW.offset_of(4, 3.5))]
        assert command(emulation, "deploy", table, "--goal", bedroom).status == 0
    assert (room_of(emulation), emulation.simulator.collisions) == ("bedroom", 0)


@pytest.mark.parametrize("answer", ["n\n", "\n", ""])
def test_a_serial_robot_does_not_move_until_the_stairs_are_said_to_be_barred(
    command, flat, tmp_path, monkeypatch, answer
):
    monkeypatch.setattr("sys.stdin", io.StringIO(answer))
    with stand_in(flat(), ASKEW, lidar="ld06") as emulation:
        result = command(emulation, "explore", "-o", tmp_path / "home.yaml")
    assert (result.status, "stairs" in result.err, emulation.simulator.time < 0.1) == (2, True, True)
    assert not list(tmp_path.glob("home*"))


def test_a_fault_keeps_the_map_so_far(flat, tmp_path, monkeypatch):
    class Unplugger(Observer):
        def tick(self, tick, room):
            if tick.time > 8:
                monkeypatch.setattr(EmulatedLidar, "exchange", lambda *_: b"")

    with stand_in(flat(), ASKEW, lidar="ld06") as emulation:
        result = robot_ql.explore(
            emulation.connection, tmp_path / "home.yaml", stairs_barred=True, observer=Unplugger()
        )
    assert (result.outcome, "lidar" in result.fault) == ("fault", True)
    assert (
        share_mapped(robot_ql.load_world(flat()), "hall", cells_in_the_true_frame(tmp_path / "home.map.yaml", ASKEW)[0])
        > 0.9
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-o {home}", "Give either a WORLD"),
        ("{true} --port loop:// -o {home}", "Give either a WORLD"),
        ("{true} -o {true} --force", "An output never replaces an input"),
        ("four_rooms -o {true}", "has no map to extend"),
        ("{true} -o {home}.txt", "End the name with .yaml"),
        ("{true} -o {home} --robot default", "has no lidar"),
        ("{true} -o {home} --trace {home}", "two of the outputs"),
        ("{true} -o {home} --lidar ld06:x", "go with --port"),
        ("--port loop:// -o {home} --yes", "needs a lidar"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(cli, flat, tmp_path, options, message):
    result = cli("explore", *options.format(true=flat(), home=tmp_path / "home.yaml").split())
    assert (result.status, message in result.err) == (2, True), result.err
    assert [path.name for path in tmp_path.iterdir()] == ["true.yaml"]
    assert (tmp_path / "true.yaml").read_text() == FLAT
