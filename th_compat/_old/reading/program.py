"""Finds the files of a program by following its imports, without running it."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Iterable, Iterator, Sequence

from th_compat._old.reading import notebooks
from th_compat._old.reading.cache import summary_of
from th_compat._old.reading.summary import Summary
from th_compat._old.settings import is_below, is_installed

STOPS = (os.path.expanduser("~"), os.sep)  # no repository reaches up to these
_MOST_ENTRIES = 20_000  # of a folder tree that is searched, since it may hold a data set


def root_of(folder: str) -> str:
    """The repository that a folder is in, or else the folder."""
    parent = folder
    while parent not in STOPS:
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


def code_in(file: str) -> bytes:
    """Raises OSError, and ValueError for a damaged notebook."""
    with open(file, "rb") as source:
        return notebooks.code_of(source.read()) if file.endswith(".ipynb") else source.read()


def read_summary(file: str) -> Summary | None:
    try:
        return summary_of(file, code_in(file))
    except (OSError, SyntaxError, ValueError, RecursionError, MemoryError):
        return None  # Python will say so, if the program ever imports it


class Files(dict[str, Summary]):
    outside: set[str]  # the top-level modules that they import from elsewhere


def follow_imports(
    entries: Iterable[str],
    search_path: Sequence[str],
    read: Callable[[str], Summary | None] = read_summary,
    unless: int = 0,
) -> Files:
    """Return the summaries of the entries and of all that they import, in that order.

    `unless` has the places, such as IN_FUNCTION, whose imports are not followed.
    """
    summaries = Files()
    files, folders = list(entries), dict.fromkeys(search_path)
    look_up = functools.cache(module_files)
    known = -1
    while known != len(folders):  # an earlier import may be found in a folder that came later
        known, seen, summaries.outside = len(folders), set(files), set()
        for file in files:
            if file not in summaries:
                summaries[file] = read(file) or Summary({}, [], [], [], [])
                folders |= dict.fromkeys(_added_folders(file, summaries[file], search_path))
            for _, level, name, place in summaries[file].imports:
                found = max((look_up(e, name) for e in _starts(file, level, folders)), key=len)
                summaries.outside.update([name.partition(".")[0]] * (not found and not level))
                for each in () if place & unless else found:
                    files += [each] * (each not in seen)
                    seen.add(each)
    return summaries


def _starts(file: str, level: int, folders: Iterable[str]) -> list[str]:
    """The folders in which an import with so many leading dots is looked for."""
    beside = os.path.dirname(file)
    if level:
        return [os.path.normpath(os.path.join(beside, *[os.pardir] * (level - 1)))]
    return [beside, *folders]


def _added_folders(file: str, summary: Summary, search_path: Sequence[str]) -> Iterator[str]:
    """Guess what a file that changes sys.path adds to it."""
    if "search_path" in summary.clues:
        beside = os.path.dirname(file)
        for start in (beside, os.path.dirname(beside), *search_path[:1]):
            for name in ("", *summary.folders):
                if os.path.isdir(folder := os.path.normpath(os.path.join(start, name))):
                    yield from () if is_installed(folder) else [folder]


def folders_above(folder: str, root: str) -> list[str]:
    """A folder and those above it, up to the root."""
    folders = [folder]
    while folders[-1] != root and is_below(folders[-1], root):
        folders.append(os.path.dirname(folders[-1]))
    return folders
