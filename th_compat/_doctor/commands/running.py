"""The commands that install what a repository's programs need, and run them."""

from __future__ import annotations

import functools
import os
from collections.abc import Iterator
from pathlib import PurePosixPath

from th_compat._doctor.checks.dependencies import MISSING_PACKAGE
from th_compat._doctor.checks.names import TOO_NEW
from th_compat._doctor.commands.objects import PIP_INSTALL, argument, exec_words
from th_compat._doctor.reading.findings import Command, Line
from th_compat._doctor.reading.programs import Program
from th_compat._doctor.reading.project import Project
from th_compat._doctor.reading.tree import CYTHON
from th_compat._old.dependencies import installed, known, needs


def install_command(project: Project) -> Iterator[Command]:
    """For what a step is sure to import, and is missing or in a version that does not serve."""
    needed = project.needed()
    sure = {each for each in project.findings if each.path in needed and not each.conditional}
    missing = {each.detail for each in sure if each.problem is MISSING_PACKAGE}
    modules = {name for each in project.programs for name in each.files.outside - each.homes.keys()}
    folders = project.folders()
    found = needs.needs(
        {*filter(needs.is_installed, modules), *missing}, folders, project.choice[1].release
    )
    lacking = {
        e.detail.partition(".")[0].partition(":")[0] for e in sure if e.problem.kind in TOO_NEW
    }
    for need in (needs.need_of(each, folders) for each in sorted(lacking)):
        package = installed.packages().get(need.name)
        if package and not package.note() and need.name not in known.STEADY:
            found.packages.append(need)
    if words := found.command():
        yield Command("Install", Line(PurePosixPath(), words))
    covered = {each.module for each in found.packages}
    for each in [e for e in project.findings if e.problem is MISSING_PACKAGE]:
        if each.detail not in covered:
            fix = "If the program gets there, give the package to `th-compat install`."
            if each.detail in missing:
                is_ours = each.detail in known.FOUNDATION
                fix = (
                    "Install the one that suits your torch."
                    if is_ours
                    else needs.advice_on(each.detail)
                )
            project.findings.remove(each)
            project.add(each._replace(problem=each.problem._replace(fix=fix)))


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
    """A build script that is itself Python 2 needs `th-compat run`, or `exec` for a setup.py."""
    clues = project.python.summaries[script].clues
    is_old = clues.keys() & {"python2", "python2_names", "iteritems"}
    prefix = ("th-compat", "exec" if script.name == "setup.py" else "run")
    is_python = [is_old and e.words[0] in ("python", "pip", "th-compat") for e in lines]
    return [
        each._replace(words=prefix + each.words) if wraps and each.words[:2] != prefix else each
        for each, wraps in zip(lines, is_python, strict=True)
    ]
