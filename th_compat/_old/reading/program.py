"""Finds the files of a program by following its imports, without running it."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence

from th_compat._old.reading.cache import summary_of
from th_compat._old.reading.summary import Summary
from th_compat._old.settings import is_installed

_MOST_ENTRIES = 20_000  # of a folder tree that is searched, since it may hold a data set


def root_of(folder: str) -> str:
    """The repository that a folder is in, or else the folder."""
    parent, stops = folder, (os.path.expanduser("~"), os.sep)
    while parent not in stops:
        if os.path.exists(os.path.join(parent, ".git")):
            return parent
        parent = os.path.dirname(parent)
    return folder


def python_files(root: str) -> Iterator[str]:
    """The Python files below a folder, the shallowest first."""
    folders, seen = [root], 0
    for folder in folders:
        if seen > _MOST_ENTRIES or not os.access(folder, os.R_OK | os.X_OK):
            continue
        for entry in sorted(os.scandir(folder), key=lambda each: each.name):
            seen += 1
            if entry.name.endswith(".py"):
                yield entry.path
            elif entry.is_dir(follow_symlinks=False) and entry.name[0] != ".":
                folders += [] if is_installed(entry.path) else [entry.path]


def module_files(folder: str, dotted: str) -> list[str]:
    """The files that importing a dotted name from `folder` runs. Its end may be an attribute."""
    files = []
    for part in dotted.split("."):
        folder = os.path.join(folder, part)
        if os.path.isfile(init := os.path.join(folder, "__init__.py")):
            files.append(init)
        elif os.path.isfile(f"{folder}.py"):
            return [*files, f"{folder}.py"]
        elif not os.path.isdir(folder):
            break
    return files


def read_summary(file: str) -> Summary | None:
    try:
        with open(file, "rb") as source:
            return summary_of(file, source.read())
    except (OSError, SyntaxError, ValueError, RecursionError, MemoryError):
        return None  # Python will say so, if the program ever imports it


def follow_imports(
    entries: Iterable[str],
    search_path: Sequence[str],
    read: Callable[[str], Summary | None] = read_summary,
) -> dict[str, Summary]:
    """Return the summaries of the entries and of all that they import, in that order."""
    summaries: dict[str, Summary] = {}
    pending, folders = dict.fromkeys(entries), dict.fromkeys(search_path)
    looked_up: set[tuple[str, str]] = set()
    while True:
        known = len(folders)
        for file in [each for each in pending if each not in summaries]:
            summaries[file] = summary = read(file) or Summary({}, [], [], [])
            folders |= dict.fromkeys(_added_folders(file, summary, search_path))
        for file, summary in summaries.items():
            for place in _places(file, summary, list(folders)):
                if place not in looked_up:
                    looked_up.add(place)
                    pending |= dict.fromkeys(module_files(*place))
        if len(pending) == len(summaries) and len(folders) == known:
            return summaries


def _places(file: str, summary: Summary, folders: list[str]) -> Iterator[tuple[str, str]]:
    beside = os.path.dirname(file)
    for _, level, name in summary.imports:
        if level:
            yield os.path.normpath(os.path.join(beside, *[os.pardir] * (level - 1))), name
        else:
            yield from ((folder, name) for folder in (beside, *folders))


def _added_folders(file: str, summary: Summary, search_path: Sequence[str]) -> Iterator[str]:
    """Guess what a file that changes sys.path adds to it."""
    if "search_path" in summary.clues:
        beside = os.path.dirname(file)
        for start in (beside, os.path.dirname(beside), *search_path[:1]):
            for name in ("", *summary.folders):
                if os.path.isdir(folder := os.path.normpath(os.path.join(start, name))):
                    yield from () if is_installed(folder) else [folder]
