"""The reports as text."""

from __future__ import annotations

import sys
import textwrap
from collections.abc import Iterator
from itertools import groupby
from typing import Any

_WARNINGS_SHOWN = 10  # of each kind
_DEVICES = {"cpu": "CPU: ", "cuda": "CUDA:"}


def printable(text: str) -> str:
    """Escape what a terminal would act on or could not show: file names can hold anything."""
    safe = "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)
    encoding = sys.stdout.encoding or "ascii"
    return safe.encode(encoding, "backslashreplace").decode(encoding)


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def _only_cuda_is_blocked(extension: dict[str, Any]) -> bool:
    return extension["ok"] and "cuda" in extension["commands"] and not extension["cuda_ok"]


def _extension_lines(report: dict[str, Any]) -> Iterator[str]:
    if not report["extensions"]:
        yield "No script here calls torch.utils.ffi or torch.utils.cpp_extension."
    for extension in report["extensions"]:
        notes = [] if extension["ok"] else ["blocked"]
        if _only_cuda_is_blocked(extension):
            notes.append("its CUDA build is blocked")
        if "cpu" not in extension["commands"] and not report["gpu"]:
            notes.append("needs a GPU to run, and this machine has none")
        place = f"{extension['file']}:{extension['line']}"
        yield f"Extension {extension['name']} ({place})" + "".join(f"; {note}" for note in notes)
        for device, commands in extension["commands"].items():
            yield from (f"  {_DEVICES[device]} {command}" for command in commands)


def _finding_lines(findings: list[dict[str, Any]]) -> Iterator[str]:
    for (blocks, _), group in groupby(findings, lambda each: (each["blocks"], each["kind"])):
        members = list(group)
        shown = members if blocks else members[:_WARNINGS_SHOWN]
        yield ""
        yield f"{'BLOCKS' if blocks else 'Warning'}: {members[0]['cause']}."
        yield from (f"  {each['file']}:{each['line']}: {each['detail']}" for each in shown)
        if len(shown) < len(members):
            yield f"  and {len(members) - len(shown)} more, which --json lists"
        yield from textwrap.wrap(
            members[0]["fix"], 100, initial_indent="  Fix: ", subsequent_indent=" " * 7
        )


def repository_text(report: dict[str, Any]) -> str:
    blocking = sum(each["blocks"] for each in report["findings"])
    warnings = _count(len(report["findings"]) - blocking, "warning")
    verdict = f"Blocked by {_count(blocking, 'problem')}" if blocking else "Nothing blocks"
    if not blocking and any(map(_only_cuda_is_blocked, report["extensions"])):
        verdict = "The CPU code can be built, but a warning above blocks the CUDA code"
    commands = [f"{each['purpose']}: {each['command']}" for each in report["commands"]]
    lines = [*_extension_lines(report), *commands, *_finding_lines(report["findings"])]
    lines = [line.replace("\n", "\\n") for line in lines]  # a file's name is not two lines
    return "\n".join([*lines, f"\n{verdict}; {warnings}."])


def environment_text(report: dict[str, Any]) -> str:
    lines = [
        f"{check['name']:<12} {check['status']:<7} {check['detail']}"
        + (f": {check['fix']}" if check["fix"] else "")
        for check in report["checks"]
    ]
    return "\n".join([*lines, "\nReady to build." if report["ok"] else "\nMend the errors first."])
