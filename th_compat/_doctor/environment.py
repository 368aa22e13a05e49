"""Checks what building and running an extension needs from this machine."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from typing import Any

from cffi import VerificationError

from th_compat._build import cuda_toolkit
from th_compat._build.compiler import c_compiler
from th_compat._build.environment import gpu_architectures
from th_compat._build.nvcc import inspect, old_gpu_message
from th_compat._paths import include_dirs, library_path

_PROGRAM = (
    "#include <Python.h>\n#include <TH/TH.h>\nvoid *probe(void) { return THFloatTensor_new(); }"
)
_TORCH = """
import torch
print(torch.__version__, torch.version.cuda or "-", torch.cuda.is_available())
"""
_HOOK = """
import sys
sys.exit(not any(getattr(each, "__module__", "") == "_th_compat_hook" for each in sys.meta_path))
"""


def has_gpu() -> bool:
    """Tell whether there is an NVIDIA driver, without the seconds that importing torch takes."""
    hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    return not hidden and any(
        map(os.path.exists, ("/dev/nvidiactl", "/usr/lib/wsl/lib/libcuda.so"))
    )


def _run(*command: str, text: str = "") -> tuple[bool, str]:
    """Return whether the command succeeded, and its output or else its last error."""
    # In an empty folder, so that Python imports nothing from the user's.
    with tempfile.TemporaryDirectory() as folder:
        try:
            result = subprocess.run(
                command, input=text, capture_output=True, errors="replace", cwd=folder, check=False
            )
        except OSError as error:
            return False, str(error)
    errors = re.findall(r"(?i).*error.*", result.stderr) or [f"exit status {result.returncode}"]
    return result.returncode == 0, errors[-1] if result.returncode else result.stdout.strip()


def _check(name: str, status: str, detail: str, fix: str = "") -> dict[str, str]:
    return {"name": name, "status": status, "detail": detail, "fix": fix}


def _compiler() -> dict[str, str]:
    try:
        compiler = c_compiler()
    except VerificationError as error:
        return _check("compiler", "error", *str(error).rsplit(": ", 1))
    includes = [f"-I{folder}" for folder in (*include_dirs(), sysconfig.get_path("include"))]
    options = ["-shared", "-fPIC", *includes, library_path(), "-x", "c", "-"]
    works, message = _run(*compiler, *options, text=_PROGRAM)
    if not works:
        fix = "install the C library's and Python's headers (build-essential, python3-dev)"
        return _check("compiler", "error", f"{shlex.join(compiler)}: {message}", fix)
    return _check("compiler", "ok", _run(*compiler, "--version")[1].partition("\n")[0])


def _nvcc() -> dict[str, str]:
    root = cuda_toolkit.find_root()
    nvcc = root and (shutil.which("nvcc") or shutil.which("nvcc", path=root / "bin"))
    if nvcc and (release := re.search(r"release [\d.]+", _run(nvcc, "--version")[1])):
        if too_old := old_gpu_message(inspect(nvcc), gpu_architectures()):
            return _check("nvcc", "error", *too_old.split(". ", 1))
        return _check("nvcc", "ok", f"{release[0]}, with the toolkit in {root}")
    return _check(
        "nvcc", "absent", "not found", "for CUDA extensions, put it on PATH or set CUDA_HOME"
    )


def _torch_and_gpu() -> list[dict[str, str]]:
    works, output = _run(sys.executable, "-c", _TORCH)
    version, cuda, available = output.split()[-3:] if works else ("", "-", "False")
    if works:
        torch = _check("torch", "ok", version + ("" if cuda == "-" else f", for CUDA {cuda}"))
    elif "No module named 'torch'" in output:
        torch = _check(
            "torch", "absent", "not installed", "old build scripts need it; NumPy code does not"
        )
    else:
        torch = _check("torch", "error", output, "reinstall torch")
    if available == "True":
        gpu = _check("gpu", "ok", "torch can use it")
    elif has_gpu():
        gpu = _check(
            "gpu",
            "absent",
            "torch cannot use it",
            "install a CUDA build of torch that suits the driver",
        )
    else:
        gpu = _check("gpu", "absent", "none", "build scripts will build their CPU code only")
    return [torch, gpu]


def _hook() -> dict[str, str]:
    if _run(sys.executable, "-c", _HOOK)[0]:
        return _check("import hook", "ok", "provides torch.utils.ffi")
    if os.environ.get("TH_COMPAT_NO_HOOK", "") not in ("", "0"):
        return _check("import hook", "error", "turned off", "unset TH_COMPAT_NO_HOOK")
    fix = "install th_compat into site-packages, or call th_compat.ffi.install()"
    return _check("import hook", "error", "Python did not run th_compat.pth", fix)


def examine() -> dict[str, Any]:
    checks = [_compiler(), _nvcc(), *_torch_and_gpu(), _hook()]
    return {"ok": all(check["status"] != "error" for check in checks), "checks": checks}
