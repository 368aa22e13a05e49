"""What is wrong with build scripts, and with what they once built."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from th_compat._build import cuda_toolkit
from th_compat._doctor.reading.findings import Finding, Problem
from th_compat._doctor.reading.project import Project
from th_compat._doctor.reading.tree import BINARY, SCRIPT, Tree
from th_compat._old.reading.shell import lines

MISSING_COMPILER = Problem(
    "missing_compiler",
    "The build needs a compiler that is not on this machine",
    "Install it; for nvcc, put it on PATH or set CUDA_HOME. In a CMake file, change the path.",
    fatal=True,
)
TORCH_LIBRARY = Problem(
    "torch_library",
    "The build looks for old torch's own library, which is gone",
    "Give it the path that `th-compat config --library` prints; with CMake, set the variable by"
    " -D, and its include folder to the first of `th-compat config --cflags`.",
    fatal=True,
)
STALE_BINARY = Problem(
    "stale_binary",
    "This file was built for another Python, system or toolchain",
    "Build again. If make thinks that the file is up to date, delete it first.",
)

_CMAKE_COMPILER = re.compile(r"(?i)set\s*\(\s*CMAKE_\w+_COMPILER\s+\"?(/[\w./+-]+)")
_TORCH_LIBRARY = re.compile(r"\blib(ATen|THC|caffe2)\w*\.so|\bNAMES\s+(THC?|ATen)\s*$")
_OLDEST_CURRENT_GCC = 8


def check_script(path: PurePosixPath, text: str) -> Iterator[Finding]:
    for number, line in lines(text):
        # `th-compat exec` has a stand-in for a compiler that is run, but CMake looks first.
        if (compiler := _CMAKE_COMPILER.search(line)) and not os.path.exists(compiler[1]):
            yield Finding(path, number, MISSING_COMPILER, compiler[1])
        # create_extension mends its own arguments, but not what a script hands to another build.
        if (library := _TORCH_LIBRARY.search(line)) and (path.suffix != ".py" or "environ" in line):
            name, is_search = library[0].split()[-1], library[0].startswith("NAMES")
            yield Finding(path, number, TORCH_LIBRARY, name, conditional=is_search)


def _staleness(path: PurePosixPath, data: bytes) -> str | None:
    module = os.fsencode(path.name.partition(".")[0])
    if not data.startswith(b"\x7fELF"):
        return "not built for Linux" if b"_cffi_" in data or b"_cuda" in data else None
    if b"_cffi_" in data and b"init" + module + b"\0" in data and b"PyInit_" not in data:
        return "built for Python 2"
    if b"_cffi_" in data and re.search(rb"\0TH[A-Z]", data) and b"libTH.so\0" not in data:
        return "built against old torch"
    compiler = re.search(rb"GCC: \([^)]*\) (\d+)\.", data)
    if path.suffix == ".o" and compiler and int(compiler[1]) < _OLDEST_CURRENT_GCC:
        return f"built with gcc {compiler[1].decode()}"
    return None


def check_binary(tree: Tree, path: PurePosixPath) -> Iterator[Finding]:
    if reason := _staleness(path, tree.data(path)):
        yield Finding(path, 1, STALE_BINARY, reason)


def examine(project: Project) -> Iterator[Finding]:
    tree = project.tree
    for script in {*tree.of_kind(SCRIPT), *(each.script for each in project.extensions)}:
        yield from check_script(script, tree.text(script))
    for extension in project.extensions:
        has_kernels = any(path.suffix == ".cu" for path in extension.cuda_files)
        if has_kernels and "cuda" in extension.commands and cuda_toolkit.find_root() is None:
            yield Finding(
                extension.script, extension.line, MISSING_COMPILER, "nvcc", cuda_only=True
            )
    for binary in tree.of_kind(BINARY):
        yield from check_binary(tree, binary)
