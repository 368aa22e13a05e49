"""The environment in which an old build script works with today's compilers."""

from __future__ import annotations

import ctypes
import json
import os
import shlex
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from th_compat._build import cpp, cuda_toolkit, nvcc
from th_compat._paths import get_include, include_dirs, installed_path

_COMPUTE_CAPABILITY_MAJOR, _COMPUTE_CAPABILITY_MINOR = 75, 76  # CUdevice_attribute in cuda.h


class SetupError(Exception):
    """The build environment cannot be set up on this machine."""


class BuildEnvironment(NamedTuple):
    variables: dict[str, str]  # the whole environment, for a child process
    scratch: Path  # a folder that is removed with the environment
    log: Path  # any process may append a line here for each change that it makes

    def changes(self) -> list[str]:
        """Return a sentence for each thing that has been done to the build so far."""
        return list(dict.fromkeys(self.log.read_text("utf-8", "replace").splitlines()))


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


def run_command(command: Sequence[str], environment: Mapping[str, str]) -> int:
    """Run `command` to its end, pass signals on to it, and return its status as a shell would."""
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


@contextmanager
def build_environment() -> Iterator[BuildEnvironment]:
    """Yield a copy of this process's environment, made fit for old builds. Raises SetupError."""
    variables = dict(os.environ)
    _append(variables, "CPATH", *include_dirs())
    _append(variables, "LIBRARY_PATH", installed_path("lib"))
    changes = ["put th_compat's headers and libTH.so on the compilers' search paths"]
    with tempfile.TemporaryDirectory(prefix="th-compat-", dir=_scratch_parent()) as folder:
        scratch = Path(folder)
        log = scratch / "changes"
        changes += _add_toolkit(variables, scratch)
        log.write_text("".join(f"{change}\n" for change in changes), "utf-8", "replace")
        try:
            _wrap_nvcc(variables, scratch, log)
        except (OSError, subprocess.CalledProcessError) as error:
            raise SetupError(
                f"cannot wrap nvcc, which needs cc and a TMPDIR that allows programs: {error}"
            ) from error
        cpp.add_to(variables, log)
        yield BuildEnvironment(variables, scratch, log)
