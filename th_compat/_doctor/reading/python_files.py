"""The Python files and notebooks of a repository, read as `th-compat run` reads them."""

from __future__ import annotations

import ast
import contextlib
import os
from collections.abc import Iterable, Set
from pathlib import PurePosixPath

from th_compat._doctor.reading.findings import Extension
from th_compat._doctor.reading.tree import PYTHON, Tree
from th_compat._old.reading import clues, notebooks, syntax
from th_compat._old.reading.program import follow_imports
from th_compat._old.reading.summary import GUARDED, IN_BRANCH, IN_FUNCTION, IN_MAIN, Summary

# An import in one of these places may never run.
SOMETIMES = GUARDED | IN_BRANCH | IN_FUNCTION | IN_MAIN
_PARSE_ERRORS = (SyntaxError, ValueError, RecursionError, MemoryError)


class Files(dict[PurePosixPath, Summary]):
    outside: Set[str] = frozenset()  # the top-level modules that they import from elsewhere


def _salvage(text: str) -> syntax.Parsed:
    """Keep the lines that are valid by themselves, so that one mistake hides nothing else."""
    body = []
    for number, line in enumerate(text.split("\n")):
        with contextlib.suppress(*_PARSE_ERRORS):
            block = "if 1: " * line[0:1].isspace()  # which may or may not run
            body += ast.increment_lineno(syntax.parse(block + line.strip(), "").tree, number).body
    return syntax.Parsed(ast.Module(body, []))


def dotted(node: ast.AST) -> str:
    """Return "a.b.c" for that expression; a part that is no name, such as a call, is empty."""
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    return ".".join([node.id if isinstance(node, ast.Name) else "", *reversed(parts)])


class PythonFiles:
    def __init__(self, tree: Tree) -> None:
        self._tree, self._root = tree, os.path.abspath(tree.root)
        self.parsed: dict[PurePosixPath, syntax.Parsed] = {}
        self.summaries = Files()
        self.errors: dict[PurePosixPath, Exception] = {}
        self._needed: dict[tuple[PurePosixPath, str], Files] = {}
        for path in tree.of_kind(PYTHON):
            self._read(path)

    def _read(self, path: PurePosixPath) -> Summary:
        if path not in self.summaries:
            text = self._tree.text(path)
            try:
                text = (
                    notebooks.code_of(text.encode()).decode() if path.suffix == ".ipynb" else text
                )
                self.parsed[path] = syntax.parse(text, "<old>")
                self.summaries[path] = clues.summarise(self.parsed[path])
            except _PARSE_ERRORS as error:
                self.errors[path] = error
                self.parsed[path] = _salvage(text if isinstance(error, SyntaxError) else "")
                self.summaries[path] = clues.summarise(self.parsed[path])
        return self.summaries[path]

    def absolute(self, path: PurePosixPath) -> str:
        return os.path.normpath(os.path.join(self._root, path))

    def relative(self, file: str) -> PurePosixPath:
        return PurePosixPath(os.path.relpath(file, self._root))

    def follow(
        self, entries: Iterable[PurePosixPath], folders: Iterable[PurePosixPath], unless: int = 0
    ) -> Files:
        found = follow_imports(
            map(self.absolute, entries),
            [*map(self.absolute, folders)],
            lambda file: self._read(self.relative(file)),
            unless,
        )
        files = Files({self.relative(file): summary for file, summary in found.items()})
        files.outside = found.outside
        return files

    def importing(
        self, name: str, files: Iterable[PurePosixPath], sure: bool = False
    ) -> dict[PurePosixPath, int]:
        """Those that import a module whose name ends so, each with the number of its dots."""
        tail = f".{'.'.join(name.split('.')[-2:])}."
        return {
            path: level
            for path in files
            for _, level, imported, place in self.summaries[path].imports
            if tail in f".{_absolute(path, level, imported)}."
            and not place & (SOMETIMES if sure else IN_FUNCTION)
        }

    def needed_by(self, extension: Extension) -> Files:
        """Return what has to import for the extension to be built, and its wrappers to load."""
        if (key := (extension.script, extension.name)) not in self._needed:
            folder = extension.script.parent.parts
            below = (path for path in self.summaries if path.parts[: len(folder)] == folder)
            wrappers = [e for e in self.importing(extension.name, below) if not _is_example(e)]
            folders = {*extension.script.parents, *(each.parent.parent for each in wrappers)}
            files = [extension.script, *wrappers]
            self._needed[key] = self.follow(files, sorted(folders), SOMETIMES)
        return self._needed[key]


def _absolute(path: PurePosixPath, dots: int, name: str) -> str:
    return ".".join([*path.parts[:-dots], name]) if dots else name


def _is_example(path: PurePosixPath) -> bool:
    return any(part.startswith(("test", "example", "demo", "bench")) for part in path.parts)
