"""What a repository needs from outside: submodules, packages and C libraries."""

from __future__ import annotations

import ast
import re
import subprocess
import sysconfig
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from cffi import VerificationError

from th_compat._build import cuda_toolkit
from th_compat._build.compiler import c_compiler
from th_compat._doctor.checks.c import TORCH_HEADER
from th_compat._doctor.reading.findings import Finding, Problem
from th_compat._doctor.reading.project import Project
from th_compat._doctor.reading.python_files import SOMETIMES
from th_compat._doctor.reading.tree import CMAKE, SUBMODULES, Tree, join
from th_compat._old.dependencies.needs import is_installed
from th_compat._old.reading import matching
from th_compat._old.reading.shell import lines
from th_compat._old.reading.summary import GUARDED, IN_FUNCTION, IN_MAIN
from th_compat._paths import include_dirs

MISSING_SUBMODULE = Problem(
    "missing_submodule",
    "This is in a git submodule that has not been fetched",
    "Run `git submodule update --init --recursive`.",
    fatal=True,
)
MISSING_PACKAGE = Problem(
    "missing_package",
    "This Python package is not installed",
    "Run the Install step, and then the doctor again, which can check a package once it is there.",
    fatal=True,
)
MISSING_MODULE = Problem(
    "missing_module",
    "This module would be part of the repository, but is not there",
    "The README may say where to copy it from, or what makes it.",
    fatal=True,
)
MISSING_LIBRARY = Problem(
    "missing_library",
    "This header belongs to a library that is not installed",
    "Install the library's development package, or add its folder to CPATH. pip has NVIDIA's "
    "libraries, such as nvidia-cublas.",
    fatal=True,
)

_REQUIRED_PACKAGE = re.compile(r"(?i:find_package)\s*\(\s*(\w+)\b[^)]*\bREQUIRED\b")
_SOUGHT_HEADER = re.compile(r'(?i:find_path)\s*\(\s*\w+\s+(?:NAMES\s+)?"?(\w[\w/+-]*\.h\w*)')
_SYSTEM_FOLDER = r"""['"](-I)?/(usr|opt)/(?!local/cuda)"""
_HEADER_NAME = re.compile(r"\w[\w./+-]*")


def _empty_submodules(project: Project) -> set[str]:
    """Return the names of their folders."""
    tree = project.tree
    folders = {
        join(file.parent, path)
        for file in tree.of_kind(SUBMODULES)
        for path in re.findall(r"(?m)^[ \t]*path *= *(.*\S)", tree.text(file))
    }
    return {each.name for each in folders if not any(p.is_relative_to(each) for p in tree.files)}


def _is_reached(project: Project, script: PurePosixPath, line: int) -> bool:
    """Whether a line is under the script's `__main__`, or in one of the functions that it calls."""
    uses = project.python.summaries[script].uses()
    place = [use.place for use in uses if use.line == line][-1]
    top = [each for each in project.python.parsed[script].tree.body if each.lineno <= line][-1]
    return place == IN_MAIN or (place == IN_FUNCTION and isinstance(top, ast.FunctionDef))


def _absent_part(project: Project, path: PurePosixPath, dots: int, name: str) -> str:
    """In `from package.part import x`, a part that the repository's package lacks."""
    *parts, _ = name.split(".")
    tree = project.tree
    if dots:
        folder = join(path.parent, "../" * (dots - 1) + ".")
    elif (
        parts
        and not is_installed(parts[0])
        and len(tops := tree.ending_in(f"{parts[0]}/__init__.py")) == 1
    ):
        folder = tops[0].parent.parent
    else:
        return ""
    for part in parts:
        if not tree.is_folder(folder := folder / part):
            # A build may write it.
            is_made = any(folder.is_relative_to(each.script.parent) for each in project.extensions)
            return "" if is_made or re.search("version|_pb2", part) else part
    return ""


def _check_python(project: Project, submodules: set[str]) -> Iterator[Finding]:
    """Only in the files that some step may import."""
    scripts = [each.script for each in project.commands if each.script]
    groups = [each.files for each in project.programs]
    groups += [
        *map(project.python.needed_by, project.extensions),
        project.python.follow(scripts, ()),
    ]
    own = {path.name.partition(".")[0] for path in project.tree.files}
    own.update(["_ext", *(part for each in project.extensions for part in each.name.split("."))])
    own.update(name for each in project.programs for name in each.homes)
    own.update(folder.name for each in project.extensions for folder in each.script.parents)
    mains = {each.script for each in project.programs}
    for files in groups:
        # `th-compat doctor` with no path reports on torch.
        outside = files.outside - own - {"torch"}
        absent = {
            each for each in outside if not is_installed(each) and not matching.is_moved(each)
        }
        for path, summary in files.items():
            for line, dots, name, place in summary.imports:
                package, empty = name.partition(".")[0], submodules & {*name.split(".")}
                unsure = bool(place & SOMETIMES) and not (
                    path in mains and _is_reached(project, path, line)
                )
                if place & GUARDED:
                    continue
                if empty and (dots or not is_installed(package)):
                    yield Finding(path, line, MISSING_SUBMODULE, min(empty), unsure)
                elif not dots and package in absent:
                    yield Finding(path, line, MISSING_PACKAGE, package, unsure)
                elif (gone := _absent_part(project, path, dots, name)) and gone not in own:
                    yield Finding(path, line, MISSING_MODULE, name.rpartition(".")[0], unsure)


def _absent_headers(names: Iterable[str]) -> set[str]:
    """Ask the compiler, which alone knows where it looks."""
    folders = [*include_dirs(), sysconfig.get_path("include")]
    if root := cuda_toolkit.find_root():
        folders += [*cuda_toolkit.include_dirs(), str(root / "include/cccl")]
    text = "".join(f'#if !__has_include(<{name}>)\n"{name}"\n#endif\n' for name in names)
    try:
        command = [*c_compiler(), *(f"-I{folder}" for folder in folders), "-E", "-P", "-xc++", "-"]
    except VerificationError:  # `th-compat doctor` with no path explains this
        return set()
    result = subprocess.run(command, input=text, capture_output=True, text=True)
    return set(re.findall('"(.*)"', result.stdout))


def _check_c(project: Project, submodules: set[str]) -> Iterator[Finding]:
    sources = [path for each in project.extensions for path in each.cpu_files | each.cuda_files]
    outside = [
        Finding(path, line.number, MISSING_LIBRARY, name)
        for path in project.c.with_includes(sources)
        for line in project.c.lines.get(path, ())
        if (name := line.include) and not line.conditional and _HEADER_NAME.fullmatch(name)
        if not TORCH_HEADER.match(name) and not name.startswith("pybind11/")
        if not project.tree.nearest(path, name)
    ]
    absent = _absent_headers({each.detail for each in outside}) if outside else set()
    scripts = " ".join(project.tree.text(each.script) for each in project.extensions)
    for finding in (each for each in outside if each.detail in absent):
        header = PurePosixPath(finding.detail)
        problem = (
            MISSING_SUBMODULE if submodules & {*header.parts, header.stem} else MISSING_LIBRARY
        )
        # The build may write the header, or name a folder outside the repository.
        unsure = re.search(rf"\b{re.escape(header.name)}|{_SYSTEM_FOLDER}", scripts)
        yield finding._replace(problem=problem, conditional=bool(unsure))


def _check_cmake(tree: Tree) -> Iterator[Finding]:
    """A project's own FindX.cmake names a header by which the required package X is known."""
    for path in tree.of_kind(CMAKE):
        for number, line in lines(tree.text(path)):
            package = _REQUIRED_PACKAGE.match(line)  # at the margin, so not under an if()
            for module in tree.nearest(path, f"Find{package[1]}.cmake") if package else ():
                headers = _SOUGHT_HEADER.findall(tree.text(module))[:1]
                for name in _absent_headers(headers):
                    yield Finding(path, number, MISSING_LIBRARY, name)


def examine(project: Project) -> Iterator[Finding]:
    submodules = _empty_submodules(project)
    yield from _check_python(project, submodules)
    yield from _check_c(project, submodules)
    yield from _check_cmake(project.tree)
