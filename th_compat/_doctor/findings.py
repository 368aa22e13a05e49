"""What a check can add to the report: a finding, an extension or a command."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import NamedTuple


class Problem(NamedTuple):
    """A kind of finding. Each is defined beside the check that looks for it."""

    kind: str  # its name in the JSON report, which cannot change once it is released
    cause: str
    fix: str
    fatal: bool = False  # the file that has it cannot be built or imported


class Finding(NamedTuple):
    """It blocks if its problem is fatal, it is not conditional, and an extension needs its file."""

    path: PurePosixPath  # from the root of the repository
    line: int
    problem: Problem
    detail: str
    conditional: bool = False  # in a branch, a handler or a function that may never run
    cuda_only: bool = False  # it matters only when the CUDA code is built


@dataclass
class Extension:
    name: str  # "?" if the script computes it
    script: PurePosixPath
    line: int
    cpu_files: set[PurePosixPath] = field(default_factory=set)  # needed by every build
    cuda_files: set[PurePosixPath] = field(default_factory=set)  # needed only with CUDA
    # The shell lines that build it, under "cpu", "cuda" or both. Each starts in the root.
    commands: dict[str, list[str]] = field(default_factory=dict)
    uses_aten: bool = False  # built with torch.utils.cpp_extension


class Command(NamedTuple):
    """A shell line that builds no extension, such as one that runs the program."""

    purpose: str
    line: str
    blockers: frozenset[Finding] = frozenset()  # what is certain to stop it
