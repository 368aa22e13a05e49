"""The files of a repository. Nothing here follows a link to a folder, or opens a device."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from th_compat._source_text import decode
from th_compat.cli._doctor._problems import Finding, Problem

PYTHON = re.compile(r"\.py(\.in)?$")
C_SOURCE = re.compile(r"\.(c|cc|cpp|cxx|cu)$")
C_FILE = re.compile(r"\.(c|cc|cpp|cxx|cu|h|hh|hpp|cuh|inl)$")
SCRIPT = re.compile(r"\.(sh|bash|mk|cmake)$|^([Mm]akefile|CMakeLists\.txt)$")
BINARY = re.compile(r"\.(so|o|pyd|dylib)$")

_WANTED = re.compile("|".join(kind.pattern for kind in (PYTHON, C_FILE, SCRIPT, BINARY)))
_NOT_THE_PROJECTS = {".git", ".hg", ".tox", "__pycache__", "node_modules", "site-packages"}
_SETUPTOOLS_OUTPUT = re.compile(r"lib$|(lib|temp|bdist)\.")
_ENVIRONMENT_MARKS = {"pyvenv.cfg", "conda-meta"}
_MOST_BYTES = 32 << 20


def join(folder: PurePosixPath, relative: str) -> PurePosixPath:
    return PurePosixPath(os.path.normpath(folder / relative))


def line_at(text: str, position: int) -> int:
    return text.count("\n", 0, position) + 1


class Tree:
    """Paths are relative to `root`. Raises OSError if `path` itself cannot be read."""

    def __init__(self, path: Path) -> None:
        self.unreadable: list[Finding] = []
        if path.is_file():
            self.root, files = path.parent, [PurePosixPath(path.name)]
        else:
            os.scandir(path).close()
            self.root = path
            files = sorted(self._walk(), key=str)
        self.files = dict.fromkeys(files)
        self._by_name: dict[str, list[PurePosixPath]] = defaultdict(list)
        for file in files:
            self._by_name[file.name].append(file)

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
                if entry.is_dir(follow_symlinks=False):
                    is_copy = folder.name == "build" and _SETUPTOOLS_OUTPUT.match(entry.name)
                    if entry.name not in _NOT_THE_PROJECTS and not is_copy:
                        pending.append(folder / entry.name)
                elif _WANTED.search(entry.name) and os.path.isfile(entry.path):
                    yield folder / entry.name

    def _skip(self, path: PurePosixPath, error: OSError) -> None:
        self.unreadable.append(Finding(path, 1, Problem.UNREADABLE, error.strerror or ""))

    def of_kind(self, kind: re.Pattern[str]) -> list[PurePosixPath]:
        return [file for file in self.files if kind.search(file.name)]

    def ending_in(self, relative: str) -> list[PurePosixPath]:
        """Return the files that `relative` names when it starts from some folder of the tree."""
        parts = tuple(part for part in relative.split("/") if part not in ("", ".", ".."))
        candidates = self._by_name.get(parts[-1], []) if parts else []
        return [file for file in candidates if file.parts[-len(parts) :] == parts]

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
