"""Runs the checks on a repository, and decides which findings block."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from th_compat._doctor.checks import builds, c, calls, cpp, dependencies, names, python
from th_compat._doctor.commands import cpp as cpp_extensions
from th_compat._doctor.commands import ffi, running
from th_compat._doctor.reading.findings import Extension, Finding
from th_compat._doctor.reading.project import Project
from th_compat._doctor.reading.tree import CMAKE

# Each sees what those before it have found, so those that find what to build come first.
_STAGES = (
    ffi.examine,
    cpp_extensions.examine,
    running.cython_builds,
    cpp.examine,
    c.examine,
    builds.examine,
    dependencies.examine,
    calls.examine,
    names.examine,
    python.examine,
    running.install_command,
    running.run_commands,
)


class Verdict(NamedTuple):
    project: Project
    blocking: set[Finding]
    extensions: list[tuple[Extension, bool, bool]]  # whether each builds here, and with CUDA
    unchecked: list[str]


def _blockers(
    project: Project, extension: Extension, fatal: set[Finding], gpu: bool
) -> set[Finding]:
    cuda = gpu or "cpu" not in extension.commands
    sources = extension.cpu_files | extension.cuda_files if cuda else extension.cpu_files
    needed = {*project.python.needed_by(extension), *project.c.with_includes(sources)}
    # A CMake file that the build starts is not among its sources.
    if any("cmake" in line.words[-1] for lines in extension.commands.values() for line in lines):
        needed.update(project.tree.of_kind(CMAKE))
    return {each for each in fatal if each.path in needed and (cuda or not each.cuda_only)}


def _unchecked(project: Project) -> Iterator[str]:
    if project.programs:
        yield "the program's data, and what depends on its values"
    if project.extensions:
        yield "whether the C code compiles"
    if any(each.problem.kind == dependencies.MISSING_PACKAGE.kind for each in project.findings):
        yield "packages that are not installed"
    for path, summary in (each for program in project.programs for each in program.files.items()):
        if clue := summary.clues.get("computed_import"):
            yield f"which modules {path}:{clue[0]} imports"
            return


def examine(path: Path, gpu: bool, all_programs: bool = False) -> Verdict:
    """With a `gpu`, scripts take their CUDA branches, and those count too."""
    project = Project(path, gpu, all_programs)
    for stage in _STAGES:
        for result in stage(project):
            project.add(result)
    project.findings.update(project.tree.unreadable)

    fatal = {each for each in project.findings if each.problem.fatal and not each.conditional}
    needed = project.needed()
    has_steps = project.extensions or project.programs
    blocking = {e for e in fatal if (e.path in needed and not e.cuda_only) or not has_steps}
    extensions = []
    for each in project.extensions:
        each.commands = {
            device: running.for_old_script(project, each.script, lines)
            for device, lines in each.commands.items()
        }
        blocking |= (own := _blockers(project, each, fatal, gpu))
        with_cuda = "cuda" in each.commands and not _blockers(project, each, fatal, gpu=True)
        extensions.append((each, not own, with_cuda))
    return Verdict(project, blocking, extensions, [*_unchecked(project)])
