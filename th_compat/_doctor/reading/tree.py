"""The files of a repository. Nothing here opens a device or a pipe."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import TypeVar

from th_compat._build.c_text import decode
from th_compat._doctor.reading.findings import Finding, Problem

UNREADABLE = Problem(
    "unreadable",
    "This could not be read, so it was not checked",
    "Check its permissions and its contents.",
)

PYTHON = re.compile(r"\.(py(\.in)?|ipynb)$")
CYTHON = re.compile(r"\.pyx$")
C_SOURCE = re.compile(r"\.(c|cc|cpp|cxx|cu)$")
C_FILE = re.compile(r"\.(c|cc|cpp|cxx|cu|h|hh|hpp|cuh|inl)$")
SCRIPT = re.compile(r"\.(sh|bash|mk|cmake)$|^([Mm]akefile|CMakeLists\.txt)$")
SHELL = re.compile(r"\.(sh|bash)$")
MAKEFILE = re.compile(r"^[Mm]akefile$")
CMAKE = re.compile(r"^CMakeLists\.txt$")
README = re.compile(r"^(README|[Rr]ead[Mm]e|INSTALL)(\.(md|rst|txt))?$")
SUBMODULES = re.compile(r"^\.gitmodules$")
BINARY = re.compile(r"\.(so|o|a|pyd|dylib)$")

_KINDS = (PYTHON, C_FILE, SCRIPT, README, SUBMODULES, BINARY, CYTHON)
_WANTED = re.compile("|".join(kind.pattern for kind in _KINDS))
_NOT_THE_PROJECTS = {
    ".git",
    ".hg",
    ".tox",
    "__pycache__",
    ".ipynb_checkpoints",
    "node_modules",
    "site-packages",
}
_SETUPTOOLS_OUTPUT = re.compile(r"lib$|(lib|temp|bdist)\.")
_ENVIRONMENT_MARKS = {"pyvenv.cfg", "conda-meta"}
_MOST_BYTES = 32 << 20
_MOST_GUESSES = 4  # or a thousand files called utils.py would each depend on all the others

_Parts = tuple[str, ...]
_Node = TypeVar("_Node")


def join(folder: PurePosixPath, relative: str) -> PurePosixPath:
    return PurePosixPath(os.path.normpath(folder / relative))


def reachable(start: Iterable[_Node], neighbours: Callable[[_Node], Iterable[_Node]]) -> set[_Node]:
    reached: set[_Node] = set()
    pending = list(start)
    while pending:
        if (node := pending.pop()) not in reached:
            reached.add(node)
            pending += neighbours(node)
    return reached


def line_at(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1


class Tree:
    """Paths are relative to `root`. Raises OSError if `path` itself cannot be read."""

    def __init__(self, path: Path) -> None:
        self.unreadable: list[Finding] = []
        self._followed: set[Path] = set()
        if path.is_file():
            self.root, files = path.parent, [PurePosixPath(path.name)]
        else:
            os.scandir(path).close()
            self.root = path
            files = sorted(self._walk(), key=str)
        self.files = dict.fromkeys(files)
        self._by_ending: dict[_Parts, list[PurePosixPath]] = defaultdict(list)
        for file in files:
            for ending in {file.parts[-1:], file.parts[-2:]}:
                self._by_ending[ending].append(file)
        self._matches_of: dict[str, dict[_Parts, list[PurePosixPath]]] = {}
        self._of_kind: dict[re.Pattern[str], list[PurePosixPath]] = {}

    def _walk(self) -> Iterator[PurePosixPath]:
        pending = [PurePosixPath()]  # not os.walk, which recurses before Python 3.12
        while pending:
            folder = pending.pop()
            try:
                entries = list(os.scandir(self.root / folder))
            except OSError as error:
                self._skip(folder, error)
                continue
            if folder.parts and any(entry.name in _ENVIRONMENT_MARKS for entry in entries):
                continue
            for entry in entries:
                if entry.is_dir(follow_symlinks=False) or (
                    entry.is_symlink() and self._follows(folder / entry.name)
                ):
                    is_copy = folder.name == "build" and _SETUPTOOLS_OUTPUT.match(entry.name)
                    if entry.name not in _NOT_THE_PROJECTS and not is_copy:
                        pending.append(folder / entry.name)
                elif _WANTED.search(entry.name) and os.path.isfile(entry.path):
                    yield folder / entry.name

    def _follows(self, link: PurePosixPath) -> bool:
        """Follow a link to a folder, unless it could lead round in a circle."""
        if not self.is_folder(link):
            return False
        root, target = self.root.resolve(), (self.root / link).resolve()
        folder = (root / link.parent).resolve()
        leads_up = root.is_relative_to(target) or folder.is_relative_to(target)
        if leads_up or (folder != root / link.parent and target in self._followed):
            return False
        self._followed.add(target)
        return True

    def is_folder(self, path: PurePosixPath) -> bool:
        return os.path.isdir(self.root / path)

    def _skip(self, path: PurePosixPath, error: OSError) -> None:
        self.unreadable.append(Finding(path, 1, UNREADABLE, error.strerror or ""))

    def of_kind(self, kind: re.Pattern[str]) -> list[PurePosixPath]:
        if kind not in self._of_kind:
            self._of_kind[kind] = [file for file in self.files if kind.search(file.name)]
        return self._of_kind[kind]

    def _matches(self, relative: str) -> dict[_Parts, list[PurePosixPath]]:
        """Map each folder to the files below it whose paths end in `relative`."""
        if relative not in self._matches_of:
            parts = tuple(part for part in relative.split("/") if part not in ("", ".", ".."))
            matches = self._matches_of[relative] = {}
            for file in self._by_ending.get(parts[-2:], ()):
                if file.parts[-len(parts) :] == parts:
                    for depth in range(len(file.parts)):
                        matches.setdefault(file.parts[:depth], []).append(file)
        return self._matches_of[relative]

    def ending_in(self, relative: str) -> list[PurePosixPath]:
        """Return the files that `relative` names when it starts from some folder of the tree."""
        return self._matches(relative).get((), [])

    def nearest(self, origin: PurePosixPath, relative: str) -> list[PurePosixPath]:
        """Return what `origin` most likely means by `relative`, whose search path is unknown."""
        if matches := self._matches(relative):
            if (beside := join(origin.parent, relative)) in self.files:
                return [beside]
            for depth in reversed(range(len(origin.parts))):
                if close := matches.get(origin.parts[:depth]):
                    return close[:_MOST_GUESSES]
        return []

    def data(self, path: PurePosixPath) -> bytes:
        try:
            with open(self.root / path, "rb") as file:
                return file.read(_MOST_BYTES)
        except OSError as error:
            self._skip(path, error)
            return b""

    def text(self, path: PurePosixPath) -> str:
        """Return the file's text, which is empty if it is binary."""
        text = decode(self.data(path))
        return "" if "\0" in text else text
