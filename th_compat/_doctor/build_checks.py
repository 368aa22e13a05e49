"""What is wrong with build scripts, and with what they once built."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import PurePosixPath

from th_compat._doctor.findings import Finding, Problem
from th_compat._doctor.project import Project
from th_compat._doctor.tree import BINARY, SCRIPT, Tree

MISSING_COMPILER = Problem(
    "missing_compiler",
    "The script calls a compiler that is not on this machine",
    "Change it to the plain name (nvcc, gcc), or make that path a link to today's compiler.",
    fatal=True,
)
TORCH_LIBRARY = Problem(
    "torch_library",
    "The build looks for old torch's own library, which is gone",
    "Give it the path that `th-compat config --library` prints; with CMake, set the variable by"
    " -D, and its include folder to the first of `th-compat config --cflags`.",
    fatal=True,
)
OLD_CMAKE = Problem(
    "old_cmake",
    "CMake 4 refuses a project that asks for a version below 3.5",
    "Set CMAKE_POLICY_VERSION_MINIMUM=3.5 in the environment.",
)
STALE_BINARY = Problem(
    "stale_binary",
    "This file was built for another Python, system or toolchain",
    "Build again; delete the file first if make thinks that it is up to date.",
)

_ASSIGNMENT = re.compile(r"\s*(?:export\s+)?(\w+)\s*:?=\s*['\"]?([\w./+-]+)['\"]?\s*$")
_VARIABLE = re.compile(r"\$(?:\{(\w+)\}|\((\w+)\)|(\w+))")
_COMPILER = re.compile(
    r"(?<![^\s=\"'])"
    r"(?:/[\w./+-]*/(?:nvcc|cc|gcc|g\+\+|clang|clang\+\+)(?:-[\d.]+)?|(?:gcc|g\+\+)-[\d.]+)"
    r"(?![^\s\"';])"
)
_TORCH_LIBRARY = re.compile(r"\blib(ATen|THC|caffe2)\w*\.so|\bNAMES\s+(THC?|ATen)\s*$")
_OLD_CMAKE = re.compile(
    r"(?i)cmake_minimum_required\s*\(\s*VERSION\s+(2\.[\d.]+|3\.[0-4](\.\d+)?)[\s)]"
)
_OLDEST_CURRENT_GCC = 8


def check_script(path: PurePosixPath, text: str) -> Iterator[Finding]:
    variables: dict[str, str] = {}
    for number, raw in enumerate(text.split("\n"), 1):
        line = re.sub(r"(^|\s)#.*", "", raw[:2000])
        line = _VARIABLE.sub(lambda use: variables.get(use[use.lastindex or 0], use[0]), line)
        if assignment := _ASSIGNMENT.match(line):
            variables[assignment[1]] = assignment[2]
        if not re.search(r"\b(if|echo|which|apt|apt-get|exists)\b", line):
            for compiler in _COMPILER.findall(line):
                if shutil.which(compiler) is None:
                    yield Finding(path, number, MISSING_COMPILER, compiler)
        # create_extension mends its own arguments, but not what a script hands to another build.
        if (library := _TORCH_LIBRARY.search(line)) and (path.suffix != ".py" or "environ" in line):
            name, is_search = library[0].split()[-1], library[0].startswith("NAMES")
            yield Finding(path, number, TORCH_LIBRARY, name, conditional=is_search)
        if version := _OLD_CMAKE.search(line):
            yield Finding(path, number, OLD_CMAKE, version[1])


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
    for binary in tree.of_kind(BINARY):
        yield from check_binary(tree, binary)
