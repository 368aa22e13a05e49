"""What the CUDA tests share."""

import shutil
import subprocess
import sys

import pytest

needs_nvcc = pytest.mark.skipif(shutil.which("nvcc") is None, reason="nvcc is not on PATH")


def th_compat_exec(*command, **options):
    """Run `th-compat exec` and capture its output."""
    return subprocess.run(
        [sys.executable, "-m", "th_compat", "exec", *map(str, command)],
        capture_output=True,
        text=True,
        check=False,
        **options,
    )
