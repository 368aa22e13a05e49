"""What a repository says of its torch and its Python, and when it was last changed."""

from __future__ import annotations

import bisect
import contextlib
import os
import re
import subprocess
from collections.abc import Iterator, Sequence
from datetime import date
from typing import NamedTuple

from th_compat._old.releases import RELEASES, TODAY, release_of

# The files to read, the most trusted first.
_FILES = (
    r".*require.*\.txt|.*(env|conda).*\.ya?ml|setup\.(py|cfg)|pyproject\.toml|Pipfile",
    r"(read_?me|install\w*|get(ting)?_start\w*)(\.(md|rst|txt|markdown))?",
    r"Dockerfile.*",
)
_FOLDERS = ("", "requirements", "docs", "doc", "docker")
_MOST_BYTES = 1 << 20
_MARKUP = re.compile(r"\]\(http[^)\s]{0,300}\)|</?\w{1,8}>|[*`\"']")
_FILLERS = r"v(?:er(?:sion)?)?|install|is|of|at least|(?:greater|newer) than"
_GAP = rf"(?:[\s\]:(=<>~^≥_,/|-]|{_FILLERS}){{0,12}}?"
_AFTER = r"(\+(?!cu|cpu)|\W{0,3}(?:or|and) (?:later|newer|above|higher|greater|up))?"
_TORCH = re.compile(
    rf"(?i)(?<![\w-])(?:py)?torch(vision)?({_GAP})(\d\.\d\d?(?:\.\d+)?)(?!\d)\)?{_AFTER}"
)
_PYTHON = re.compile(
    rf"(?i)(?<![\w-])python{_GAP}([23])(?:\.[\dx]+)?(?:\W{{1,3}}(?:or |and )?([23]))?\b"
)
_ABOUT_NEEDS = re.compile(r"(?i)requi|depend|install|test|environment|setup|need")
_OTHER_CODE = re.compile(r"(?i)branch|earlier|older|previous|legacy|not support")
# The day on which each release came out.
_DAYS = """
    2016-09-01 2017-08-06 2017-12-05 2018-04-24 2018-07-26 2018-12-07 2019-04-30 2019-08-08
    2019-10-10 2020-01-15 2020-04-21 2020-07-28 2020-10-27 2021-03-04 2021-06-15 2021-10-21
    2022-03-10 2022-06-28 2022-10-28 2023-03-15
"""


class Statement(NamedTuple):
    release: str
    bound: str  # "exactly", "at least" or "at most"
    file: str
    line: int
    text: str


def lines_of(folders: Sequence[str]) -> Iterator[tuple[str, int, str]]:
    """The nearest folder comes first. In a page, so do the lines about requirements."""
    for folder in folders:
        paths = []
        for each in _FOLDERS:
            with contextlib.suppress(OSError):
                paths += sorted(entry.path for entry in os.scandir(os.path.join(folder, each)))
        for pattern in _FILES:
            for path in paths:
                is_listed = f"{os.sep}requirements{os.sep}" in path[len(folder) :]
                name = "requirements" * is_listed + os.path.basename(path)
                if re.fullmatch(pattern, name, re.I) and os.path.isfile(path):
                    yield from ((path, *each) for each in _ranked(path, pattern == _FILES[1]))


def _ranked(path: str, is_page: bool) -> list[tuple[int, str]]:
    ranked, heading = [], ""
    with contextlib.suppress(OSError), open(path, encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(file.read(_MOST_BYTES).split("\n"), 1):
            heading = line if line.startswith(("#", "**")) else heading
            rank = bool(_OTHER_CODE.search(line)), not _ABOUT_NEEDS.search(heading + line)
            text = _MARKUP.sub("", line[:2000] if is_page else line[:2000].partition("#")[0])
            ranked.append((rank if is_page else (False, False), number, text))
    return [(number, text) for _, number, text in sorted(ranked)]


def _release(version: str, is_vision: bool) -> str | None:
    if not is_vision:
        return release_of(version)
    minor = int(version.split(".")[1])  # from 0.3 on, each torchvision needed one torch
    return None if minor < 3 or version[0] != "0" else release_of(f"1.{minor - 1}") or TODAY


def stated_releases(folders: Sequence[str]) -> list[Statement]:
    """What torchvision implies comes last."""
    found = []
    for file, line, text in lines_of(folders):
        for match in _TORCH.finditer(text):
            vision, gap, version, after = match.groups()
            is_floor = after or re.search("[>^≥]|least|than", gap)
            bound = "at least" if is_floor else "at most" if "<" in gap else "exactly"
            if release := _release(version, bool(vision)):
                if (
                    bound == "at most"
                    and "=" not in gap
                    and re.fullmatch(r"\d\.\d+(\.0)?", version)
                ):
                    release = RELEASES[max(RELEASES.index(release) - 1, 0)]
                found.append((bool(vision), Statement(release, bound, file, line, match[0])))
    return [statement for _, statement in sorted(found, key=lambda each: each[0])]


def stated_python(folders: Sequence[str]) -> tuple[int, str, int, str] | None:
    """The major version with its file, line and text, unless both versions are named."""
    found = [
        (int(major), file, line, match[0])
        for file, line, text in lines_of(folders)
        for match in _PYTHON.finditer(text)
        for major in filter(None, match.groups())
    ]
    return found[0] if len({each[0] for each in found}) == 1 else None


def last_commit(root: str, *patterns: str) -> date | None:
    """With patterns, the last that changed such a file."""
    if not os.path.exists(os.path.join(root, ".git")):
        return None
    # Unlike `git log`, this starts no program that the repository's configuration names.
    command = ["git", "--git-dir", os.path.join(root, ".git"), "rev-list", "--timestamp", "-1"]
    command += ["HEAD", "--", *(f":(top){each}" for each in patterns)]
    try:
        commit = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL).stdout
    except OSError:
        return None
    seconds = re.match(rb"(\d{1,10}) ", commit)
    return date.fromtimestamp(int(seconds[1])) if seconds else None


def newest_on(day: date) -> str:
    return RELEASES[max(bisect.bisect(_DAYS.split(), day.isoformat()) - 1, 0)]


def last_day_of(release: str) -> date:
    """The day on which the next release came out."""
    later = _DAYS.split()[RELEASES.index(release) + 1 :]
    return date.fromisoformat(later[0]) if later else date.today()
