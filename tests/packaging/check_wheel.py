"""Installs the wheel in dist/ as a user would, without torch. `make test-dist` runs this."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_install_use_move_and_uninstall(tmp_path):
    def run(*command):
        environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": ""}
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    (wheel,) = (ROOT / "dist").glob("*-cp310-abi3-manylinux*.whl")
    shutil.copytree(ROOT / "examples", tmp_path / "examples", ignore=shutil.ignore_patterns("_ext"))
    first, moved = tmp_path / "an environment", tmp_path / "moved"
    run(sys.executable, "-m", "venv", first)
    run(first / "bin/python", "-m", "pip", "install", wheel)
    assert list(first.glob("lib/*/site-packages/th_compat/py.typed"))

    compile_c = 'eval "cc examples/c/grow.c -o grow $("$0" config --cflags --libs)" && ./grow'
    assert "sum of squares 14" in run("sh", "-c", compile_c, first / "bin/th-compat")
    assert "1.5" in run(first / "bin/python", "examples/with_ctypes.py")
    assert "1 PiB" in run(first / "bin/python", "examples/with_python.py")
    run(first / "bin/python", "examples/extension/build.py")

    first.rename(moved)
    assert "[3. 4. 5.]" in run(moved / "bin/python", "examples/extension/run.py")

    run(moved / "bin/python", "-m", "pip", "uninstall", "--yes", "th_compat")
    assert [path for path in moved.rglob("*") if "th_compat" in path.name.replace("-", "_")] == []
