"""What is wrong with build scripts, and with what they once built."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import PurePosixPath

from th_compat._doctor.problems import Finding, Problem
from th_compat._doctor.tree import Tree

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
                    yield Finding(path, number, Problem.MISSING_COMPILER, compiler)
        # create_extension mends its own arguments, but not what a script hands to another build.
        if (library := _TORCH_LIBRARY.search(line)) and (path.suffix != ".py" or "environ" in line):
            name, is_search = library[0].split()[-1], library[0].startswith("NAMES")
            yield Finding(path, number, Problem.TORCH_LIBRARY, name, conditional=is_search)
        if version := _OLD_CMAKE.search(line):
            yield Finding(path, number, Problem.OLD_CMAKE, version[1])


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
        yield Finding(path, 1, Problem.STALE_BINARY, reason)
