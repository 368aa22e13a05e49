"""The commands that install what a repository's programs need, and run them."""

from __future__ import annotations

import functools
import os
from collections.abc import Iterator
from pathlib import PurePosixPath

from th_compat._doctor.checks.dependencies import MISSING_PACKAGE
from th_compat._doctor.commands.objects import PIP_INSTALL, argument, exec_words
from th_compat._doctor.reading.findings import Command, Line
from th_compat._doctor.reading.programs import Program
from th_compat._doctor.reading.project import Project
from th_compat._doctor.reading.tree import CYTHON
from th_compat._old.dependencies import needs
from th_compat._old.reading.program import folders_above, root_of


def install_command(project: Project) -> Iterator[Command]:
    """For what is sure to be imported, and is missing or in a version that is ruled out."""
    missing = [e for e in project.findings if e.problem is MISSING_PACKAGE and not e.conditional]
    modules = {name for each in project.programs for name in each.files.outside - each.homes.keys()}
    modules = {*filter(needs.is_installed, modules), *(each.detail for each in missing)}
    start = next((each.script.parent for each in project.programs), PurePosixPath())
    folder, root = map(project.python.absolute, (start, PurePosixPath()))
    found = needs.needs(modules, folders_above(folder, root_of(root)), project.choice[1].release)
    if words := found.command():
        yield Command("Install", Line(PurePosixPath(), words))
    for each in (each for each in missing if each.detail in found.unknown):
        project.findings.remove(each)
        project.add(each._replace(problem=each.problem._replace(fix=needs.advice_on(each.detail))))


def cython_builds(project: Project) -> Iterator[Command]:
    """For the .pyx files that a program is sure to import."""
    setups = {p for p in project.python.summaries if p.stem.startswith(("setup", "build"))}
    setups -= {each.script for each in project.extensions}
    always = {path for each in project.programs for path in each.always}
    for source in project.tree.of_kind(CYTHON):
        beside = [path for path in always if path.parent == source.parent]
        importing = functools.partial(project.python.importing, sure=True)
        if importing(source.stem, beside) or importing(
            f"{source.parent.name}.{source.stem}", always
        ):
            above = [each for each in setups if source.is_relative_to(each.parent)]
            for setup in sorted(above, key=lambda each: -len(each.parts)):
                if ".pyx" in project.tree.text(setup):
                    words = (*exec_words(False, project.gpu), "python", argument(setup.name))
                    yield Command(
                        "Build", Line(setup.parent, (*words, "build_ext", "--inplace")), setup
                    )
                    break


def _run_line(project: Project, program: Program) -> Line:
    lines = [line for each in project.extensions for e in each.commands.values() for line in e]
    installed = {line.folder for line in lines if line.words[-len(PIP_INSTALL) :] == PIP_INSTALL}
    packages = [name for name, home in program.homes.items() if home in installed]
    folders = [
        e for e in program.homes.values() if e not in installed and e != program.script.parent
    ]
    wanted = program.files.outside
    for extension in project.extensions:  # one that is built in place, and imported by its name
        folder = extension.script.parent
        is_far = folder != program.script.parent
        is_used = any(
            not path.is_relative_to(folder) or path == program.script
            for path in project.python.importing(extension.name, program.files)
        )
        if is_far and is_used and extension.name.partition(".")[0] in wanted:
            folders += [folder] * installed.isdisjoint(extension.script.parents)
    start = program.start
    flags = ["--torch", program.torch.release] * bool(program.torch.reason)
    flags += ["--cpu"] * (not project.gpu and program.has("cuda"))
    flags += [word for name in packages for word in ("--package", name)]
    script = argument(os.path.relpath(program.script, start.folder))
    path = os.pathsep.join(dict.fromkeys(os.path.relpath(each, start.folder) for each in folders))
    words = ("th-compat", "run", *flags, *start.launcher, script, *start.arguments)
    return Line(start.folder, words, path)


def run_commands(project: Project) -> Iterator[Command]:
    return (Command("Run", _run_line(project, each), each.script) for each in project.programs)


def for_old_script(project: Project, script: PurePosixPath, lines: list[Line]) -> list[Line]:
    """A build script that is itself Python 2 needs `th-compat run` too."""
    clues = project.python.summaries[script].clues
    is_old = clues.keys() & {"python2", "python2_names", "iteritems"}
    starts = (("python",), ("th-compat",)) if is_old else ()
    return [
        e._replace(words=("th-compat", "run", *e.words)) if e.words[:1] in starts else e
        for e in lines
    ]
