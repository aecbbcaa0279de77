"""Installs that are read-only, or on a system that Numba does not serve."""

import subprocess
import sys
from pathlib import Path

import pytest

from firmware_bridge.cache_folder import cache_folder
from firmware_bridge.toolchain.cache import cached_build

KERNELS = """
from robot_ql.compiled import inlined
from robot_ql.learning._kernels.jit import linked

@inlined
def half(): return 21

@linked
def answer(): return 2 * half()

print(answer(), bool(answer.stats.cache_hits))
"""


@pytest.fixture
def homeless(tmp_path, monkeypatch):
    """Files stand where the folders would go, which stops even root. Gives the folder for temporary files."""
    for name in ("home", "__pycache__"):
        (tmp_path / name).touch()
    (temporary := tmp_path / "tmp").mkdir()
    for name in ("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "NUMBA_CACHE_DIR", "MPLCONFIGDIR", "CACHE_DIRECTORY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("TMPDIR", str(temporary))
    monkeypatch.setattr("tempfile.tempdir", None)
    return temporary


def python(*arguments):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True)


def test_kernels_run_and_stay_compiled_with_no_writable_home(homeless, tmp_path):
    (tmp_path / "kernels.py").write_text(KERNELS)
    runs = [python(tmp_path / "kernels.py") for _ in range(2)]
    assert [(run.stdout, run.stderr) for run in runs] == [("42 False\n", ""), ("42 True\n", "")]


def test_a_spare_folder_that_others_could_write_in_is_not_used(homeless, tmp_path):
    folder = cache_folder()
    assert folder.parent == homeless
    folder.chmod(0o777)
    (tmp_path / "kernels.py").write_text(KERNELS)
    assert (cache_folder(), python(tmp_path / "kernels.py").stdout, list(folder.iterdir())) == (None, "42 False\n", [])


def test_a_service_builds_in_its_cache_directory(homeless, tmp_path, monkeypatch):
    monkeypatch.setenv("CACHE_DIRECTORY", str(tmp_path / "granted"))
    assert cached_build("thing", "sources", lambda *_: None).parent == tmp_path / "granted"


def test_without_numba_a_command_says_that_it_needs_64_bits():
    run = python("-c", "import sys; sys.modules['numba'] = None; import robot_ql.cli.main as m; m.main(['demo'])")
    assert (run.returncode, "Traceback" in run.stderr) == (1, False)
    assert "64-bit Raspberry Pi OS" in run.stderr


def test_a_32_bit_install_stops_at_once_and_says_why():
    setup = Path(__file__).parents[1] / "setup.py"
    run = python("-c", f"import runpy, sys; sys.maxsize = 2**31 - 1; runpy.run_path({str(setup)!r})")
    assert (run.returncode, "64-bit Raspberry Pi OS" in run.stderr) == (1, True)


def test_a_picture_is_drawn_quietly_with_no_writable_home(homeless, tmp_path):
    run = python("-m", "robot_ql", "show", "six_rooms", "--png", tmp_path / "plan.png")
    assert (run.returncode, run.stderr, (tmp_path / "plan.png").exists()) == (0, "", True)
