"""The choices of one `th-compat run`, which every Python below it reads from the environment."""

from __future__ import annotations

import contextlib
import functools
import glob
import json
import os
import site
import sys
import sysconfig
from typing import NamedTuple

from th_compat._old.releases import Stack

VARIABLE = "_TH_COMPAT_RUN"
_INSTALL_FOLDERS = {"site-packages", "dist-packages"}
_TH_COMPAT = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))
_real = functools.cache(os.path.realpath)


def is_below(path: str, folder: str) -> bool:
    return (path + os.sep).startswith(folder.rstrip(os.sep) + os.sep)


@functools.cache
def _library_folders() -> list[str]:
    folders = [sysconfig.get_path("stdlib"), *site.getsitepackages(), _TH_COMPAT]
    return [os.path.realpath(each) for each in folders]


@functools.cache
def _installed_in(folder: str) -> frozenset[str]:
    """What `pip install --target` has put in a folder. An editable install lists no sources."""
    names = set()
    for record in glob.glob(f"{glob.escape(folder)}/*.dist-info/RECORD"):
        with contextlib.suppress(OSError), open(record, errors="replace") as lines:
            names |= {line.partition(",")[0].partition("/")[0] for line in lines}
    return frozenset(names)


def is_installed(path: str) -> bool:
    """Whether a real path is in the standard library or in an installed package."""
    parts = path.split(os.sep)
    if not _INSTALL_FOLDERS.isdisjoint(parts) or any(is_below(path, e) for e in _library_folders()):
        return True
    return any(parts[n] in _installed_in(os.sep.join(parts[:n])) for n in range(2, len(parts)))


class Settings(NamedTuple):
    release: str = "0.4"  # of torch
    python: int = 3  # for the files that would run on either version
    cpu: bool = False
    intel: bool = False  # the maker of the processor whose dropout is followed
    quiet: bool = True
    trust_pickles: bool = False
    roots: tuple[str, ...] = ()  # the program's folders
    packages: tuple[str, ...] = ()  # installed packages that are as old as the program
    dependencies: tuple[str, ...] = ()  # those of them that were written for Python 3 too
    search_path: tuple[str, ...] = ()  # sys.path, before the program could add to it

    def stack(self, python: int) -> Stack:
        return Stack(self.release, python, self.cpu, self.intel)

    def encode(self) -> str:
        return json.dumps(self._asdict())

    def owns(self, path: str, module: str = "") -> bool:
        """Whether the file at `path`, imported as `module`, is one of the program's own."""
        if any(f"{module}.".startswith(f"{each}.") for each in self.packages):
            return True
        absolute = os.path.abspath(path)
        folder, name = os.path.split(absolute)
        real = _real(absolute) if os.path.islink(absolute) else f"{_real(folder)}{os.sep}{name}"
        if is_installed(real):
            return False
        # A folder that is linked into the program counts, as does the program through a link.
        spellings = (real, absolute)
        if any(is_below(each, root) for each in spellings for root in self.roots):
            return True
        added = [
            os.path.abspath(each)
            for each in sys.path
            if isinstance(each, str) and each not in self.search_path
        ]
        return any(is_below(absolute, folder) for folder in added) and not any(
            is_below(absolute, folder) for folder in self.search_path
        )


@functools.cache
def current() -> Settings:
    """The settings of this process. Plain Python, which may open an old model, has the defaults."""
    fields = json.loads(os.environ.get(VARIABLE, "{}"))
    tuples = {name: tuple(value) for name, value in fields.items() if isinstance(value, list)}
    return Settings(**fields | tuples)
