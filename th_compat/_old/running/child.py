"""Prepares each Python of a run as it starts. hook/th_compat.pth calls `start`."""

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder
from types import CodeType, TracebackType
from typing import Any

from th_compat._old import journal, settings
from th_compat._old.reading import patterns as rules
from th_compat._old.running.loading import Finder, Loader

_OLD = os.path.dirname(os.path.dirname(__file__))
_RANK = "--local-rank="


class _Script:
    """Python and runpy ask sys.path_hooks whether a script is an archive with a __main__ in it.

    Saying yes is the one way to have a say in how a script is compiled.
    """

    def __init__(self, path: str) -> None:
        is_script = path.endswith(".py") or os.path.abspath(path) == _first_argument
        if not (is_script and os.path.isfile(path) and settings.current().owns(path)):
            raise ImportError("not one of the program's scripts")
        self.path = path

    def find_spec(self, name: str, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self, origin=self.path) if name == "__main__" else None  # type: ignore[arg-type]

    def get_code(self, name: str) -> CodeType:
        source = f"__import__({__name__!r}, fromlist='*').run_script(globals())"
        return compile(source, __file__, "exec")

    def exec_module(self, module: object) -> None:
        """Only runpy runs a script, and it calls `get_code`."""


def run_script(namespace: dict[str, Any]) -> None:
    """Run a script as Python would have, in the namespace that runpy made for it."""
    entry = namespace["__file__"]
    file = os.path.abspath(entry)
    sys.path.remove(entry)
    if file == _first_argument and not getattr(sys.flags, "safe_path", sys.flags.isolated):
        sys.path.insert(0, os.path.dirname(os.path.realpath(file)))
    loader = Loader("__main__", file)
    namespace.update(__spec__=None, __package__=None, __loader__=loader)
    _respell_local_rank(file, loader.get_data(file))
    exec(loader.get_code("__main__"), namespace)


def _respell_local_rank(file: str, source: bytes) -> None:
    """torch.distributed.launch now spells its argument with a hyphen."""
    place = source.find(b"--local_rank")
    is_old = place >= 0 and b"--local-rank" not in source
    if is_old and len(sys.argv) > 1 and sys.argv[1].startswith(_RANK):
        sys.argv[1] = "--local_rank=" + sys.argv[1].removeprefix(_RANK)
        journal.note_at(rules.DISTRIBUTED.name, file, source.count(b"\n", 0, place) + 1)


def _without_our_frames(trace: TracebackType | None) -> TracebackType | None:
    kept: list[TracebackType] = []
    while trace:
        module = trace.tb_frame.f_globals.get("__name__")
        if not trace.tb_frame.f_code.co_filename.startswith(_OLD) and (kept or module != "runpy"):
            kept.append(trace)
        trace = trace.tb_next
    for each in reversed(kept):
        trace = TracebackType(trace, each.tb_frame, each.tb_lasti, each.tb_lineno)
    return trace


def _show_error(kind: type[BaseException], error: BaseException, trace: Any) -> None:
    seen: list[BaseException] = []
    link: BaseException | None = error
    while link is not None and not any(link is each for each in seen):
        seen.append(link.with_traceback(_without_our_frames(link.__traceback__)))
        link = link.__cause__ or link.__context__
    _earlier_hook(kind, error, error.__traceback__)


_first_argument = os.path.abspath(sys.argv[0])
_earlier_hook = sys.excepthook


def start() -> None:
    if Finder in sys.meta_path:
        return
    journal.open_journal()
    sys.meta_path.insert(sys.meta_path.index(PathFinder), Finder)
    sys.path_hooks.insert(0, _Script)
    sys.excepthook = _show_error
