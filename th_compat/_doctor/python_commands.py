"""The `th-compat run` commands for the programs of a repository."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePosixPath

from th_compat._doctor.findings import Command, Finding
from th_compat._doctor.project import Project
from th_compat._old.reading import patterns as rules
from th_compat._old.reading.program import follow_imports
from th_compat._old.reading.summary import Summary, infer_era

_MOST_PROGRAMS = 3
_MOST_TRIED = 12
_LIKELY_NAMES = ("train", "main", "demo", "run", "eval", "test")
_STOP_A_SCRIPT = {
    rule.name for rule in (rules.PYTHON_SYNTAX, rules.MOVED_MODULE, rules.REMOVED_NAME)
}


def _rank(path: PurePosixPath) -> int:
    ranks = (rank for rank, name in enumerate(_LIKELY_NAMES) if path.stem.startswith(name))
    return next(ranks, len(_LIKELY_NAMES))


def _candidates(
    project: Project, summaries: Mapping[PurePosixPath, Summary]
) -> list[PurePosixPath]:
    """The files that look like programs, the likeliest first."""
    builders = {each.script for each in project.extensions}
    found = [
        path
        for path, summary in summaries.items()
        if path.suffix == ".py" and path not in builders
        if path.name not in ("setup.py", "__init__.py")
        if "main" in summary.clues
        or len(summaries) == 1
        or _rank(path) < _LIKELY_NAMES.index("test")
    ]
    return sorted(found, key=lambda path: (_rank(path), len(path.parts), str(path)))[:_MOST_TRIED]


def _program_files(
    project: Project, script: PurePosixPath, summaries: Mapping[PurePosixPath, Summary]
) -> list[PurePosixPath]:
    """The script and all that it imports, as `th-compat run` would find them."""
    root = os.path.abspath(project.tree.root)
    paths = {os.path.join(root, path): path for path in summaries}
    by_file = {file: summaries[path] for file, path in paths.items()}
    entry = os.path.join(root, script)
    found = follow_imports([entry], [os.path.dirname(entry), root], by_file.get)
    return [paths[file] for file in found if file in paths]


def _installed_packages(project: Project, script: PurePosixPath, imported: set[str]) -> list[str]:
    """The repository's packages that the script gets only once a setup.py has installed them."""
    return sorted(
        {
            name
            for setup in project.tree.ending_in("setup.py")
            for name in imported
            if setup.parent != script.parent
            if setup.parent / name / "__init__.py" in project.tree.files
        }
    )


def _extension_folders(
    project: Project, script: PurePosixPath, used: Mapping[str, Summary]
) -> list[str]:
    """Where extensions are built that the program imports by name, but could not find."""
    setups = [each.parent for each in project.tree.ending_in("setup.py")]
    return sorted(
        {
            os.path.relpath(folder, script.parent)
            for extension in project.extensions
            for folder in [extension.script.parent]
            if not any(folder.is_relative_to(each) for each in setups)
            for path, summary in used.items()
            if not PurePosixPath(path).is_relative_to(folder)
            for _, level, name in summary.imports
            if not level and name.partition(".")[0] == extension.name.partition(".")[0]
            if folder != script.parent
        }
    )


def _line(script: PurePosixPath, flags: Sequence[str], folders: Sequence[str]) -> str:
    """Old programs expect to start in their own folder."""
    name = f"./{script.name}" if script.name.startswith("-") else script.name
    command = shlex.join(["th-compat", "run", *flags, name])
    if folders:
        command = f"PYTHONPATH={shlex.quote(os.pathsep.join(folders))} {command}"
    return (
        f"(cd {shlex.quote(f'./{script.parent}')} && {command})" if script.parent.parts else command
    )


def run_commands(
    project: Project, summaries: Mapping[PurePosixPath, Summary], findings: Sequence[Finding]
) -> Iterator[Command]:
    """Yield a command for each of the likeliest programs that use torch, or have a finding."""
    count, troubled = 0, {each.path for each in findings}
    for script in _candidates(project, summaries):
        files = _program_files(project, script, summaries)
        used = {str(path): summaries[path] for path in files}
        imported = {name.partition(".")[0] for each in used.values() for *_, name in each.imports}
        if count == _MOST_PROGRAMS or ("torch" not in imported and troubled.isdisjoint(files)):
            continue
        count += 1
        on_cpu = not project.gpu and any("cuda" in each.clues for each in used.values())
        flags = ["--torch", infer_era(used)[0], *["--cpu"] * on_cpu]
        for package in _installed_packages(project, script, imported):
            flags += ["--package", package]
        needed = project.python.with_imports([script])
        blockers = frozenset(
            each
            for each in findings
            if each.problem.fatal and not each.conditional
            if each.path in needed
        )
        purpose = "Run, once its problems are corrected" if blockers else "Run"
        # A lesser script that cannot run does not make the repository useless.
        line = _line(script, flags, _extension_folders(project, script, used))
        yield Command(purpose, line, blockers if count == 1 else frozenset())


def run_old_build_scripts(project: Project, findings: Sequence[Finding]) -> None:
    """A build script that is itself Python 2 needs `th-compat run` too."""
    old = {each.path for each in findings if each.problem.kind in _STOP_A_SCRIPT}
    for extension in project.extensions:
        if extension.script in old:
            for lines in extension.commands.values():
                lines[:] = [
                    re.sub(r"(^|&& )(?=python |th-compat exec )", r"\1th-compat run ", each)
                    for each in lines
                ]
