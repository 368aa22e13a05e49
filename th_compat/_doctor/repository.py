"""Runs the checks on a repository, and decides which findings block its extensions."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from th_compat._doctor import (
    build_checks,
    c_checks,
    call_checks,
    cpp_checks,
    dependencies,
    extensions,
    python_checks,
)
from th_compat._doctor.findings import Extension, Finding
from th_compat._doctor.project import Project
from th_compat._doctor.tree import CMAKE

# Each sees what those before it have found, so the two that find extensions come first.
_CHECKS = (
    extensions.examine,
    cpp_checks.examine,
    c_checks.examine,
    build_checks.examine,
    dependencies.examine,
    call_checks.examine,
    python_checks.examine,
)


def _blockers(
    project: Project, extension: Extension, fatal: set[Finding], gpu: bool
) -> set[Finding]:
    cuda = gpu or "cpu" not in extension.commands
    sources = extension.cpu_files | extension.cuda_files if cuda else extension.cpu_files
    needed = project.python.needed_by(extension) | project.c.with_includes(sources)
    # A CMake file that the build starts is not among its sources.
    if any("cmake" in line for lines in extension.commands.values() for line in lines):
        needed.update(project.tree.of_kind(CMAKE))
    return {each for each in fatal if each.path in needed and (cuda or not each.cuda_only)}


def _describe(finding: Finding, blocks: bool) -> dict[str, Any]:
    return {
        "file": str(finding.path),
        "line": finding.line,
        "kind": finding.problem.kind,
        "blocks": blocks,
        "detail": finding.detail,
        "cause": finding.problem.cause,
        "fix": finding.problem.fix,
    }


def examine(path: Path, gpu: bool) -> dict[str, Any]:
    """Return the report. With a `gpu`, scripts take their CUDA branches, and those count too."""
    project = Project(path, gpu)
    for check in _CHECKS:
        for result in check(project):
            project.add(result)

    fatal = {each for each in project.findings if each.problem.fatal and not each.conditional}
    blockers = [_blockers(project, each, fatal, gpu) for each in project.extensions]
    blocking = set().union(*blockers) if project.extensions else fatal
    blocking = blocking.union(*(each.blockers for each in project.commands))
    findings = [
        _describe(each, each in blocking) for each in {*project.findings, *project.tree.unreadable}
    ]
    findings.sort(
        key=lambda each: [not each["blocks"], *map(each.get, ("kind", "file", "line", "detail"))]
    )
    return {
        "ok": not blocking,
        "gpu": gpu,
        "extensions": [
            {
                "name": extension.name,
                "file": str(extension.script),
                "line": extension.line,
                "ok": not own,
                "cuda_ok": "cuda" in extension.commands
                and not _blockers(project, extension, fatal, gpu=True),
                "commands": extension.commands,
            }
            for extension, own in zip(project.extensions, blockers, strict=True)
        ],
        "commands": [{"purpose": each.purpose, "command": each.line} for each in project.commands],
        "findings": findings,
    }
