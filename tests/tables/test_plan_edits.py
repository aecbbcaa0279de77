"""An edited plan keeps all the experience that still applies."""

import copy
import json
import logging
from dataclasses import replace

import pytest

import robot_ql
from robot_ql import InputError, Recipe, findings
from robot_ql.floorplan.matching import Matching, match_plans
from robot_ql.hardware.online_learning import OnlineLearner
from robot_ql.tables.plan_edits import carry_over

HOME = {
    "rooms": {"hall": [0, 0, 2, 6], "kitchen": [2, 0, 6, 3], "bed": [2, 3, 6, 6]},
    "doors": [{"at": [2, 1.5], "width": 0.8}, {"at": [2, 4.5], "width": 0.8}, {"at": [5.4, 3], "width": 0.8}],
    "obstacles": [[3, 0, 4, 0.6]],
}
SECRETS = {"doors_open": {"kitchen-bed": 0.3}, "slow_floors": [{"rect": [2, 3, 6, 6], "speed": 0.5}]}


def save(folder, fields, name="edited.yaml"):
    (folder / name).write_text(json.dumps(fields))
    return folder / name


def trained(folder, recipe=None, trips=16, **more):
    """Half of its trips pass for a real robot's."""
    table = robot_ql.train(save(folder, HOME | {"simulation": SECRETS} | more, "home.yaml"), recipe, trips=trips)
    return table.with_history(tuple(each._replace(real=n % 2 == 1) for n, each in enumerate(table.history)))


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return trained(tmp_path_factory.mktemp("edits"))


def renamed(**names):
    return {"rooms": {names.get(name, name): shape for name, shape in HOME["rooms"].items()}}


def shifted():
    fields = copy.deepcopy(HOME)
    for numbers in (*fields["rooms"].values(), *fields["obstacles"], *(door["at"] for door in fields["doors"])):
        numbers[::2] = [x + 4 for x in numbers[::2]]
    return fields


def many_more_rooms():
    rooms = {f"cell {n}": [-2 * n - 2, 0, -2 * n, 2] for n in range(18)}
    return {
        "rooms": HOME["rooms"] | rooms,
        "doors": HOME["doors"] + [{"at": [-2 * n, 1], "width": 0.8} for n in range(18)],
    }


EDITS = {
    "renamed": renamed(kitchen="galley"),
    "names swapped": renamed(kitchen="bed", bed="kitchen"),
    "all renamed": renamed(hall="1", kitchen="2", bed="3"),
    "reordered": {"rooms": dict(reversed(HOME["rooms"].items())), "doors": HOME["doors"][::-1]},
    "furniture": {"obstacles": [[3, 1, 4, 2], {"circle": [4, 4.5, 0.3]}]},
    "keep-out": {"keep_out": [[0, 5.2, 1, 6]]},
    "charger": {"charger": {"at": [0.3, 1], "facing_deg": 180}},
    "spot": {"spots": {"mat": {"at": [1, 1]}}},
    "door": {"doors": [{"at": [2.7, 3], "width": 0.8}, *HOME["doors"]]},
    "door moved": {"doors": [{"at": [2, 2.3], "width": 0.9}, *HOME["doors"][1:]]},
    "room": {
        "rooms": {"bath": [6, 0, 8, 3]} | HOME["rooms"],
        "doors": [{"at": [6, 1.5], "width": 0.8}, *HOME["doors"]],
    },
    "many rooms": many_more_rooms(),
    "origin": shifted(),
    "origin and names": shifted() | {"rooms": dict(zip(("hall", "1", "2"), shifted()["rooms"].values(), strict=True))},
}


def door_odds(table):
    """Of the doors that have been tried, whatever they are called."""
    doors, found = table.world.plan.doors, findings(table).doors
    return sorted(found[door.name] for door in doors if found[door.name].times_tried)


@pytest.mark.parametrize("edit", EDITS.values(), ids=EDITS)
def test_every_surviving_door_keeps_its_odds_and_every_room_its_pace(table, tmp_path, edit):
    edited, changes, dropped = carry_over(table, robot_ql.load_world(save(tmp_path, HOME | edit)))
    robot_ql.save_table(edited, tmp_path / "t.npz")
    edited = robot_ql.load_table(tmp_path / "t.npz")
    assert (edited.trips, edited.real_trips, dropped, bool(changes)) == (16, 8, [], True)
    assert door_odds(edited) == door_odds(table)
    plan = edited.world.plan
    (unreliable,) = findings(edited).unreliable_doors
    assert plan.doors[plan.door_number(unreliable, "")].centre.x % 4 == pytest.approx(1.4)
    ((slow, pace),) = findings(edited).slow_rooms.items()
    assert plan.floors[plan.rooms.index(slow)].bounds[1::2] == (3, 6)
    assert pace == pytest.approx(findings(table).paces["bed"], rel=0.1)


def test_a_renamed_room_has_the_same_values(table, tmp_path):
    edited = robot_ql.resume(table, save(tmp_path, HOME | EDITS["renamed"]), trips=0)
    assert list(edited.q("galley")["hall"].values()) == pytest.approx(
        list(table.q("kitchen")["hall"].values()), abs=0.01
    )


@pytest.mark.parametrize("recipe", [Recipe(cells=0.6), Recipe(goal="kitchen", reward="textbook")])
def test_cells_and_textbook_tables_are_carried_over_too(tmp_path, recipe):
    table = trained(tmp_path, recipe, trips=10)
    edited, _, dropped = carry_over(table, robot_ql.load_world(save(tmp_path, HOME | EDITS["renamed"])))
    assert (door_odds(edited), dropped) == (door_odds(table), [])
    now, before = ([max(row.values()) for row in q.values()] for q in (edited.q("galley"), table.q("kitchen")))
    assert now == pytest.approx(before, abs=0.02)


def test_what_a_removed_door_takes_with_it_is_named(cli, table, tmp_path):
    robot_ql.save_table(table, tmp_path / "t.npz")
    world = save(tmp_path, HOME | {"doors": HOME["doors"][1:]})
    result = cli("train", world, "-o", tmp_path / "t.npz", "--resume", "--trips", 2, "--json")
    assert result.json["trips"] == 18
    assert "The door hall-kitchen is gone." in result.err
    assert any("of the door hall-kitchen" in each and "real robot" in each for each in result.json["dropped"])
    assert (
        findings(robot_ql.load_table(tmp_path / "t.npz")).doors["kitchen-bed"] == findings(table).doors["kitchen-bed"]
    )


def test_a_room_that_is_split_keeps_its_doors(table, tmp_path, caplog):
    rooms = HOME["rooms"] | {"kitchen": [2, 0, 4.6, 3], "larder": [4.6, 0, 6, 3]}
    world = save(tmp_path, HOME | {"rooms": rooms, "doors": [*HOME["doors"], {"at": [4.6, 1.5], "width": 0.8}]})
    with caplog.at_level(logging.INFO, "robot_ql"):
        edited = robot_ql.resume(table, world, trips=0)
    assert findings(edited).doors["bed-larder"] == findings(table).doors["kitchen-bed"]
    assert "The room larder is new." in caplog.messages
    assert any(each.levelname == "WARNING" and "timings" in each.message for each in caplog.records)


def test_a_renamed_room_keeps_its_rubbish(tmp_path):
    more = {"charger": {"at": [0.3, 1], "facing_deg": 180}, "robot": {"battery_minutes": 5}}
    table = trained(tmp_path, Recipe(task="collect"), 2, simulation={"rubbish": {"kitchen": 20}}, **more)
    edited = robot_ql.resume(table, save(tmp_path, HOME | more | EDITS["renamed"]), trips=0)
    assert findings(edited).collecting["galley"] == findings(table).collecting["kitchen"]
    assert findings(edited).collecting["galley"].pieces > 8


def test_another_building_is_refused(table):
    with pytest.raises(InputError, match="another building"):
        robot_ql.resume(table, "house", trips=0)


def test_a_robot_that_is_driving_while_the_plan_is_edited_adds_its_trip_to_the_new_one(table, tmp_path):
    path = tmp_path / "t.npz"
    robot_ql.save_table(replace(table, bases={}), path)
    learner = OnlineLearner(path, robot_ql.load_table(path), pytest.fail)
    robot_ql.save_table(
        robot_ql.resume(robot_ql.load_table(path), save(tmp_path, HOME | EDITS["all renamed"]), trips=0), path
    )
    assert learner.add(table.history[1]).world.plan.rooms == ("hall", "kitchen", "bed")
    stored = robot_ql.load_table(path)
    assert (stored.trips, stored.history[-1]) == (17, stored.history[1])


def test_a_row_of_rooms_that_is_renumbered_has_not_moved(tmp_path):
    def offices(first):
        rooms = {f"o{first + n}": [3 * n, 2, 3 * n + 3, 5] for n in range(5)}
        return {
            "rooms": {"way": [0, 0, 15, 2]} | rooms,
            "doors": [{"at": [3 * n + 1.5, 2], "width": 0.8} for n in range(5)],
        }

    old, new = (robot_ql.load_world(save(tmp_path, offices(first))).plan for first in (1, 2))
    assert match_plans(old, new) == Matching.of_itself(old)


@pytest.mark.parametrize("up", [2, 3])
def test_a_new_origin_is_found_among_other_edits(table, tmp_path, up):
    rooms = {"hall": [0, up, 2, 6 + up], "kitchen": [2, up, 6, 3.6 + up], "bed": [2, 3.6 + up, 6, 6 + up]}
    doors = [{"at": [x, y + up], "width": 0.8} for x, y in [(2, 1.5), (2, 4.5), (5.4, 3.6)]]
    edited, changes, dropped = carry_over(table, robot_ql.load_world(save(tmp_path, {"rooms": rooms, "doors": doors})))
    assert (findings(edited).doors, changes[0], dropped) == (
        findings(table).doors,
        f"The whole plan has moved by 0, {up}.",
        [],
    )


def test_real_experience_that_an_edit_drops_is_kept_in_a_copy(table, tmp_path):
    path = tmp_path / "t.npz"
    robot_ql.save_table(replace(table, bases={}), path)
    for edit in (EDITS["furniture"], {"doors": HOME["doors"][1:]}):
        assert not (tmp_path / "t-before.npz").exists()
        robot_ql.save_table(robot_ql.resume(robot_ql.load_table(path), save(tmp_path, HOME | edit), trips=0), path)
    assert findings(robot_ql.load_table(tmp_path / "t-before.npz")).doors == findings(table).doors


def test_a_real_trip_that_ends_while_an_edited_plan_is_trained_is_merged(table, tmp_path):
    path = tmp_path / "t.npz"
    robot_ql.save_table(replace(table, bases={}), path)
    edited = robot_ql.resume(robot_ql.load_table(path), save(tmp_path, HOME | EDITS["all renamed"]), trips=2)
    OnlineLearner(path, robot_ql.load_table(path), pytest.fail).add(table.history[1]._replace(draw=0))
    merged = robot_ql.save_table(edited, path).table
    assert (merged.trips, merged.real_trips, merged.world.plan.rooms) == (19, 9, ("1", "2", "3"))
    assert merged.history[16].traversals == merged.history[1].traversals
