"""Which installed packages are of an old program's day. Every run asks, so this imports little."""

from __future__ import annotations

import contextlib
import functools
import json
import os
import sys
from typing import NamedTuple

from th_compat._old.dependencies.known import normal

_NOTE = "th-compat.json"


class Note(NamedTuple):
    """What `th-compat install` leaves among a package's metadata."""

    day: str
    stands_for: str  # the version that was wanted, if another had to be taken


class Package(NamedTuple):
    name: str
    version: str
    folder: str  # its .dist-info

    def read(self, file: str) -> str:
        with contextlib.suppress(OSError), open(f"{self.folder}/{file}", errors="replace") as text:
            return text.read()
        return ""

    def note(self) -> Note | None:
        with contextlib.suppress(ValueError, TypeError):
            return Note(**json.loads(self.read(_NOTE)))
        return None

    def write_note(self, note: Note) -> None:
        """RECORD lists it, so that it is uninstalled with the package."""
        row = f"{os.path.basename(self.folder)}/{_NOTE},,\n"
        record = self.read("RECORD").replace(row, "") + row
        for name, text in ((_NOTE, json.dumps(note._asdict())), ("RECORD", record)):
            # An installer may have linked the file to its cache.
            with open(draft := f"{self.folder}/{name}.new", "w") as file:
                file.write(text)
            os.replace(draft, f"{self.folder}/{name}")

    def modules(self) -> set[str]:
        """Without the stray top-level folders that many old packages installed."""
        paths = (row.partition(",")[0] for row in self.read("RECORD").splitlines())
        tops = {each.partition("/")[0].removesuffix(".py") for each in paths if each[-3:] == ".py"}
        return {each for each in tops if each.isidentifier()} - {"test", "tests", "examples"}


@functools.cache
def packages() -> dict[str, Package]:
    """By their normal names. importlib.metadata would take ten times as long."""
    found = {}
    for folder in reversed(sys.path):
        with contextlib.suppress(OSError):
            for entry in os.listdir(folder):
                if entry.endswith(".dist-info"):
                    name, _, version = entry.removesuffix(".dist-info").rpartition("-")
                    found[normal(name)] = Package(normal(name), version, f"{folder}/{entry}")
    return found


def version_wanted(name: str) -> str:
    """The version that an installed package stands in for, or ""."""
    package = packages().get(normal(name))
    return note.stands_for if package and (note := package.note()) else ""
