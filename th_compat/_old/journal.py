"""Records which rule changed the meaning of which line, for the list at the end of a run."""

from __future__ import annotations

import atexit
import contextlib
import json
import os
import sys
from types import FrameType

from th_compat._old import settings
from th_compat._old.reading.patterns import RULES, Rule

VARIABLE = "_TH_COMPAT_JOURNAL"
_NAME = "th-compat-journal"
_LINES_SHOWN = 12  # for each rule and file

own_files: set[str] = set()  # the file names of the rewritten code
_noted: set[tuple[str, str, int]] = set()
_quiet = settings.current().quiet


class OldIdiomError(RuntimeError):
    """The program uses something whose old meaning cannot be brought back."""


def own_frame() -> FrameType | None:
    """The innermost running frame of the program's own code."""
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and frame.f_code.co_filename not in own_files:
        frame = frame.f_back
    return frame


def here() -> str:
    """The program's present file and line, as the start of a message."""
    frame = own_frame()
    return f"{frame.f_code.co_filename}:{frame.f_lineno}: " if frame else ""


def note(rule: Rule) -> None:
    """Record that `rule` applied to the line that is running."""
    if not _quiet and (frame := own_frame()):
        note_at(rule.name, frame.f_code.co_filename, frame.f_lineno)


def note_at(rule_name: str, file: str, line: int) -> None:
    entry = (rule_name, file, line)
    if _quiet or entry in _noted:
        return
    _noted.add(entry)
    with contextlib.suppress(OSError, KeyError):  # the first process may have ended
        descriptor = _open(os.environ[VARIABLE], os.O_WRONLY | os.O_APPEND)
        os.write(descriptor, json.dumps(entry).encode() + b"\n")
        os.close(descriptor)


def _open(path: str, flags: int) -> int:
    # If that process has closed the journal, its number may now be that of another file.
    if not os.readlink(path).startswith(f"/memfd:{_NAME}"):
        raise FileNotFoundError(path)
    return os.open(path, flags)


def open_journal() -> None:
    """In the first process of a run, make the file that all of them write to."""
    if _quiet or VARIABLE in os.environ:
        return
    # It is in memory, so that nothing is left behind if the program is killed.
    pid = os.getpid()
    path = os.environ[VARIABLE] = f"/proc/{pid}/fd/{os.memfd_create(_NAME)}"
    atexit.register(_print_summary, pid, path)


def _print_summary(pid: int, path: str) -> None:
    if os.getpid() != pid:  # a fork inherits what is to be run at exit
        return
    places: dict[str, dict[str, set[int]]] = {}
    with contextlib.suppress(OSError, ValueError):  # the program may have closed either file
        with open(path, "rb", opener=_open) as journal:
            for rule_name, file, line in map(json.loads, journal):
                places.setdefault(rule_name, {}).setdefault(file, set()).add(line)
        if places:
            print(_summary(places), file=sys.__stderr__)


def _summary(places: dict[str, dict[str, set[int]]]) -> str:
    lines = ["th-compat run brought back:"]
    for rule in RULES:
        if rule.name in places:
            lines.append(f"  {rule.name}: {rule.then}")
        for file, numbers in sorted(places.get(rule.name, {}).items()):
            shown = ", ".join(map(str, sorted(numbers)[:_LINES_SHOWN]))
            more = len(numbers) - _LINES_SHOWN
            lines.append(f"    {short_path(file)}:{shown}" + f" and {more} more" * (more > 0))
    return "\n".join(lines)


def short_path(file: str) -> str:
    return file.removeprefix(os.getcwd() + os.sep)
