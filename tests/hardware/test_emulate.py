import json
import subprocess
import sys
import time

import pytest

from firmware_bridge.toolchain.sources import firmware_sources, redefine
from robot_ql.hardware.emulation import settings_for
from robot_ql.robot.spec import RobotSpec

from ..firmware_bridge.conftest import require_board


def test_it_keeps_real_time_with_no_host_and_clears_up(cli, table, tmp_path):
    require_board("native")
    link, trace = tmp_path / "port", tmp_path / "true.jsonl"
    options = ("--start", "3.7,5,0", "--link", link, "--trace", trace, "--miswire", "sonar-2-dead", "--shut", "A-E")
    command = [sys.executable, "-m", "robot_ql", "emulate", table, *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as emulator:
        try:
            port, began = emulator.stdout.readline().strip(), time.monotonic()
            assert str(link.readlink()) == port
            while trace.read_text().count("\n") < 5 and emulator.poll() is None:
                time.sleep(0.02)
            problems = cli("check", "--port", link, "--yes", "--json").json["problems"]
        finally:
            emulator.terminate()
        _, err = emulator.communicate()
    last = json.loads(trace.read_text().splitlines()[-1])
    assert (emulator.returncode, link.is_symlink(), problems) == (0, False, ["sonar-2-dead", "wheels-untested"])
    assert 3 < last["t"] < time.monotonic() - began + 1
    assert last["true"] == pytest.approx([3.7, 5, 0], abs=0.01)
    assert "Doors shut: A-E" in err


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (("--start", "Z"), "not a room"),
        (("--start", "charger"), "has no charger"),
        (("--shut", "A-C"), "--shut"),
        (("--board", "pico"), "no emulated board"),
        (("--miswire", "motor-swapped"), "Did you mean 'motors-swapped'"),
        (("--set", "SONARS=3"), "no setting"),
        (("--mega",), "--board ros-arduino-bridge"),
        (("--slow-host", "6"), "-- check --yes"),
        (("--start-power", "nan"), "--start-power"),
        (("--", "train"), "does not drive a robot"),
        (("--", "check", "--port=x"), "is given its ports"),
        (("--lidar", "a2"), "rplidar-a2m12"),
    ],
)
def test_bad_input(cli, options, words):
    result = cli("emulate", "six_rooms", "--start", "A", *options)
    assert (result.status, result.out) == (2, "")
    assert words in result.err


def test_it_runs_a_command_on_a_slow_host_and_passes_on_its_status(cli):
    options = (
        "--board",
        "ros-arduino-bridge",
        "--mega",
        "--slow-host",
        "6",
        "--host-pause",
        "0.5",
        "--start-power",
        "0.3",
    )
    emulate = "emulate", "six_rooms", "--start", "A", *options
    result = cli(*emulate, "--miswire", "left-motor-dead", "--", "check", "--yes", "--json")
    assert (result.status, result.json["problems"]) == (1, ["left-dead"])
    assert "The robot ended in A" in result.err


def test_the_default_robot_gets_the_firmware_as_it_ships():
    config = firmware_sources()["config.h"]
    for name, value in settings_for(RobotSpec()).items():
        assert redefine(config, name, value) == config
