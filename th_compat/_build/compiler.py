"""The C compiler, and the flags with which it accepts the code of 2017."""

from __future__ import annotations

import functools
import os
import shlex
import subprocess
import sysconfig
import tempfile
from collections.abc import Sequence

from cffi import VerificationError

# Each is passed only to a compiler that knows it.
_LENIENT = {
    "c": (
        "-std=gnu11",  # gcc 15 defaults to C23, which reserves `bool` and changes `f()`
        "-fcommon",  # a global defined in two files, an error since gcc 10
        # Errors since gcc 14 and clang 16:
        "-Wno-error=implicit-function-declaration",
        "-Wno-error=implicit-int",
        "-Wno-error=int-conversion",
        "-Wno-error=incompatible-pointer-types",
        "-Wno-error=incompatible-function-pointer-types",
        "-Wno-error=declaration-missing-parameter-type",
        "-Wno-error=return-mismatch",
        "-Wno-error=return-type",
    ),
    "c++": ("-Wno-narrowing", "-Wno-register", "-fno-strict-return"),
}


def _configured(variable: str, default: str) -> list[str]:
    return shlex.split(os.environ.get(variable) or sysconfig.get_config_var(variable) or default)


def c_compiler() -> list[str]:
    """Return the command with which setuptools compiles C."""
    command = _configured("CC", "cc")
    if not command or not _succeeds(*command, "--version"):
        raise VerificationError(
            f"the C compiler {shlex.join(command)!r} was not found: install gcc or clang, or name "
            "one in the CC environment variable"
        )
    return command


@functools.cache
def _succeeds(*command: str) -> bool:
    program = b"int main(void) { return 0; }\n"
    try:
        return subprocess.run(command, input=program, capture_output=True).returncode == 0
    except OSError:
        return False


def _accepts(language: str, flag: str) -> bool:
    # Which of the two compiles C++ depends on the version of setuptools, and on the file's name.
    compilers = [c_compiler(), _configured("CXX", "c++")] if language == "c++" else [c_compiler()]
    probe = ("-Werror", flag, "-fsyntax-only", "-x", language, "-")
    return all(_succeeds(*compiler, *probe) for compiler in compilers)


@functools.cache
def _links_openmp(*compiler: str) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        return _succeeds(*compiler, "-fopenmp", "-x", "c", "-", "-o", os.path.join(folder, "probe"))


def _suits(language: str, flag: str) -> bool:
    if flag.startswith("-std="):
        # Scripts give one list for C and C++. gcc warns about the other's standard; clang stops.
        return ("++" in flag) == (language == "c++")
    # Without its runtime (a separate package for clang), OpenMP's loops still run, on one thread.
    return flag != "-fopenmp" or _links_openmp(*c_compiler())


def compile_flags(language: str, given: Sequence[str]) -> list[str]:
    """Return the flags for a file in "c" or "c++". The caller's come last, and so prevail."""
    lenient = [flag for flag in _LENIENT[language] if _accepts(language, flag)]
    return lenient + [flag for flag in given if _suits(language, flag)]
