"""`th-compat exec`: run an old build script with today's CUDA toolkit."""

from __future__ import annotations

import argparse
import ctypes
import json
import os
import shlex
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from th_compat._build import nvcc
from th_compat._paths import get_include, include_dirs, installed_path

_COMPUTE_CAPABILITY_MAJOR, _COMPUTE_CAPABILITY_MINOR = 75, 76  # CUdevice_attribute in cuda.h


def add_parser(
    commands: argparse._SubParsersAction[argparse.ArgumentParser],
) -> argparse.ArgumentParser:
    parser = commands.add_parser(
        "exec",
        help="run an old build script with today's CUDA toolkit",
        description="Run COMMAND so that its compilers find th_compat's headers, and its nvcc "
        "accepts dropped architectures and removed calls. No file is edited.",
    )
    parser.add_argument("command", nargs=argparse.REMAINDER, metavar="COMMAND...")
    return parser


def _say(message: str) -> None:
    print(f"th-compat exec: {message}", file=sys.stderr)


def _gpu_architectures() -> list[int]:
    """Ask the driver for the compute capability of each visible GPU."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return []
    count, device, major, minor = (ctypes.c_int() for _ in range(4))
    if driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(count)):
        return []
    return [
        10 * major.value + minor.value
        for index in range(count.value)
        if not driver.cuDeviceGet(ctypes.byref(device), index)
        and not driver.cuDeviceGetAttribute(ctypes.byref(major), _COMPUTE_CAPABILITY_MAJOR, device)
        and not driver.cuDeviceGetAttribute(ctypes.byref(minor), _COMPUTE_CAPABILITY_MINOR, device)
    ]


def _append(environment: dict[str, str], variable: str, *paths: str | Path) -> None:
    entries = [environment.get(variable), *map(str, paths)]
    environment[variable] = os.pathsep.join(filter(None, entries))


def _add_toolkit(environment: dict[str, str], scratch: Path) -> Iterator[str]:
    from th_compat._build import cuda_toolkit

    root = cuda_toolkit.find_root()
    if root is None:
        return
    home = root.parent.parent if root.parent.name == "targets" else root
    for variable in ("CUDA_HOME", "CUDA_PATH"):
        environment.setdefault(variable, str(home))
    _append(environment, "PATH", home / "bin")
    # Not C_INCLUDE_PATH, which would move a script's own -I of these folders to the end.
    _append(environment, "CPATH", *cuda_toolkit.include_dirs())
    # -lcufft needs a libcufft.so, and NVIDIA's wheels have only libcufft.so.12.
    for name in cuda_toolkit.LIBRARIES:
        if library := cuda_toolkit.find_library(name):
            (scratch / f"lib{name}.so").symlink_to(library)
    _append(environment, "LIBRARY_PATH", scratch)
    yield f"put the CUDA toolkit in {home} on the search paths"


def _wrap_nvcc(environment: dict[str, str], scratch: Path, log: Path) -> None:
    """Raises OSError or CalledProcessError if the preloaded library cannot be built and loaded."""
    preload = scratch / "preload.so"
    source = Path(nvcc.__file__).with_name("preload.c")
    subprocess.run(["cc", "-shared", "-fPIC", "-o", preload, source], check=True)
    ctypes.CDLL(str(preload))

    settings = scratch / "settings.json"
    settings.write_text(
        json.dumps(nvcc.Settings(get_include(), _gpu_architectures(), str(log))), "utf-8"
    )
    wrapper = scratch / "wrapper"
    command = shlex.join([sys.executable, "-I", "-S", nvcc.__file__, str(settings)])
    wrapper.write_bytes(os.fsencode(f'#!/bin/sh\nexec {command} "$@"\n'))
    wrapper.chmod(0o700)
    environment[nvcc.WRAPPER_VARIABLE] = str(wrapper)
    _append(environment, "LD_PRELOAD", preload)


def _scratch_parent() -> str | None:
    # LD_PRELOAD has no way to quote these characters.
    return "/tmp" if set(tempfile.gettempdir()) & set(" :") else None


def _wait_for(command: list[str], environment: dict[str, str]) -> int:
    # The shell's exec runs scripts that lack a #! line, and has the usual statuses 126 and 127.
    shell = ["/bin/sh", "-c", 'exec "$@"', "th-compat exec", *command]
    with subprocess.Popen(shell, env=environment, close_fds=False) as child:
        handlers = {
            signal.SIGINT: signal.signal(signal.SIGINT, signal.SIG_IGN),  # the child gets its own
            signal.SIGTERM: signal.signal(signal.SIGTERM, lambda *_: child.terminate()),
        }
        status = child.wait()
    for number, handler in handlers.items():
        signal.signal(number, handler)
    return status if status >= 0 else 128 - status


def run(options: argparse.Namespace) -> int:
    command = options.command[1:] if options.command[:1] == ["--"] else options.command
    if not command:
        _say("give a command, as in: th-compat exec bash make.sh")
        return 2
    environment = dict(os.environ)
    _append(environment, "CPATH", *include_dirs())
    _append(environment, "LIBRARY_PATH", installed_path("lib"))
    changes = ["put th_compat's headers and libTH.so on the compilers' search paths"]

    with tempfile.TemporaryDirectory(prefix="th-compat-", dir=_scratch_parent()) as folder:
        scratch = Path(folder)
        log = scratch / "changes"
        log.touch()
        changes += _add_toolkit(environment, scratch)
        try:
            _wrap_nvcc(environment, scratch, log)
        except (OSError, subprocess.CalledProcessError) as error:
            _say(f"cannot wrap nvcc, which needs cc and a TMPDIR that allows programs: {error}")
            return 125
        status = _wait_for(command, environment)
        changes += (f"nvcc: {line}" for line in log.read_text("utf-8").splitlines())

    for change in dict.fromkeys(changes):
        _say(change)
    return status
