"""In which releases each name and keyword of torch and torchvision existed."""

from __future__ import annotations

import collections
import functools
import itertools
import os
from collections.abc import Iterable, Iterator

from th_compat._old.releases import RELEASES

TABLE = os.path.join(os.path.dirname(__file__), "names.txt")


@functools.cache
def _table() -> tuple[dict[str, range], dict[str, list[str]]]:
    """The spans by dotted name, and the bases by the bare name of a class."""
    spans: dict[str, range] = {}
    bases: dict[str, list[str]] = {}
    with open(TABLE) as file:
        for first, last, *rest in map(str.split, file.read().replace("\n ", " ").splitlines()):
            if first == "from":
                for name in rest:
                    bases.setdefault(name, []).append(last)
            elif first != "#":
                span = range(RELEASES.index(first), RELEASES.index(last) + 1)
                spans |= dict.fromkeys((f"{rest[0]}.{name}" for name in rest[1:]), span)
    return spans, bases


def with_bases(name: str) -> list[str]:
    """The bare name of a class, and those of the classes that it derives from today."""
    return [name, *_table()[1].get(name, ())]


@functools.cache
def listed_modules() -> frozenset[str]:
    """Those of whose public members the table lacks none that came or went."""
    owners = collections.Counter(name.rpartition(".")[0] for name in _table()[0])
    return frozenset(owner for owner, count in owners.items() if count > 1)


def prefixes(name: str) -> Iterator[str]:
    return itertools.accumulate(name.split("."), "{}.{}".format)


def spans_of(name: str, keywords: Iterable[str] = ()) -> Iterator[tuple[str, range]]:
    """Yield each part of a dotted name, and each keyword, that some release lacked.

    The range has the places in RELEASES of those that had it.
    """
    spans = _table()[0]
    for part in prefixes(name):
        if part in spans:
            yield part, spans[part]
    for keyword in keywords:
        if span := spans.get(f"{name}({keyword}"):
            yield f"{name}({keyword}=)", span
