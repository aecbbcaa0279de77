"""The robot knows only its table's plan, and is judged in a true world that may differ from it."""

import pytest

import robot_ql

PLAN = """
rooms: {hall: [0, 0, 2, 6], kitchen: [2, 0, 6, 3], bed: [2, 3, 6.6, 6]}
doors: [{at: [2, 1.5], width: 0.8}, {at: [2, 4.5], width: 0.8}, {at: [5.4, 3], width: 0.8}]
"""


@pytest.fixture
def table(write_world):
    return robot_ql.train(write_world(PLAN, "plan.yaml"), trips=0)


def test_a_door_that_is_bricked_up_is_found_shut_and_that_is_no_false_claim(table, write_world):
    true = write_world(PLAN.replace("{at: [2, 1.5], width: 0.8}, ", ""))
    rollout = robot_ql.run(table, "1,1,0", "kitchen", world=true)
    assert (rollout.success, rollout.rooms, rollout.false_claims) == (True, ["hall", "bed", "kitchen"], 0)
    assert "found hall-kitchen shut" in [remark.reason for remark in rollout.remarks]
    figures = robot_ql.evaluate(table, world=true, trips=8, against=["planner", "informed"]).policies
    assert [each["arrived"] for each in figures.values()] == [8, 8, 8]
    assert figures["informed"]["mean_seconds"] < 0.9 * figures["planner"]["mean_seconds"]


def test_a_door_that_the_plan_lacks_is_not_used(write_world):
    table = robot_ql.train(write_world(PLAN.replace("{at: [2, 1.5], width: 0.8}, ", ""), "plan.yaml"), trips=0)
    assert robot_ql.run(table, "hall", "kitchen", world=write_world(PLAN)).rooms == ["hall", "bed", "kitchen"]


def test_rooms_and_doors_may_be_in_any_order_and_a_little_out(cli, table, write_world, tmp_path):
    true = write_world("""
        rooms: {up: [0, 6.1, 2, 8], bed: [2.04, 3.05, 6.7, 6.1], kitchen: [2.04, 0, 6.1, 3.05], hall: [0, 0, 2.04, 6.1]}
        doors: [{at: [5.45, 3.05], width: 0.8}, {at: [2.04, 4.55], width: 0.8}, {at: [2.04, 1.5], width: 0.8}]
        obstacles: [{circle: [3.5, 1.5, 0.25]}]
        """)
    robot_ql.save_table(table, tmp_path / "t.npz")
    options = "--start", "kitchen", "--goal", "hall", "--shut", "kitchen-hall", "--png", tmp_path / "run.png"
    result = cli("run", tmp_path / "t.npz", "--world", true, *options, "--json").json
    assert (result["outcome"], result["rooms"], result["false_claims"]) == ("arrived", ["kitchen", "bed", "hall"], 0)
    assert (
        cli("eval", tmp_path / "t.npz", "--world", true, "--trips", 6, "--json").json["policies"]["learned"]["arrived"]
        == 6
    )


def test_a_zone_that_only_the_true_world_has_is_entered_and_counted(table, write_world):
    rollout = robot_ql.run(table, "1,1.5,0", "kitchen", world=write_world(PLAN + "keep_out: [[1.5, 1, 1.8, 2]]"))
    assert (rollout.outcome, rollout.success, rollout.scores[0].keep_out_entries) == ("arrived", False, 1)


def test_rooms_are_matched_by_name(table, write_world):
    true = write_world(PLAN.replace("kitchen", "x").replace("bed", "kitchen").replace("x:", "bed:"))
    rollout = robot_ql.run(table, "hall", "kitchen", world=true)
    assert (rollout.outcome, rollout.success, rollout.false_claims) == ("arrived", False, 1)
    with pytest.raises(robot_ql.InputError, match="has no room called 'bed'"):
        robot_ql.run(table, "hall", "bed", world=write_world(PLAN.replace("bed", "study")))


def test_the_robots_own_code_is_not_given_its_imperfections():
    world = robot_ql.load_world("house").with_robot(robot_ql.load_robot("harsh"))
    assert world.robot.imperfections.latency_ticks == 1
    assert not hasattr(world.plan.robot, "imperfections")


def test_the_true_world_may_have_another_origin_and_a_charger_of_its_own(table, write_world):
    true = write_world("""
        rooms: {hall: [10, -3, 12, 3], kitchen: [12, -3, 16, 0], bed: [12, 0, 16.6, 3]}
        doors: [{at: [12, -1.5], width: 0.8}, {at: [12, 1.5], width: 0.8}, {at: [15.4, 0], width: 0.8}]
        charger: {at: [10.3, -2], facing_deg: 180}
        """)
    for start in ("charger", "11,2,90"):
        rollout = robot_ql.run(table, start, "3,5", world=true, record=True)
        assert (rollout.success, rollout.false_claims) == (True, 0)
        assert rollout.trail[-1] == pytest.approx((13, 2), abs=0.1)
    assert (
        robot_ql.evaluate(table, world=true, trips=3, against=["informed"]).policies["learned"]["position_error_p95"]
        < 0.05
    )


def test_a_trip_needs_two_rooms_that_both_have(table, write_world):
    with pytest.raises(robot_ql.InputError, match="no two"):
        robot_ql.evaluate(table, world=write_world(PLAN.replace("kitchen", "k").replace("bed", "b")))


@pytest.mark.parametrize("robot", ["default", "lidar"])
def test_furniture_that_has_moved_does_not_make_it_lose_itself(write_world, robot):
    drawn, true = (f"{PLAN}robot: {robot}\nobstacles: [{{circle: {at}}}]" for at in ([4, 1.2, 0.4], [3.6, 1.8, 0.3]))
    table = robot_ql.train(write_world(drawn, "plan.yaml"), trips=0)
    rollout = robot_ql.run(table, "1,1,0", "5.7,0.3,-90", world=write_world(true))
    assert (rollout.success, rollout.rooms) == (True, ["hall", "kitchen"])
