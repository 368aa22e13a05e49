"""Examines a repository, and decides which of its problems block its extensions."""

from __future__ import annotations

import ast
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from typing import Any

from th_compat._doctor import build_checks, python_checks, python_files
from th_compat._doctor import extensions as _extensions
from th_compat._doctor.c_checks import Sources
from th_compat._doctor.extensions import Extension
from th_compat._doctor.problems import Finding, Problem
from th_compat._doctor.python_files import Import
from th_compat._doctor.tree import BINARY, PYTHON, SCRIPT, Tree


class _Python:
    """The Python files: their problems, their extensions and their imports."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self.findings: list[Finding] = []
        self.extensions: list[Extension] = []
        self._imports: dict[PurePosixPath, list[Import]] = {}
        self._layers: set[PurePosixPath] = set()
        self._resolved: dict[PurePosixPath, set[PurePosixPath]] = {}
        for path in tree.of_kind(PYTHON):
            self._read(path)

    def _read(self, path: PurePosixPath) -> None:
        text = self._tree.text(path)
        module, error = python_files.parse(text)
        if error and path.suffix == ".py":
            self.findings.append(python_checks.syntax_finding(path, error))
        self.findings += python_checks.check(self._tree, path, module)
        if extensions := _extensions.find(self._tree, path, text, module):
            self.extensions += extensions
            self.findings += build_checks.check_script(path, text)
        # Only those that run on import: one inside a function fails only that function.
        statements: Iterable[ast.AST] = module.body
        self._imports[path] = list(python_files.imports(statements))
        if "def forward" in text and not any(part.startswith("test") for part in path.parts):
            self._layers.add(path)

    def _imported_by(self, path: PurePosixPath) -> set[PurePosixPath]:
        if path not in self._resolved:
            found = (python_files.resolve(self._tree, path, each) for each in self._imports[path])
            self._resolved[path] = set().union(*found)
        return self._resolved[path]

    def with_imports(self, files: Iterable[PurePosixPath]) -> set[PurePosixPath]:
        reached: set[PurePosixPath] = set()
        pending = list(files)
        while pending:
            if (path := pending.pop()) not in reached:
                reached.add(path)
                pending += self._imported_by(path)
        return reached

    def wrappers(self, extension: Extension) -> set[PurePosixPath]:
        """Return the files beside or below the build script that import the extension."""
        tail = "." + ".".join(extension.name.split(".")[-2:])
        return {
            path
            for path, statements in self._imports.items()
            if path.is_relative_to(extension.script.parent)
            and any(
                f".{name}".endswith(tail) for each in statements for name in each.dotted_names()
            )
        }

    def needed_by(self, extension: Extension) -> set[PurePosixPath]:
        """Return what has to import for the extension to be used: up to its own nn.Modules."""
        wrappers = self.wrappers(extension)
        packages = {path.parent / "__init__.py" for path in wrappers}
        layers = {
            path
            for path in self._layers
            if path.is_relative_to(extension.script.parent)
            and any(path.is_relative_to(wrapper.parent.parent) for wrapper in wrappers)
            and self._imported_by(path) & (wrappers | packages)
        }
        return self.with_imports([extension.script, *wrappers, *layers])

    def running_with_extensions(self) -> set[PurePosixPath]:
        """Return the files that run only in processes in which an extension is loaded, or may."""
        wrappers = {path for each in self.extensions for path in self.wrappers(each)}
        importers: dict[PurePosixPath, list[PurePosixPath]] = {}
        for path in self._imports:
            for imported in self._imported_by(path):
                importers.setdefault(imported, []).append(path)
        users, pending = set(), list(wrappers)
        while pending:
            if (path := pending.pop()) not in users:
                users.add(path)
                pending += importers.get(path, ())
        return self.with_imports(users)


def _drop_shared_resizes(python: _Python) -> list[Finding]:
    resizes = {
        finding
        for finding in python.findings
        if finding.problem is Problem.DATA_RESIZE and finding.detail.endswith(python_checks.RESIZES)
    }
    patched = python.running_with_extensions() if resizes else set()
    return [each for each in python.findings if each not in resizes or each.path not in patched]


def _needed_files(
    tree: Tree, python: _Python, sources: Sources, extension: Extension, cuda: bool
) -> set[PurePosixPath]:
    needed = python.needed_by(extension) | sources.with_includes(extension.cpu_files)
    if cuda:
        needed |= sources.with_includes(extension.cuda_files)
        needed.update(_extensions.build_scripts(tree, extension))
    return needed


def _describe(finding: Finding, blocks: bool) -> dict[str, Any]:
    return {
        "file": str(finding.path),
        "line": finding.line,
        "kind": finding.problem.name.lower(),
        "blocks": blocks,
        "detail": finding.detail,
        "cause": finding.problem.cause,
        "fix": finding.problem.fix,
    }


def examine(path: Path, gpu: bool) -> dict[str, Any]:
    """Return the report. With a `gpu`, scripts take their CUDA branches, and those count too."""
    tree = Tree(path)
    python, sources = _Python(tree), Sources(tree)
    findings = {*_drop_shared_resizes(python), *sources.findings()}
    for script in tree.of_kind(SCRIPT):
        findings.update(build_checks.check_script(script, tree.text(script)))
    for binary in tree.of_kind(BINARY):
        findings.update(build_checks.check_binary(tree, binary))

    fatal = {each for each in findings if each.problem.fatal and not each.conditional}
    blocking = set() if python.extensions else fatal
    extensions = []
    for extension in python.extensions:
        cuda = gpu or extension.needs_cuda
        needed = _needed_files(tree, python, sources, extension, cuda)
        own = {each for each in fatal if each.path in needed}
        own.update(each for each, cuda_only in extension.missing if cuda or not cuda_only)
        findings.update(each for each, _ in extension.missing)
        blocking |= own
        extensions.append(
            {
                "name": extension.name,
                "file": str(extension.script),
                "line": extension.line,
                "ok": not own,
                "commands": _extensions.commands(tree, extension),
            }
        )

    described = [_describe(each, each in blocking) for each in {*findings, *tree.unreadable}]
    described.sort(
        key=lambda each: [not each["blocks"], *map(each.get, ("kind", "file", "line", "detail"))]
    )
    return {"ok": not blocking, "gpu": gpu, "extensions": extensions, "findings": described}
