"""What is known of a file once it has been read, and what the files of a program add up to."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

Clue = tuple[int, str]  # a line, and what stands there


class Summary(NamedTuple):
    clues: dict[str, Clue]  # the first of each kind
    imports: list[tuple[int, int, str]]  # the line, the number of leading dots, the dotted name
    futures: list[str]  # what it imports from __future__
    folders: list[str]  # strings that may name a folder that it puts on sys.path

    def python(self, program: int) -> int:
        """The major version of this file, in a program whose other files have that version."""
        return 2 if "python2" in self.clues else 3 if "python3" in self.clues else program


def _first(files: Mapping[str, Summary], *kinds: str) -> str:
    """Describe the first clue of the first of these kinds that has one."""
    for kind in kinds:
        for file, summary in files.items():
            if kind in summary.clues:
                line, text = summary.clues[kind]
                return f"{file}:{line} has {text}"
    return ""


def infer_era(files: Mapping[str, Summary]) -> tuple[str, str]:
    """Return the era of torch, and the reason."""
    # NumPy had `.item()` before torch did, so where it may be an array's it counts for less
    # than `loss.data[0]`.
    for era, kind in (("0.4", "torch_0.4"), ("0.3", "torch_0.3"), ("0.4", "item")):
        if reason := _first(files, kind):
            return era, reason
    if reason := _first(files, "variable"):
        return "0.3", reason
    return "0.4", "nothing in it needs 0.3"


def infer_python(files: Mapping[str, Summary]) -> tuple[int, str]:
    """Return the version of the files that show none, and the reason. The script comes first."""
    script = dict(list(files.items())[:1])
    if reason := _first(script, "python2"):
        return 2, reason
    if reason := _first(files, "python3"):
        return 3, reason
    reason = _first(files, "python2", "python2_names")
    return (2, reason) if reason else (3, "")
