import json
import os
import shutil
import subprocess
import sys
import time

import numpy as np
import pytest
from PIL import ImageGrab


def run_gui(table, display):
    command = [
        sys.executable,
        "-m",
        "robot_ql",
        "run",
        table,
        "--start",
        "8,1.75,180",
        "--goal",
        "D",
        "--gui",
        "--json",
    ]
    environment = os.environ | {"DISPLAY": display}
    return subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


@pytest.fixture
def display():
    if not shutil.which("Xvfb"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Xvfb is not installed")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1100x850x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        yield f":{server.stdout.readline().strip()}"
        server.terminate()


def test_the_window_shows_walls_and_a_growing_trail_at_real_time_pace(six_rooms_table, display):
    blue_pixels, times = [], []
    with run_gui(six_rooms_table, display) as process:
        while process.poll() is None:
            red, _, blue = np.asarray(ImageGrab.grab(xdisplay=display), dtype=int).transpose(2, 0, 1)
            if (red > 200).mean() > 0.5 and ((red > 40) & (red < 130)).mean() > 0.01:
                blue_pixels.append(int((blue - red > 120).sum()))
                times.append(time.monotonic())
            time.sleep(0.3)
        result = json.loads(process.stdout.read())
    assert result["rooms"] == ["C", "D"]
    assert max(blue_pixels) > min(blue_pixels) + 60
    assert times[-1] - times[0] > 0.5 * result["seconds"]


@pytest.mark.skipif(sys.platform != "linux", reason="DISPLAY matters only to X11")
def test_without_a_display_it_points_to_gif(six_rooms_table):
    with run_gui(six_rooms_table, "") as process:
        out, err = process.communicate()
    assert (process.returncode, out) == (2, "")
    assert "--gif" in err


def test_training_shows_in_one_window_with_its_table_and_learns_the_same(display, cli, tmp_path):
    train = ["train", "four_rooms", "--goal", "3", "--reward", "textbook", "--algorithm", "q-learning", "--trips", "3"]
    command, panels = [sys.executable, "-m", "robot_ql", *train, "-o", tmp_path / "seen.npz", "--gui"], set()
    with subprocess.Popen(command, env=os.environ | {"DISPLAY": display}, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            light = np.asarray(ImageGrab.grab(xdisplay=display).convert("L")) > 128
            if light.mean() > 0.5:
                panels.add(int((~light[:, 680:]).sum()))
            time.sleep(0.2)
    assert process.returncode == 0
    assert len(panels - {0}) > 2
    assert cli(*train, "-o", tmp_path / "unseen.npz").status == 0
    assert cli("show", tmp_path / "seen.npz").out == cli("show", tmp_path / "unseen.npz").out
