"""Says what to do about an error that comes from a missing or an old package."""

from __future__ import annotations

import os
import sys
import traceback
from collections.abc import Iterator
from types import FrameType

from th_compat._old import scope, settings
from th_compat._old.dependencies import known, needs
from th_compat._old.reading import matching, program


def _missing(module: str, frames: list[FrameType]) -> Iterator[str]:
    """One command for all that the program lacks, and not only for the first that it met."""
    chosen = settings.current()
    files = [each.f_code.co_filename for each in frames if scope.is_own_frame(each)]
    own = [each for each in files if os.path.isfile(each) and not settings.is_installed(each)]
    if not own:
        return
    folders = [each for each in sys.path if not settings.is_installed(os.path.realpath(each))]
    sure = needs.sure_imports(own, [*map(os.path.abspath, folders)])
    start = os.path.dirname(os.path.realpath(own[0]))
    root = next((each for each in chosen.roots if settings.is_below(start, each)), start)
    above = program.folders_above(start, root)
    lacking = needs.needs(sure | {module}, above, chosen.release)
    yield from lacking._replace(unknown=[e for e in lacking.unknown if e == module]).advice()


def _would_be_mended(error: BaseException, file: str, line: int) -> bool:
    if isinstance(error, RuntimeError) and isinstance(error.__cause__, StopIteration):
        return True
    if not (summary := program.read_summary(file)):
        return False
    if isinstance(error, SyntaxError):
        return True
    stack, matcher = settings.current().stack(3), matching.Matcher([summary])
    changes = (each for use in summary.uses() if use.line == line for each in matcher.changes(use))
    return any(each.span.holds(stack) and not each.advice for each in changes)


def _old_package(error: BaseException, places: list[tuple[str, int]]) -> str:
    """The innermost library in which a change applies to the line that failed."""
    for file, line in reversed(places):
        folders = [e for e in map(os.path.abspath, sys.path) if settings.is_below(file, e)]
        top = os.path.relpath(file, max(folders, key=len, default=os.sep)).partition(os.sep)[0]
        name = top.removesuffix(".py")
        is_todays = name in sys.stdlib_module_names or known.names_of(name)[0] in known.STEADY
        is_library = folders and not is_todays and not settings.current().owns(file, name)
        if is_library and _would_be_mended(error, file, line):
            return name
    return ""


def hints(error: BaseException) -> Iterator[str]:
    steps = [*traceback.walk_tb(error.__traceback__)]
    places = [(frame.f_code.co_filename, line) for frame, line in steps]
    if isinstance(error, SyntaxError) and error.filename:
        places = [(error.filename, error.lineno or 0)]
    elif error.__cause__:
        earlier = traceback.walk_tb(error.__cause__.__traceback__)
        places += [(frame.f_code.co_filename, line) for frame, line in earlier]
    if name := _old_package(error, places):
        yield f"{name} seems to be as old as the program. To treat it so, add `--package {name}`."
    elif isinstance(error, ModuleNotFoundError) and (error.name or "").isidentifier():
        yield from _missing(error.name or "", [frame for frame, _ in steps])
