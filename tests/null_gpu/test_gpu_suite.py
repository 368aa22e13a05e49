"""Runs tests/gpu on the null GPU. That needs a CUDA build of torch, but no GPU."""

import subprocess
import sys
from pathlib import Path

import pytest
from support import null_gpu

SUITE = Path(__file__).parents[1] / "gpu"


@pytest.mark.skipif(not null_gpu.is_possible(), reason="this is not a CUDA build of torch")
def test_the_gpu_tests_pass(tmp_path):
    command = [sys.executable, "-m", "pytest", "-qrfEs", f"--basetemp={tmp_path}/runs", SUITE]
    done = subprocess.run(command, env=null_gpu.build(tmp_path), capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "torch sees no GPU" not in done.stdout
