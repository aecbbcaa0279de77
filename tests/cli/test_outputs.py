"""No output replaces an input, however the one is named and however the other was found."""

import ast
import shutil
from pathlib import Path

import pytest
from PIL import Image, ImageDraw

import robot_ql
from robot_ql import InputError
from robot_ql.cli.main import main
from robot_ql.files import atomic_write, read_text
from robot_ql.hardware.calibration import Calibration
from robot_ql.inputs import one_command
from robot_ql.mapping.importer import import_map
from robot_ql.mapping.source import MapSource

TRIP = "--start room_1 --goal room_2"


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """A plan, a world imported from it into another folder, and a table. No name says what its file holds."""
    root = tmp_path_factory.mktemp("made") / "project"
    for folder in ("plans", "home/images", "tables"):
        (root / folder).mkdir(parents=True)
    plan = Image.new("L", (120, 60), 255)
    pen = ImageDraw.Draw(plan)
    pen.rectangle((0, 0, 119, 59), outline=0, width=2)
    pen.rectangle((59, 0, 60, 21), fill=0)
    pen.rectangle((59, 38, 60, 59), fill=0)
    plan.save(root / "plans/plan.png")
    world, description = root / "home/world", root / "home/world.map.yaml"
    import_map(MapSource.open(root / "plans/plan.png", 0.05), world).save()
    (root / "home/world.map.png").rename(root / "home/images/walls")
    (root / "home/map").write_text(description.read_text().replace("world.map.png", "images/walls"))
    description.unlink()
    world.write_text(world.read_text().replace("world.map.yaml", "map") + "robot: robot\n")
    for name in ("home/robot", "other_robot"):
        (root / name).write_text("mass: 2")
    (root / "matrix").write_text("-1 100\n0 100\n")
    (root / "trace").write_text('{"estimate": [1, 1, 0]}\n')
    for command in (
        f"train {world} -o {root}/tables/table --trips 0 --robot {root}/other_robot",
        f"firmware export {root}/sketch",
    ):
        with pytest.raises(SystemExit, match="0"):
            main(command.split())
    return root


@pytest.fixture
def project(made, tmp_path, monkeypatch):
    """A copy of them all, so the table has been moved along with its sources."""
    monkeypatch.chdir(shutil.copytree(made, tmp_path / "moved"))
    return Path.cwd()


@pytest.fixture
def refused(cli, project, monkeypatch):
    """Runs a command, which must exit with 2 before it does any work, and leave every file as it was."""

    def contents():
        return {path: path.read_bytes() for path in project.parent.rglob("*") if path.is_file()}

    def run(command, message="An output never replaces an input"):
        for work in (
            "robot_ql.simulation.simulator.Simulator.__init__",
            "robot_ql.backends.connection.Connection.open",
            "robot_ql.mapping.importer.extract_rooms",
            "robot_ql.tables.table.Table.solved",
            "robot_ql.textbook.comparison.compare",
        ):
            monkeypatch.setattr(work, lambda *_, **__: pytest.fail("The work was begun."))
        before, result = contents(), cli(*command.split())
        assert (result.status, result.out, contents()) == (2, "", before), result.err
        assert message in result.err

    return run


@pytest.mark.parametrize("victim", ["home/map", "home/images/walls", "home/robot", "plans/plan.png"])
@pytest.mark.parametrize(
    "command",
    [
        "show home/world --png",
        "show tables/table --png",
        "train home/world --force -o",
        f"run tables/table {TRIP} --png",
        f"run tables/table {TRIP} --trace",
        "eval tables/table --png",
        f"deploy tables/table --port none {TRIP} --trace",
        "emulate home/world --start room_1 --trace",
        "emulate tables/table --start room_1 --trace",
    ],
)
def test_the_files_that_a_world_or_table_came_from_are_kept(refused, command, victim):
    refused(f"{command} {victim}")


@pytest.mark.parametrize(
    "command",
    [
        "compare matrix --png matrix",
        "show home/world --trace trace --png trace",
        "train home/world -o home/world --force",
        "train home/world --robot other_robot -o other_robot --force",
        "run tables/table --gif tables/table",
        "run tables/table --gif home/world",
        "run tables/table --png other_robot",
        "run tables/table --robot home/robot --png home/robot",
        "eval tables/table --world home/world --png home/world",
        f"deploy tables/table --port none {TRIP} --learn --trace tables/table",
        "emulate six_rooms --start A --robot other_robot --trace other_robot",
        "emulate six_rooms --start A --config sketch --trace sketch/config.h",
        "emulate six_rooms --start A --config sketch/config.h --trace sketch/config.h",
        "import-map plans/plan.png --resolution 0.05 -o plans/plan.png --force",
        "import-map plans/plan.png --resolution 0.05 -o new.yaml --png plans/plan.png --force",
        "import-map plans/plan.png --resolution 0.05 -o new.yaml --labels plans/plan.png --force",
        "import-map plans/plan.png --resolution 0.05 --robot other_robot -o other_robot --force",
    ],
)
def test_the_files_on_the_command_line_are_kept_even_by_force(refused, command):
    refused(command)


@pytest.mark.parametrize(
    "name", ["soft", "hard", "linked/walls", "./plans/../home/images/walls", "{}/home/images/walls"]
)
def test_another_name_for_an_input_is_seen_through(refused, project, name):
    Path("soft").symlink_to("home/images/walls")
    Path("hard").hardlink_to("home/images/walls")
    Path("linked").symlink_to("home/images")
    refused(f"emulate home/world --start room_1 --trace {name.format(project)}")


@pytest.mark.parametrize("derived", ["new.rooms.png", "new.map.png", "new.map.yaml"])
def test_what_an_import_names_itself_is_checked_too(refused, derived):
    Path("home", derived).symlink_to("../plans/plan.png")
    refused("import-map plans/plan.png --resolution 0.05 -o home/new.yaml --force")


@pytest.mark.parametrize(
    "command",
    [
        "run tables/table --png out --trace out",
        "run tables/table --gif out --png plans/../out",
        "run tables/table --png out --trace link",
        "emulate six_rooms --start A --link out --trace out",
        "emulate six_rooms --start A --lidar ld06 --link out --lidar-link plans/../out",
        "import-map plans/plan.png --resolution 0.05 -o home/new.yaml --png home/new.map.png",
        "import-map plans/plan.png --resolution 0.05 -o out --labels link",
        "demo --folder .",
    ],
)
def test_two_outputs_are_never_one_file(refused, command):
    Path("link").symlink_to("out")
    Path("six_rooms.gif").symlink_to("six_rooms.png")
    refused(command, "two of the outputs")


def test_a_table_that_is_moved_alone_still_knows_its_sources(refused, made):
    shutil.move("tables/table", "table")
    refused(f"show table --png {made}/plans/plan.png")


def test_a_table_keeps_its_sources_when_it_is_saved_again_elsewhere(cli, refused):
    robot_ql.save_table(robot_ql.resume(robot_ql.load_table("tables/table"), trips=0), "copy")
    refused("show copy --png plans/plan.png")


def test_a_maps_image_is_kept_by_a_command_that_never_read_it(cli, refused):
    assert cli("import-map", "plans/plan.png", "--resolution", 0.05, "-o", "plans/home.yaml").status == 0
    refused("show six_rooms --png plans/plan.png", "is the map's image in home.map.yaml")


@pytest.mark.parametrize(
    "command",
    [
        "show tables/table --png home/out.png",
        f"run tables/table {TRIP} --png out.png --trace out.jsonl",
        "compare matrix --seeds 2 --episodes 2 --png out.png",
        "train home/world -o tables/table --trips 0",
        "train home/world -o tables/table --trips 0 --resume",
        "import-map plans/plan.png --resolution 0.05 -o home/new.yaml --labels labels.png --force",
    ],
)
def test_a_command_may_replace_its_own_earlier_output(cli, project, command):
    assert [cli(*command.split()).status for _ in range(2)] == [0, 0]


def test_calibrate_updates_its_robot_file_only_by_force(cli, project, monkeypatch):
    def measure(connection, robot, **_):
        return Calibration(robot.model_copy(update={"track": 0.17}), 0.035, 0.035, 0.002)

    monkeypatch.setattr("robot_ql.hardware.calibration.calibrate", measure)
    command = ["calibrate", "--port", "none", "--yes", "--robot", "other_robot", "-o"]
    assert [cli(*command, name).status for name in ("other_robot", "tables/table", "plans/plan.png")] == [2, 2, 2]
    assert cli(*command, "other_robot", "--force").status == 0
    robot = robot_ql.load_robot("other_robot")
    assert (robot.track, robot.mass) == (0.17, 2)


@pytest.mark.parametrize("victim", ["home/world", "home/robot", "home/images/walls", "plans/plan.png"])
def test_python_callers_are_refused_too(project, victim):
    before, table = Path(victim).read_bytes(), robot_ql.load_table("tables/table")
    for write in (
        lambda: robot_ql.save_table(table, victim, force=True),
        lambda: robot_ql.save_table_picture(table, victim),
        lambda: robot_ql.run(table, trace=victim),
        lambda: robot_ql.Emulation(table.world, "room_1", trace=Path(victim)),
    ):
        with pytest.raises(InputError, match="never replaces an input"):
            write()
    assert Path(victim).read_bytes() == before


def test_a_deleted_input_leaves_its_name_free(project):
    world = robot_ql.load_world("home/world")
    Path("plans/plan.png").unlink()
    for _ in range(2):
        robot_ql.save_world_picture(world, "plans/plan.png")
    assert Image.open("plans/plan.png").convert("L").width > 120


def test_a_command_that_announces_nothing_is_still_refused(project):
    with one_command():
        read_text(Path("matrix"), 100)
        with atomic_write(Path("out")):
            pass
        for name, message in (("matrix", "never replaces an input"), ("out", "two of the outputs")):
            with pytest.raises(InputError, match=message), atomic_write(Path(name)):
                pass


def test_nothing_opens_a_file_for_writing_but_the_guarded_writers():
    def writes(call):
        name = getattr(call.func, "attr", getattr(call.func, "id", ""))
        texts = [each.value for each in (*call.args, *(word.value for word in call.keywords)) if hasattr(each, "kind")]
        if name in ("save", "savefig", "savez", "savez_compressed"):
            ours = ast.unparse(call.func) in ("result.save", "animation.save", "mapped.save")
            return bool(call.args) and ast.unparse(call.args[0]) not in ("file", "pixels", "content") and not ours
        return name in ("write_text", "write_bytes") or (name == "open" and any(str(t)[0] in "wax" for t in texts))

    writers = {
        path.name
        for path in Path(robot_ql.__file__).parent.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Call) and writes(node)
    }
    assert writers == {"files.py", "client.py"}  # the last opens only the null device
