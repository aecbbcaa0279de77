"""One table serves both tasks."""

import pytest

import robot_ql
from robot_ql import InputError, Recipe, findings

MORE = """
charger: {at: [0.3, 1.2], facing_deg: 180}
robot: {battery_minutes: 3}
simulation: {doors_open: {a-b: 0}, rubbish: {a: 6, b: 6, d: 6}}
"""


@pytest.mark.parametrize("recipe", [Recipe(), Recipe(goal="b"), Recipe(cells=0.6), Recipe(reward="textbook")])
def test_a_table_that_was_trained_to_go_can_collect(ring, recipe):
    table = robot_ql.train(ring(MORE), recipe, trips=10)
    assert findings(table.for_task("collect")).doors == findings(table).doors
    assert findings(table).doors["a-b"].open_chance < 0.6
    rollout = robot_ql.run(table, task="collect")
    assert (rollout.outcome, rollout.scores[0].pieces_brought_home > 0) == ("docked", True)


def test_a_table_that_was_trained_to_collect_can_go_and_knows_the_shut_door(cli, ring, tmp_path):
    path, world = tmp_path / "t.npz", ring(MORE.replace("minutes: 3", "minutes: 9"))
    cli("train", world, "-o", path, "--task", "collect", "--trips", 4)
    result = cli("run", path, "--task", "go", "--start", "charger", "--goal", "c", "--json")
    assert (result.status, result.json["rooms"]) == (0, ["a", "d", "c"])
    assert (
        cli("eval", path, "--task", "go", "--trips", 3, "--against", "planner", "--json").json["policies"]["learned"][
            "arrived"
        ]
        == 3
    )
    assert "--task go" in cli("run", path, "--goal", "c").err
    with pytest.raises(InputError, match="for_task"):
        robot_ql.load_table(path).q()


def test_training_may_go_on_with_the_other_task(cli, ring, tmp_path):
    path = tmp_path / "t.npz"
    cli("train", ring(MORE), "-o", path, "--trips", 4)
    assert (
        "4 trips and 2 missions"
        in cli("train", ring(MORE), "-o", path, "--resume", "--task", "collect", "--trips", 2).out
    )
    assert sum(room["pieces"] for room in cli("show", path, "--json").json["collecting"].values()) > 0
    assert "q" in cli("show", path, "--task", "go", "--json", "--png", tmp_path / "go.png").json
    cli("train", ring(MORE), "-o", path, "--trips", 0, "--reward", "textbook")
    assert "cannot change" in cli("train", ring(MORE), "-o", path, "--resume", "--task", "collect").err


def test_a_task_that_the_world_cannot_hold_is_refused(cli, six_rooms_table):
    assert "has no charger" in cli("run", six_rooms_table, "--task", "collect").err
    assert "Did you mean 'collect'" in cli("eval", six_rooms_table, "--task", "colect").err
