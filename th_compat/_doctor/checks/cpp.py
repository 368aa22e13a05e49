"""What the sources of a C++ extension ask for that neither torch nor th_compat has."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from th_compat._doctor.checks import c
from th_compat._doctor.reading import cpp_names
from th_compat._doctor.reading.findings import Finding, Problem
from th_compat._doctor.reading.project import Project

MISSING_TH_NAME = Problem(
    "cpp_missing_name",
    "C++ extensions do not get this TH or THC name from th_compat",
    "Use at::Tensor and its methods in place of TH's tensors, or define the name in the extension.",
    fatal=True,
)
MISSING_HEADER = Problem(
    "cpp_missing_header",
    "Neither the installed torch nor th_compat has this header",
    "Remove the #include if nothing uses it, or include the header that took its place.",
    fatal=True,
)
REMOVED_ATEN = Problem(
    "removed_aten",
    "The installed torch no longer has this, and th_compat does not bring it back",
    "Change it to today's name. For at::Type, write `auto` or at::DeprecatedTypeProperties.",
    fatal=True,
)
CPU_TORCH = Problem(
    "cpu_torch",
    "The CUDA code of this extension needs a CUDA build of torch, and none is installed",
    "Install one. It compiles extensions even on a machine without a GPU.",
    fatal=True,
)

_ATEN_NAME = re.compile(r"(?<![\w:])(?:::)?(?:at|c10)(?:::\w+)+|\bAT_[A-Z_]+(?=\s*\()")
# Removed, though their words live on in other meanings.
_REUSED_NAME = re.compile(r"\bat::Type\b(?!::)|\btype\(\)\.ID(?=\(\))")
_DEFINED = re.compile(r"#\s*define\s+(\w+)|(?<![\w:.])(?!AT_)(\w+)")


def _missing_headers(project: Project, files: set[PurePosixPath]) -> Iterator[Finding]:
    for path in files:
        for number, _, conditional, name in project.c.lines.get(path, ()):
            if not name or not c.TORCH_HEADER.match(name):
                continue
            can_tell = name.startswith("TH") or cpp_names.torch_include()
            if can_tell and not cpp_names.has_header(name) and not project.tree.nearest(path, name):
                yield Finding(path, number, MISSING_HEADER, name, conditional)


def _removed_aten(project: Project, files: set[PurePosixPath]) -> Iterator[Finding]:
    include = cpp_names.torch_include()
    lines = [(path, line) for path in files for line in project.c.lines.get(path, ())]
    # A project may add to the namespace at, so a word that it also writes alone may be its own.
    own = {"".join(groups) for _, line in lines for groups in _DEFINED.findall(line.code)}
    for path, line in lines:
        names = _REUSED_NAME.findall(line.code)
        for name in _ATEN_NAME.findall(line.code) if include else ():
            word = name.rpartition(":")[2]
            if word not in own and word not in cpp_names.aten_words(include):
                names.append(name)
        yield from (
            Finding(path, line.number, REMOVED_ATEN, each, line.conditional) for each in names
        )


def examine(project: Project) -> Iterator[Finding]:
    extensions = [each for each in project.extensions if each.uses_aten]
    sources = {path for each in extensions for path in each.cpu_files | each.cuda_files}
    files = project.c.with_includes(sources, maybe=True)
    for use in c.th_names_used(project, files) if files else ():
        if use.detail not in cpp_names.th_provided():
            yield use._replace(problem=MISSING_TH_NAME)
    yield from _missing_headers(project, files)
    yield from _removed_aten(project, files)
    for extension in extensions:
        if "cuda" in extension.commands and not cpp_names.torch_has_cuda():
            has_cpu = "cpu" in extension.commands
            yield Finding(extension.script, extension.line, CPU_TORCH, extension.name, has_cpu)
