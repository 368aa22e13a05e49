"""`th-compat doctor` with no path."""

import json
import shutil
import sys

import pytest

from th_compat._doctor import environment
from th_compat.cli import main

TORCH = """
import types
__version__, version = "2.9.0", types.SimpleNamespace(cuda="12.8")
cuda = types.SimpleNamespace(is_available=lambda: {})
"""


@pytest.fixture
def doctor(tmp_path, monkeypatch, capsys):
    """Runs it beside a stand-in for torch."""

    def examine(torch=None):
        (tmp_path / "torch.py").write_text(torch or TORCH.format(False))
        monkeypatch.setenv("PYTHONPATH", str(tmp_path))
        status = main(["doctor", "--json"])
        checks = json.loads(capsys.readouterr().out)["checks"]
        assert status == any(check["status"] == "error" for check in checks)
        return {
            each["name"]: f"{each['status']}: {each['detail']}: {each['fix']}" for each in checks
        }

    return examine


def test_this_environment_is_ready(capsys):
    assert main(["doctor"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert [line[:12].strip() for line in lines[:5]] == [
        "compiler",
        "nvcc",
        "torch",
        "gpu",
        "import hook",
    ]
    assert lines[-1] == "Ready to build."


def test_a_missing_compiler_and_the_opt_out(doctor, monkeypatch):
    monkeypatch.setenv("CC", "/no/gcc")
    monkeypatch.setenv("TH_COMPAT_NO_HOOK", "1")
    checks = doctor(TORCH.format(True))
    assert checks["compiler"].startswith("error: the C compiler '/no/gcc' was not found: install")
    assert checks["import hook"] == "error: turned off: unset TH_COMPAT_NO_HOOK"
    assert checks["torch"].startswith("ok: 2.9.0, for CUDA 12.8")
    assert checks["gpu"].startswith("ok")


def test_a_compiler_without_headers_and_a_broken_torch(doctor, monkeypatch):
    monkeypatch.setenv("CC", "cc -nostdinc")
    checks = doctor("raise OSError('libcudart.so is gone')")
    assert "python3-dev" in checks["compiler"]
    assert checks["torch"].startswith("error: OSError: libcudart.so is gone")


def test_torch_nvcc_and_a_gpu_are_optional(doctor, monkeypatch):
    monkeypatch.setattr(environment.cuda_toolkit, "find_root", lambda: None)
    monkeypatch.setattr(environment, "has_gpu", lambda: True)
    checks = doctor("raise ModuleNotFoundError(\"No module named 'torch'\")")
    assert [checks[name].partition(":")[0] for name in ("nvcc", "torch", "gpu")] == ["absent"] * 3
    assert "CUDA build of torch" in checks["gpu"]


def test_a_hook_that_did_not_run(doctor, monkeypatch, tmp_path):
    python = tmp_path / "python"
    python.write_text(f'#!/bin/sh\nexec "{sys.executable}" -S "$@"\n')
    python.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(python))
    assert "did not run th_compat.pth" in doctor()["import hook"]


@pytest.mark.skipif(shutil.which("nvcc") is None, reason="nvcc is not on PATH")
def test_a_gpu_older_than_the_toolkit(doctor, monkeypatch):
    monkeypatch.setattr(environment, "gpu_architectures", lambda: [20])
    assert doctor()["nvcc"].startswith("error: this machine's GPU (sm_20) is too old for CUDA")
