import os
import signal
import subprocess
import sys

import pytest
from PIL import Image

import robot_ql


def test_the_demo_trains_prints_drives_and_draws(cli, tmp_path):
    result = cli("demo", "--folder", tmp_path)
    assert result.status == 0
    assert "D    -  400  256    -  400    -" in result.out
    assert "arrived: C → D → " in result.out
    with Image.open(tmp_path / "six_rooms.gif") as gif, Image.open(tmp_path / "six_rooms.png") as picture:
        assert gif.n_frames > 30
        assert picture.width > 1000


def test_json_is_alone_on_standard_output_in_a_fresh_process(six_rooms_table):
    command = [sys.executable, "-m", "robot_ql", "run", six_rooms_table, "--start", "C", "--goal", "D", "--json"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert result.stdout.startswith('{"outcome": "arrived"')
    assert (result.stdout.count("\n"), result.stderr) == (1, "")


def test_a_terminal_that_lacks_a_letter_gets_its_code(write_world):
    command = [sys.executable, "-m", "robot_ql", "show", write_world("rooms: {Kök: [0, 0, 2, 2]}")]
    result = subprocess.run(command, capture_output=True, check=True, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert rb"K\xf6k" in result.stdout


def test_each_command_gives_its_json_keys(cli, tmp_path):
    table = tmp_path / "table.npz"
    assert cli("show", "four_rooms", "--json").json["doors"][3].items() >= {"name": "2-3", "rooms": ["2", "3"]}.items()
    trained = cli("train", "four_rooms", "-o", table, "--goal", 3, "--reward", "textbook", "--trips", 12, "--json").json
    assert trained["trips"] == 12
    assert trained["simulated_seconds"] > 60
    assert cli("show", table, "--json").json["q"]["3"]["3"] == pytest.approx(500)
    ran = cli("run", table, "--start", "1,1,90", "--json").json
    assert (ran["outcome"], ran["rooms"], ran["collisions"]) == ("arrived", ["1", "2", "3"], 0)
    scored = cli("eval", table, "--trips", 3, "--against", "planner", "--png", tmp_path / "eval.png", "--json").json
    assert [figures["arrived"] for figures in scored["policies"].values()] == [3, 3]
    assert scored["simulated_seconds"] == pytest.approx(
        3 * sum(each["mean_seconds"] for each in scored["policies"].values())
    )


def test_eval_prints_every_policys_false_claims_and_keep_out_entries(cli, six_rooms_table, monkeypatch):
    result = robot_ql.evaluate(robot_ql.load_table(six_rooms_table), trips=1, against=["planner"])
    result.policies["planner"] |= {"false_claims": 3, "keep_out_entries": 2}
    monkeypatch.setattr("robot_ql.experiments.evaluation.evaluate", lambda *_, **__: result)
    printed = cli("eval", six_rooms_table).out
    rows = [line.split()[:5] for line in printed.splitlines()]
    assert ["learned", "1", "0", "0", "0"] in rows
    assert ["planner", "1", "0", "3", "2"] in rows
    assert "claims" in printed


def test_a_trip_that_fails_exits_with_1(cli, six_rooms_table):
    result = cli("run", six_rooms_table, "--start", "C", "--goal", "F", "--shut", "D-C")
    assert result.status == 1
    assert "unreachable" in result.out


@pytest.mark.parametrize("start", ["C", "8,2,0"])
def test_a_trip_that_starts_at_its_goal_is_drawn(cli, six_rooms_table, tmp_path, start):
    png, gif = tmp_path / "trip.png", tmp_path / "trip.gif"
    assert cli("run", six_rooms_table, "--start", start, "--goal", "C", "--png", png, "--gif", gif).status == 0
    for path, kind in ((png, "PNG"), (gif, "GIF")):
        with Image.open(path) as picture:
            assert (picture.format, picture.width > 500) == (kind, True)


@pytest.mark.parametrize("command", ["run", "deploy --port none", "emulate"])
@pytest.mark.parametrize("start", ["8,2,1e300", "8,2,-1e9", "8,2,nan", "8,2,inf", "1e308,2,0", "8,-inf,0", "8,1e20,0"])
def test_a_start_that_is_no_pose_exits_with_2(cli, six_rooms_table, command, start):
    goal = [] if command == "emulate" else ["--goal", "F"]
    result = cli(*command.split(), six_rooms_table, "--start", start, *goal)
    assert (result.status, result.err[:15]) == (2, "error: --start:")


def test_names_are_printed_and_drawn_as_typed(cli, write_world, tmp_path):
    world = write_world(
        'rooms: {"[red]$x^$": [0, 0, 2, 2], ":cat: 台所": [2, 0, 4, 2]}\ndoors: [{at: [2, 1], width: 0.8}]'
    )
    table, trace = tmp_path / "t.npz", tmp_path / "t.jsonl"
    cli("train", world, "-o", table, "--trips", 1)
    for arguments in (["show", world], ["show", table], ["run", table, "--gif", tmp_path / "t.gif", "--trace", trace]):
        result = cli(*arguments, "--png", tmp_path / "t.png")
        assert result.status == 0
        assert "[red]$x^$" in result.out
        assert ":cat: 台所" in result.out
    assert cli("show", table, "--trace", trace, "--png", tmp_path / "t.png").status == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train six_room -o {table}", "Did you mean 'six_rooms'"),
        ("train six_rooms -o {table} --goal f", "Did you mean 'F'"),
        ("train {cut_off} -o {table} --goal b", "the goal b cannot be reached"),
        ("train {cut_off} -o {table}", "cannot be reached"),
        ("train six_rooms -o {cut_off}", "is a world or robot file"),
        ("train six_rooms -o {table}/missing/t.npz", "does not exist"),
        ("train six_rooms -o {table} --cells nan", "--cells"),
        ("train six_rooms -o {table} --cells 0.01", "--cells"),
        ("train six_rooms -o {table} --algorithm deep", "no algorithm 'deep'"),
        ("train six_rooms -o {table} --task collect", "has no charger"),
        ("train four_rooms -o {table} --resume", "another building"),
        ("train six_rooms -o {table} --resume --reward textbook", "--resume cannot change"),
        ("run {table} --start 4,3.5,0", "would overlap a wall"),
        ("run {table} --start 99,0,0", "is in no room"),
        ("run {table} --start nan,0,0", "is in no room"),
        ("run {table} --start G", "not a room"),
        ("run {table} --goal charger", "has no charger"),
        ("run {table} --shut A-B", "no door is called 'A-B'"),
        ("run {table} --png {table}", "is a table"),
        ("run {table} --gif {table}.mp4", "writes a GIF"),
        ("train {table} -o {table}.new", "is a table, not a world"),
        ("run {table} --missions 2", "--task collect"),
        ("run {cut_off}", "is not a table"),
        ("run {truncated}", "truncated"),
        ("show {truncated}", "truncated"),
        ("eval {table} --against greedy", "planner, informed"),
        ("eval {table} --world four_rooms", "matched by name"),
    ],
)
def test_bad_input_exits_with_2_and_changes_nothing(cli, six_rooms_table, write_world, tmp_path, arguments, message):
    paths = {"table": tmp_path / "table.npz", "truncated": tmp_path / "truncated.npz"}
    paths["table"].write_bytes(six_rooms_table.read_bytes())
    paths["truncated"].write_bytes(six_rooms_table.read_bytes()[:2000])
    paths["cut_off"] = write_world(
        "rooms: {a: [0, 0, 3, 3], b: [3, 0, 6, 3]}\ndoors: [{at: [3, 1.5], width: 0.8}]\nkeep_out: [[2.8, 0, 3.2, 3]]"
    )
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    result = cli(*(word.format(**paths) for word in arguments.split()))
    assert (result.status, result.out) == (2, "")
    assert message in result.err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_ctrl_c_saves_the_table_and_resume_goes_on(cli, tmp_path, monkeypatch):
    from robot_ql.routing.experience import Experience

    add, path = Experience.add, tmp_path / "table.npz"

    def add_then_interrupt(experience, record):
        add(experience, record)
        if len(experience.history) == 3:
            os.kill(os.getpid(), signal.SIGINT)

    with monkeypatch.context() as patch:
        patch.setattr(Experience, "add", add_then_interrupt)
        assert cli("train", "four_rooms", "-o", path, "--trips", 500).status == 130
        first = path.read_bytes()
        assert "table-2.npz" in cli("train", "four_rooms", "-o", path, "--trips", 500, "--seed", 1).err
        assert path.read_bytes() == first
    assert robot_ql.load_table(path).trips == 3
    assert cli("train", "four_rooms", "-o", path, "--trips", 2, "--resume", "--json").json["trips"] == 5


def test_resume_keeps_a_robot_that_was_given_apart_from_the_world(cli, tmp_path):
    path = tmp_path / "table.npz"
    cli("train", "four_rooms", "-o", path, "--trips", 0, "--robot", "harsh")
    cli("train", "four_rooms", "-o", path, "--trips", 0, "--resume")
    assert robot_ql.load_table(path).world.plan.robot.name == "harsh"
