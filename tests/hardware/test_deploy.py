import json
import math
import subprocess
import sys
import textwrap
import time

import pytest

import robot_ql
from firmware_bridge.emulator import Hardware, Miswiring
from firmware_bridge.toolchain.sources import firmware_sources
from robot_ql.backends.logs import read_log
from robot_ql.hardware.deployment import Observer, deploy
from robot_ql.tables.table import Recipe

FLAT = """
rooms:
  hall: {rect: [0, 0, 1.8, 1.6]}
  kitchen: {rect: [1.8, 0, 3.4, 1.6]}
doors:
  - {at: [1.8, 0.8], width: 0.8}
charger: {at: [0.3, 0.8], facing_deg: 180}
robot: {battery_minutes: 3}
simulation: {rubbish: {kitchen: 8}}
"""


@pytest.fixture(scope="module")
def collect_table(tmp_path_factory):
    folder = tmp_path_factory.mktemp("collect")
    (folder / "flat.yaml").write_text(FLAT)
    robot_ql.save_table(robot_ql.train(folder / "flat.yaml", Recipe(task="collect"), trips=4), folder / "t.npz")
    return folder / "t.npz"


def true_room(emulation):
    plan = emulation.simulator.world.plan
    return plan.rooms[plan.room_at(*emulation.simulator.pose.point)]


def trip(cli, table, emulation, *more, goal="E"):
    return cli("deploy", table, "--port", emulation.port, "--start", "A", "--goal", goal, *more)


@pytest.mark.parametrize("board", ["native", "avr"])
def test_it_arrives_over_a_bad_line_and_across_wrap_around(cli, emulate, table, board):
    hardware = Hardware(start_micros=2**32 - 3_000_000, start_counts=2**32 - 2000)
    emulation, before = emulate(board=board, noise=1 / 20, hardware=hardware), table.read_bytes()
    result = trip(cli, table, emulation, "--json")
    assert (result.status, result.json["outcome"], result.json["rooms"]) == (0, "arrived", ["A", "E"])
    assert (true_room(emulation), emulation.simulator.collisions) == ("E", 0)
    plain = robot_ql.run(robot_ql.load_table(table), "A", "E")
    assert result.json["seconds"] == pytest.approx(plain.seconds, rel=0.1)
    assert table.read_bytes() == before


def test_it_goes_round_a_shut_door_and_its_trace_can_be_drawn(cli, emulate, table, tmp_path):
    emulation, trace = emulate(shut=["D-E"]), tmp_path / "trace.jsonl"
    result = trip(cli, table, emulation, "--trace", trace, "--record", tmp_path / "raw.jsonl", goal="D")
    assert "arrived: A → E → F → B → D" in result.out
    lines = [json.loads(line) for line in trace.read_text().splitlines()]
    assert lines[-1]["estimate"][:2] == pytest.approx(emulation.simulator.pose.point, abs=0.15)
    assert {"t", "estimate", "room", "wheels"} <= lines[0].keys()
    assert len(read_log(tmp_path / "raw.jsonl").readings) == len(lines) + 1
    assert cli("show", "six_rooms", "--trace", trace, "--png", tmp_path / "trip.png").status == 0


def test_learning_keeps_a_trip_that_another_writer_added_meanwhile(emulate, table):
    trips = robot_ql.load_table(table).trips

    class OtherRobot(Observer):
        def remark(self, remark):
            if remark.room == "A":
                deploy(table, emulate(start="D").port, "D", "C", learn=True)

    result = deploy(table, emulate().port, "A", "E", learn=True, observer=OtherRobot())
    learned = robot_ql.load_table(table)
    assert (result.learned, learned.trips, learned.real_trips) == (1, trips + 2, 2)
    assert learned.history[-1].seconds == pytest.approx(result.seconds, abs=1)


def test_a_trip_is_saved_beside_a_table_that_was_replaced(emulate, table, collect_table):
    warnings = []

    class Replacer(Observer):
        warn = staticmethod(warnings.append)

        def remark(self, remark):
            table.write_bytes(collect_table.read_bytes())

    result = deploy(table, emulate().port, "A", "E", learn=True, observer=Replacer())
    assert table.read_bytes() == collect_table.read_bytes()
    assert robot_ql.load_table(result.saved_to).real_trips == 1
    assert result.saved_to.name in warnings[0]


def test_learning_with_another_robot_keeps_the_tables_own(cli, emulate, table, tmp_path):
    (tmp_path / "slow.yaml").write_text("top_speed: 0.25\nsonars: {angles_deg: [0, 60, -60]}")
    world = robot_ql.load_world("six_rooms").with_robot(robot_ql.load_robot(tmp_path / "slow.yaml"))
    assert trip(cli, table, emulate(world), "--robot", tmp_path / "slow.yaml", "--learn").status == 0
    learned = robot_ql.load_table(table)
    assert (learned.real_trips, learned.world.plan.robot.top_speed) == (1, 0.3)


def test_a_long_think_is_no_fault_and_loses_no_distance(emulate, table):
    emulation, ticks = emulate(start="2,5.25,-90"), []

    class Thinker(Observer):
        def tick(self, tick, room):
            ticks.append(tick)
            if len(ticks) == 55:
                run_unattended()

    def run_unattended():
        # The server is idle until the host writes. The host hears nothing of these 12 s.
        until = emulation.robot.seconds + 12
        while emulation.robot.seconds < until:
            emulation.robot.run()

    result = deploy(table, emulation.port, "2,5.25,-90", "E", observer=Thinker())
    assert (result.outcome, true_room(emulation), emulation.simulator.collisions) == ("arrived", "E", 0)
    assert ticks[-1].estimate.point == pytest.approx(emulation.simulator.pose.point, abs=0.1)
    assert sum(ticks[54].wheels) > 8, "it was to be driving when it stopped to think"
    assert result.seconds - result.reports[0].record.seconds == pytest.approx(12, abs=0.5)
    assert min(sum(tick.wheels) for tick in ticks) > -1, "it took the pause for being stuck, and backed off"


def test_a_battery_that_runs_flat_strands_it(emulate, collect_table):
    table = robot_ql.train(robot_ql.load_table(collect_table).world, trips=2)
    emulation = emulate(table.world, "charger")
    emulation.server.at(3, lambda: setattr(emulation.simulator.battery, "charge", 0.0))
    emulation.simulator.volts = lambda: 6.4
    assert deploy(table, emulation.port, "charger", "kitchen").outcome == "stranded"


def test_a_battery_whose_voltage_vanishes_is_a_fault(emulate, table):
    emulation = emulate()
    emulation.server.at(2.5, lambda: setattr(emulation.simulator, "volts", lambda: 3.0))
    assert "voltage has vanished" in deploy(table, emulation.port, "A", "C").fault


def test_two_missions_end_docked_and_are_learned(cli, emulate, collect_table, tmp_path):
    table = tmp_path / "collect.npz"
    table.write_bytes(collect_table.read_bytes())
    emulation = emulate(robot_ql.load_table(table).world, "charger")
    options = "--port", emulation.port, "--start", "charger", "--missions", 2, "--learn", "--json"
    result = cli("deploy", table, *options)
    assert (result.status, result.json["outcome"]) == (0, "docked")
    assert emulation.simulator.charging()
    assert all(mission["pieces"] > 0 for mission in result.json["missions"])
    assert result.json["pieces"] == emulation.simulator.pickups()
    assert robot_ql.load_table(table).real_trips == 2


@pytest.mark.parametrize(
    ("settings", "miswirings", "words"),
    [
        ({"BATTERY_PIN": "NO_PIN"}, (), "does not measure its battery"),
        ({}, (Miswiring.BATTERY_SENSE_DEAD,), "does not measure its battery"),
        ({"DOCK_PIN": "NO_PIN"}, (), "does not sense the dock"),
        ({"SONAR_COUNT": 3}, (), "lists 5 sensors, but the board fires 3"),
        ({"MAX_WHEEL_RPM": 60}, (), "MAX_WHEEL_RPM=83"),
    ],
)
def test_a_robot_that_is_unfit_is_refused_unmoved(cli, emulate, collect_table, settings, miswirings, words):
    world, hardware = robot_ql.load_table(collect_table).world, Hardware(miswirings=frozenset(miswirings))
    emulation = emulate(world, "charger", firmware=firmware_sources(settings=settings), hardware=hardware)
    result = cli("deploy", collect_table, "--port", emulation.port, "--start", "charger")
    assert result.status == 2
    assert words in result.err
    assert emulation.simulator.charging()


@pytest.mark.parametrize(("sonar", "status", "words"), [(0, 1, "cannot see"), (3, 0, "Driving on without it")])
def test_a_dead_sonar_stops_it_only_if_it_looks_ahead(cli, emulate, table, sonar, status, words):
    emulation = emulate(hardware=Hardware(dead_sonars=frozenset({sonar})))
    result = trip(cli, table, emulation)
    assert (result.status, true_room(emulation)) == (status, "A" if status else "E")
    assert f"sonar {sonar + 1}" in result.err
    assert words in result.err


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ((), "There is no port"),
        (("--driver", "nonsense"), "no driver 'nonsense'"),
        (("--missions", 2), "--missions"),
        (("--goal", "Z"), "--goal"),
    ],
)
def test_bad_input(cli, table, tmp_path, options, words):
    trace = tmp_path / "earlier.jsonl"
    trace.write_text("kept")
    port = tmp_path / "none"
    result = cli("deploy", table, "--port", port, "--start", "A", "--goal", "E", "--trace", trace, *options)
    assert (result.status, result.out, trace.read_text()) == (2, "", "kept")
    assert words in result.err


def test_it_loads_no_simulator_and_compiles_nothing_once_connected(emulate, table, collect_table):
    """The first trip meets a shut door, after starting elsewhere than it is told."""
    script = """
        import sys
        from numba.core.dispatcher import Dispatcher
        from robot_ql.backends.connection import Connection
        from robot_ql.cli.main import main

        def compiled():
            modules = [module for name, module in list(sys.modules.items()) if name.startswith("robot_ql")]
            kernels = {each for module in modules for each in vars(module).values() if isinstance(each, Dispatcher)}
            return {(kernel.__name__, types) for kernel in kernels for types in kernel.signatures}

        def note_and_open(*arguments, open_=Connection.open):
            global before
            before = compiled()
            return open_(*arguments)

        Connection.open = note_and_open
        try:
            main(sys.argv[1:])
        except SystemExit:
            assert len(before) > 10 and compiled() == before, compiled() - before
            assert not {"pybullet", "matplotlib"} & sys.modules.keys()
    """
    go = emulate(start="1,6,90", shut=["D-E"]), table, "--start", "A", "--goal", "D", "--goal", "2,1.5,90"
    collect = (emulate(robot_ql.load_table(collect_table).world, "charger"), collect_table, "--start", "charger")
    for emulation, *arguments in (go, collect):
        command = [sys.executable, "-c", textwrap.dedent(script), "deploy", *arguments, "--port", emulation.port]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        assert emulation.robot.seconds > 10, done.stdout


def test_goals_are_visited_in_order_and_each_trip_is_learned_with_its_date(cli, emulate, table):
    emulation, began = emulate(), time.time()
    result = trip(cli, table, emulation, "--goal", "2,1.5,90", "--learn", "--json", goal="D")
    assert [(each["goal"], each["outcome"]) for each in result.json["goals"]] == [
        ("D", "arrived"),
        ("2,1.5,90", "arrived"),
    ]
    assert result.json["pose"] == pytest.approx(emulation.simulator.pose, abs=0.06)
    assert emulation.simulator.pose == pytest.approx((2, 1.5, math.pi / 2), abs=0.08)
    first, second = robot_ql.load_table(table).history[-2:]
    assert (first.real, second.real) == (True, True)
    assert began <= first.began <= second.began <= time.time()


def test_a_table_learns_from_the_other_task_and_keeps_its_own(cli, emulate, collect_table, tmp_path):
    table = tmp_path / "collect.npz"
    table.write_bytes(collect_table.read_bytes())
    emulation = emulate(robot_ql.load_table(table).world, "charger")
    options = "--port", emulation.port, "--start", "charger", "--task", "go", "--goal", "kitchen", "--goal", "charger"
    assert cli("deploy", table, *options, "--learn", "--json").json["outcome"] == "docked"
    learned = robot_ql.load_table(table)
    assert (learned.recipe.task, [each.task for each in learned.history[-3:]]) == ("collect", ["collect", "go", "go"])
    assert robot_ql.findings(learned).doors["hall-kitchen"].times_tried == 2


def test_a_slower_robots_missions_do_not_pass_for_slow_floors(emulate, collect_table, tmp_path):
    table = tmp_path / "collect.npz"
    table.write_bytes(collect_table.read_bytes())
    before = robot_ql.load_table(table)
    slow = before.world.robot.model_copy(update={"top_speed": 0.15, "battery_minutes": 6})
    assert deploy(table, emulate(before.world.with_robot(slow), "charger").port, robot=slow, learn=True).success
    assert robot_ql.findings(robot_ql.load_table(table)).paces == pytest.approx(
        robot_ql.findings(before).paces, rel=0.3
    )
