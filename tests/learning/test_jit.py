import shutil
import subprocess
import sys
from pathlib import Path

from robot_ql.learning._kernels import jit

KERNEL = """
from _kernels.jit import linked
from rule import answer

@linked
def ask():
    return answer()

print(ask(), bool(ask.stats.cache_hits))
"""


def test_a_kernel_is_cached_until_a_part_in_another_file_changes(tmp_path):
    (tmp_path / "_kernels").mkdir()
    shutil.copy(Path(jit.__file__), tmp_path / "_kernels")
    (tmp_path / "kernel.py").write_text(KERNEL)

    def run(answer):
        (tmp_path / "rule.py").write_text(f"from _kernels.jit import part\n@part\ndef answer(): return {answer}")
        return subprocess.check_output([sys.executable, tmp_path / "kernel.py"], text=True).strip()

    assert [run(1), run(1), run(22)] == ["1 False", "1 True", "22 False"]
