"""What a check can add to the report: a finding, an extension or a command."""

from __future__ import annotations

import shlex
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import NamedTuple


class Problem(NamedTuple):
    """A kind of finding. Each is defined beside the check that looks for it."""

    kind: str  # its name in the JSON report, which cannot change once it is released
    cause: str
    fix: str
    fatal: bool = False  # the file that has it cannot be built or run
    restored: bool = False  # `th-compat run` brings it back


class Finding(NamedTuple):
    """It blocks if its problem is fatal, it is not conditional, and a step needs its file."""

    path: PurePosixPath  # from the root of the repository
    line: int
    problem: Problem
    detail: str
    conditional: bool = False  # in a branch, a handler or a function that may never run
    cuda_only: bool = False  # it matters only when the CUDA code is built


class Line(NamedTuple):
    """A command. It becomes shell text, which starts in the root, only when it is printed."""

    folder: PurePosixPath
    words: tuple[str, ...]
    search_path: str = ""

    def __str__(self) -> str:
        line = f"PYTHONPATH={shlex.quote(self.search_path)} " * bool(self.search_path)
        line += shlex.join(self.words)
        # "./" keeps a folder whose name starts with a dash from being an option.
        return f"(cd {shlex.quote(f'./{self.folder}')} && {line})" if self.folder.parts else line


@dataclass
class Extension:
    name: str  # that of its folder, if the script computes it
    script: PurePosixPath
    line: int
    cpu_files: set[PurePosixPath] = field(default_factory=set)  # needed by every build
    cuda_files: set[PurePosixPath] = field(default_factory=set)  # needed only with CUDA
    # What builds it, under "cpu", "cuda" or both.
    commands: dict[str, list[Line]] = field(default_factory=dict)
    uses_aten: bool = False  # built with torch.utils.cpp_extension


class Command(NamedTuple):
    """One that builds no extension."""

    purpose: str  # Install, Build or Run
    line: Line
    script: PurePosixPath | None = None  # the Python file that it starts
