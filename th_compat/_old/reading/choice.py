"""Chooses the release of torch and the Python for a program, and says why."""

from __future__ import annotations

import contextlib
import itertools
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from th_compat._old.reading import matching, names, stated
from th_compat._old.reading.program import code_in
from th_compat._old.reading.summary import GUARDED, UNUSED, Summary
from th_compat._old.releases import RELEASES, TODAY, Stack

_LAST_WITH_VARIABLES, _LAST_FOR_PYTHON_2 = RELEASES.index("0.3"), RELEASES.index("1.4")
_MOST_DOUBTS = 3


class Program(NamedTuple):
    files: Mapping[str, Summary]  # the script comes first
    folders: Sequence[str]  # from the script's up to the root of its repository
    short: Callable[[str], str]  # how to print a path

    def clue(self, *kinds: str, files: slice = slice(None)) -> str:
        """Describe the first clue of the first of these kinds that has one."""
        for kind in kinds:
            for file, summary in [*self.files.items()][files]:
                if kind in summary.clues:
                    line, text = summary.clues[kind]
                    return f"{self.short(file)}:{line} has {text}"
        return ""


class Choice(NamedTuple):
    release: str
    reason: str
    doubts: tuple[str, ...] = ()  # lines whose result depends on a choice that nothing supports


class _Bound(NamedTuple):
    number: int  # its place in RELEASES
    reason: str = ""


def choose_python(program: Program) -> tuple[int, str]:
    """Return the version of the files that would run on either, and the reason."""
    if reason := program.clue("python2", files=slice(1)):
        return 2, reason
    for script in [*program.files][:1]:
        with contextlib.suppress(OSError, ValueError):
            shebang = re.match(rb"(?:\xef\xbb\xbf)?#!.*python([23])", code_in(script))
            if shebang and program.files[script].python(major := int(shebang[1])) == major:
                return major, f"{program.short(script)} asks for python{major}"
    if reason := program.clue("python3"):
        return 3, reason
    if reason := program.clue("python2"):
        return 2, reason
    if statement := stated.stated_python(program.folders):
        version, page, line, text = statement
        return version, f"{program.short(page)}:{line} says {text}"
    # An old name in a function that the script never calls may be left from before a port.
    kinds = ["python2_names", *["iteritems"] * (not program.clue("pandas"))]
    reason = program.clue(*(f"used {each}" for each in kinds), files=slice(1))
    reason = reason or program.clue(*kinds, files=slice(1, None))
    return (2, reason) if reason else (3, "")


def _limits(program: Program) -> Iterator[tuple[range, str]]:
    """The span of each name that the program uses, with its line."""
    rows = [row for summary in program.files.values() for row in summary.rows]
    supplied = {name[:-1] for _, name, _, _ in rows if name.endswith("=")}
    for file, summary in program.files.items():
        path = program.short(file)
        for use in summary.uses():
            if use.name.startswith("torch") and not use.place & GUARDED:
                for name, span in names.spans_of(use.name, use.keywords()):
                    if name not in supplied and not use.name.endswith("="):
                        yield span, f"{path}:{use.line} has {name}"


def _span(program: Program, python: int) -> tuple[_Bound, _Bound, str]:
    """The oldest and newest release that the code fits, and a word on any name that does not."""
    limits = list(_limits(program))
    first, last, conflict = _Bound(0), _Bound(len(RELEASES) - 1), ""
    for span, reason in limits:
        first = _Bound(span[0], reason) if span[0] > first.number else first
    for span, reason in limits:
        if span[-1] < first.number:  # the older name may be dead code
            conflict = conflict or f", although {reason}, which ended with {RELEASES[span[-1]]}"
        elif span[-1] < last.number:
            last = _Bound(span[-1], reason)
    if python == 2 and first.number <= _LAST_FOR_PYTHON_2 < last.number:
        last = _Bound(_LAST_FOR_PYTHON_2, "it was the last for Python 2")
    return first, last, conflict


def _describe(program: Program, statement: stated.Statement) -> str:
    return (
        f"{program.short(statement.file)}:{statement.line} says {' '.join(statement.text.split())}"
    )


def _at_least(program: Program, statement: stated.Statement, first: _Bound) -> Choice:
    if RELEASES.index(statement.release) >= first.number:
        return Choice(statement.release, _describe(program, statement))
    release = RELEASES[first.number].replace("0.4.0", "0.4")  # few stayed with 0.4.0
    return Choice(release, f"{first.reason} ({_describe(program, statement)})")


def _hinted(program: Program, first: _Bound, last: _Bound) -> Choice | None:
    """Idioms that outlived their release count only if no name is newer than they are."""
    reason = program.clue("before_0.4")
    if first.number > _LAST_WITH_VARIABLES:
        newest = min(last.number, RELEASES.index("0.4"))
        fits = reason and first.number <= newest
        return Choice(RELEASES[newest], f"{first.reason} and {reason}") if fits else None
    if first.number == 0 and program.clue("variable") and (kept := program.clue("before_0.2")):
        return Choice(RELEASES[0], kept)
    if not program.clue("item"):  # which NumPy had before torch did
        reason = reason or program.clue("variable")
    if last.number <= _LAST_WITH_VARIABLES:
        return Choice(RELEASES[last.number], " and ".join(filter(None, [reason, last.reason])))
    return Choice("0.3", reason) if reason else None


def _doubts(program: Program, python: int, candidates: Sequence[str]) -> Iterator[str]:
    said, matcher = set(), matching.Matcher(program.files.values(), only_results=True)
    for number, (file, summary) in enumerate(program.files.items()):
        stacks = [Stack(release, summary.python(python)) for release in candidates]
        for use, change in ((u, each) for u in summary.uses() for each in matcher.changes(u)):
            is_dead = use.place & UNUSED and number == 0
            splits = len({change.span.holds(stack) for stack in stacks}) == 2
            if change.silent and splits and not is_dead and change not in said:
                said.add(change)
                place = f"{program.short(file)}:{use.line}"
                yield f"{place}: {change.then} That changed in {change.span.ended}."


def choose_release(program: Program, python: int) -> Choice:
    first, last, conflict = _span(program, python)
    choice = _choose(program, python, first, last)
    return choice._replace(reason=choice.reason + conflict)


def _choose(program: Program, python: int, first: _Bound, last: _Bound) -> Choice:
    day = stated.last_commit(program.folders[-1])
    newest = RELEASES.index(stated.newest_on(day) if day else TODAY)
    # "PyTorch 2.7" in a page from 2017 meant Python's version.
    statements = [
        each
        for each in stated.stated_releases(program.folders)
        if each.release != TODAY or newest == len(RELEASES) - 1 or not each.file.endswith(".md")
    ]
    exact, floors, ceilings = (
        [each for each in statements if each.bound == bound]
        for bound in ("exactly", "at least", "at most")
    )
    for floor in (each for each in floors if each.file.endswith(".txt")):  # a page may be stale
        least = RELEASES.index(floor.release)
        exact = [e for e in exact if RELEASES.index(e.release) >= least or e.file[-3:] != ".md"]
    inside = [e for e in exact if first.number <= RELEASES.index(e.release) <= last.number]
    if exact:
        return _at_least(program, (inside or exact)[0], first)
    if first.number == len(RELEASES) - 1:
        return Choice(TODAY, first.reason)
    # A floor before 0.3 only says that the code is from the time of Variables.
    if floors and max(RELEASES.index(floors[0].release), first.number) >= _LAST_WITH_VARIABLES:
        return _at_least(program, floors[0], first)
    bounds = [_Bound(RELEASES.index(e.release), _describe(program, e)) for e in ceilings]
    bounds.append(_Bound(newest, f"its last commit is from {day}"))
    last = min([last, *(e for e in bounds if e.number >= first.number)], key=lambda e: e.number)
    if hinted := _hinted(program, first, last):
        return hinted
    candidates = RELEASES[max(first.number, _LAST_WITH_VARIABLES + 1) : last.number + 1]
    candidates = candidates[1:] if candidates[:2] == ("0.4.0", "0.4") else candidates
    if len(candidates) == 1:
        return Choice(candidates[0], " and ".join(filter(None, [first.reason, last.reason])))
    # The newest is the closest to plain Python, so what the source does not show stays as it is.
    release = candidates[-2] if candidates[-1] == TODAY else candidates[-1]
    if not program.clue("torch"):
        return Choice(release, "")
    doubts = tuple(itertools.islice(_doubts(program, python, candidates), _MOST_DOUBTS))
    limits = " and ".join(filter(None, [first.reason, last.reason]))
    reason = f"the code fits {candidates[0]} to {candidates[-1]}" + f" ({limits})" * bool(limits)
    return Choice(
        release, reason + ", and no line is seen to depend on which" * (not doubts), doubts
    )
