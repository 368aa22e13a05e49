"""The code of the C, C++ and CUDA files, and what each one includes."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from th_compat._build import c_text
from th_compat._doctor.reading.tree import C_FILE, Tree, reachable

_INCLUDE = re.compile(
    r'[ \t]*#\s*(?:include|define\s+THC?_GENERIC_FILE)\s*[<"]([^>"\n]{1,200})[>"]'
)
_CONDITION = re.compile(r"\s*#\s*(if|ifdef|ifndef|elif|else|endif)\b(.*)")


class Line(NamedTuple):
    number: int
    code: str  # without comments and strings
    conditional: bool  # an #if may leave it out
    include: str | None  # the file that it includes


def _code_lines(text: str) -> Iterator[Line]:
    """Yield the lines without comments, strings, conditions and `#if 0` blocks."""
    written = text.split("\n")
    branches: list[str] = []  # each is "always", "never" or "maybe"
    for number, line in enumerate(c_text.code(text).split("\n"), 1):
        condition = _CONDITION.match(line)
        if not condition:
            if "never" not in branches:
                found = _INCLUDE.match(line)
                include = written[number - 1][slice(*found.span(1))] if found else None
                yield Line(number, line[:2000], "maybe" in branches, include)
        elif condition[1].startswith("if"):
            test = condition[2].strip()
            is_guard = re.search(r"GENERIC_FILE|(?i:_(cu)?h(pp)?_*|_inc(luded)?_*)$", test)
            branches.append("never" if test == "0" else "always" if is_guard else "maybe")
        elif branches and condition[1] == "endif":
            branches.pop()
        elif branches and branches[-1] == "never":
            branches[-1] = "maybe"


class CFiles:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self.lines = {path: list(_code_lines(tree.text(path))) for path in tree.of_kind(C_FILE)}

    def with_includes(
        self, files: Iterable[PurePosixPath], maybe: bool = False
    ) -> set[PurePosixPath]:
        """Return `files` and all that they include: always, or with `maybe` under an #if too."""

        def included_by(path: PurePosixPath) -> Iterator[PurePosixPath]:
            for line in self.lines.get(path, ()):
                if line.include and (maybe or not line.conditional):
                    yield from self._tree.nearest(path, line.include)

        return reachable(files, included_by)
