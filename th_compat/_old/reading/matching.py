"""Which changes a line of source meets, by the targets and conditions that the runner uses."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Iterator

from th_compat._old import rules
from th_compat._old.conditions import Call, Kind
from th_compat._old.reading import names
from th_compat._old.reading.summary import MEMBERS, Summary, Use
from th_compat._old.rule import Alias, Attribute, Change, Mend, Wrap

# These run once a class is used, whether or not the program names them.
_IMPLIED = ("reset_parameters", "forward", "__call__", "__iter__")
_ANY_CALL = Call((), {}, (), False)

Entry = tuple[Change, Mend | None]  # None stands for a name in `shown_by`


@functools.cache
def _entries() -> dict[str, list[Entry]]:
    """By their targets. A method is also under `package:class:method`, with `package:class`."""
    found: dict[str, list[Entry]] = {}
    for change in rules.changes():
        for name in change.shown_by:
            found.setdefault(name, []).append((change, None))
        for mend in change.mends:
            found.setdefault(mend.target, []).append((change, mend))
            parts = mend.target.split(".")
            if len(parts) > 2 and parts[-2].lstrip("_")[:1].isupper() and parts[-2] != "Tensor":
                found[owner := f"{parts[0]}:{parts[-2]}"] = []
                found.setdefault(f"{owner}:{parts[-1]}", []).append((change, mend))
    return found


def entries_for(use: Use) -> Iterator[Entry]:
    """What names this use as its target, whatever the condition and the release."""
    name = use.name.removesuffix("=")
    owner, _, last = name.rpartition(".")
    targets = [f"*.{last}", *[f"*.{last}()"] * bool(use.arguments)] * name.startswith(MEMBERS)
    targets += [name, *[f"{owner}.*"] * bool(use.arguments)] * (owner != "*")
    targets += [f"{name}({keyword}=)" for keyword in use.keywords()]
    for target in targets:
        for change, mend in _entries().get(target, ()):
            if not isinstance(mend, Attribute) or mend.sets == (name != use.name):
                yield from () if isinstance(mend, Wrap) and last in mend.but else [(change, mend)]
    for module in names.prefixes(owner):
        yield from (e for e in _entries().get(module, ()) if isinstance(e[1], Alias | None))


def is_moved(module: str) -> bool:
    """Whether a change has a word on a module that may be missing today."""
    return any(isinstance(mend, Alias) for _, mend in _entries().get(module, ()))


@functools.cache
def has_member(name: str) -> bool:
    """Whether a change gives some class a member of this name."""
    return any(target.endswith((f".{name}", f".{name}()")) for target in _entries())


def is_wrapped(name: str) -> bool:
    """Whether a change may let this class take other arguments than it does today."""
    return any(f"{each}:__init__" in _entries() for each in _classes_in(name))


def _says_yes(change: Change, mend: Mend | None, call: Call | None) -> bool:
    if mend is None or isinstance(mend, Alias):
        return True
    if change.notes_itself:  # only a result would tell
        return False
    if isinstance(mend, Wrap):
        return bool(call and mend.function) and mend.when.answer(call or _ANY_CALL) is True
    return isinstance(mend, Attribute)


class Matcher:
    def __init__(self, program: Iterable[Summary], only_results: bool = False) -> None:
        """With `only_results`, a stand-in or a layer's `forward` does not count. The source shows
        that they are used, but not that they give another result.
        """
        self._only_results = only_results
        used = {row[1] for summary in program for row in summary.rows}
        # A method of an unknown object is taken to be that of a class which the program names.
        self._classes = sorted({each for name in used for each in _classes_in(name)})
        self._known: dict[str, list[Change]] = {}

    def changes(self, use: Use) -> list[Change]:
        """Those whose condition the use is seen to meet, in any release."""
        key = f"{use.name} {use.arguments}"
        if key not in self._known:
            entries = (each for each in self._find(use) if self._counts(each[1]))
            self._known[key] = list(dict.fromkeys(change for change, _ in entries))
        return self._known[key]

    def _counts(self, mend: Mend | None) -> bool:
        is_vague = isinstance(mend, Alias) or (mend and mend.target.endswith(".forward"))
        return not (self._only_results and is_vague)

    def _find(self, use: Use) -> Iterator[Entry]:
        call = use.call() if use.arguments else None
        yield from (each for each in entries_for(use) if _says_yes(*each, call))
        if call is None:
            return
        last = use.name.rpartition(".")[2]
        if use.name.startswith(("*.", "torch.nn.Module.")):
            asked = [(owner, last, call) for owner in self._classes]
        else:
            made = call._replace(arguments=(Kind.OTHER, *call.arguments))
            calls = {"__init__": made, "__new__": made} | dict.fromkeys(_IMPLIED, _ANY_CALL)
            asked = [(e, *each) for e in _classes_in(use.name, last) for each in calls.items()]
        for owner, method, given in asked:
            yield from (e for e in _entries().get(f"{owner}:{method}", ()) if _says_yes(*e, given))


def _classes_in(name: str, *only: str) -> Iterator[str]:
    """`package:class`, for each part of a name that has mended methods, or a base that has."""
    package, *parts = name.split(".")
    found = (f"{package}:{base}" for part in only or parts for base in names.with_bases(part))
    return (each for each in found if each in _entries())
