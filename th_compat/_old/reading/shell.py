"""Reads shell text for its commands. Nothing is run, so it follows only what scripts usually do."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator

from th_compat._old.reading.program import module_files

_LONGEST_LINE = 4000
_MOST_BYTES = 1 << 20
_ASSIGNMENT = re.compile(r"\s*(?:export\s+)?(\w+)\s*[:?]?=\s*(\"[^\"]*\"|'[^']*'|[^\"']*?)\s*;?$")
_VARIABLE = re.compile(r"\$(?:\{(\w+)\}|\((\w+)\)|(\w+))")
_WHICH = re.compile(r"(?:\$\((?:shell )?|`)which (\w+)[)`]")
_OWN_FOLDER = re.compile(r"""(?:\$\(|`)\s*dirname\s+"?\$\{?(?:0|BASH_SOURCE)[^\s)`]*\s*[)`]""")
_SEPARATOR = re.compile(r"[;&|]+|then|do|else")
_REDIRECTION = re.compile(r"\d?[<>]")


def lines(text: str) -> Iterator[tuple[int, str]]:
    """Yield each numbered line, with its continuations, less comments, and variables filled in."""
    variables = {"MAKE": "make"}
    number = 1
    for whole in re.split(r"(?<!\\)\n", text):
        line = re.sub(r"(^|\s)#.*", "", whole[:_LONGEST_LINE].replace("\\\n", " "))
        line = _WHICH.sub(r"\1", line)
        line = _VARIABLE.sub(lambda use: variables.get(use[use.lastindex or 0], use[0]), line)
        line = line[:_LONGEST_LINE]
        if assignment := _ASSIGNMENT.match(line):
            variables[assignment[1]] = assignment[2].strip("\"'")
        yield number, line
        number += whole.count("\n") + 1


def commands(line: str) -> Iterator[list[str]]:
    reader = shlex.shlex(line.lstrip(" \t@-(>").removeprefix("$ "), None, True, ";&|")
    reader.whitespace_split = True
    try:
        words = list(reader)
    except ValueError:  # prose, or a string that goes on
        return
    command: list[str] = []
    for word in [*words, ";"]:
        if not _SEPARATOR.fullmatch(word):
            command.append(word)
            continue
        if command and command[0] not in ("echo", "printf", "rm"):
            end = [index for index, each in enumerate(command) if _REDIRECTION.match(each)]
            yield command[: end[0]] if end else command
        command = []


def files_run(words: list[str], folder: str, seen: set[str] | None = None) -> Iterator[str]:
    """The Python files that a command runs, itself or through shell scripts."""
    seen = set() if seen is None else seen
    if words[:1] and words[0] in ("cp", "mv", "cat", "ln", "sed", "chmod"):  # they only name files
        return
    for before, word in zip(["", *words], words, strict=False):
        # Where a variable is not known, the rest of the path may still be.
        path = os.path.abspath(os.path.join(folder, re.sub(r".*[$`][^/]*/", "", word).rstrip(")")))
        if before == "-m":
            yield from module_files(folder, f"{word}.__main__")[::-1]
        elif before == "-c" and os.path.basename(words[0]) in ("sh", "bash"):
            yield from _run_by(word, folder, seen)
        elif path.endswith(".py") and os.path.isfile(path):
            yield path
        elif path not in seen and (text := _script(path, before)):
            seen.add(path)
            own_folder = os.path.relpath(os.path.dirname(path), folder)
            yield from _run_by(_OWN_FOLDER.sub(lambda _: own_folder, text), folder, seen)  # noqa: B023


def _script(path: str, before: str) -> str:
    """The text of a file, if it is a shell script."""
    is_named = path.endswith((".sh", ".bash")) or before in ("sh", "bash", "source", ".")
    if not (is_named or not before) or not os.path.isfile(path) or not os.access(path, os.R_OK):
        return ""
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        text = file.read(_MOST_BYTES)
    return text if is_named or re.match(r"#!.*sh\b", text) else ""


def _run_by(text: str, folder: str, seen: set[str]) -> Iterator[str]:
    previous = folder
    for _, line in lines(re.sub(r"(?m)(?:^|;)[ \t]*(\w+=[^\s;]+);", r"\n\1\n", text)):
        before = folder
        for words in filter(None, commands(line)):
            if words[0] in ("cd", "pushd", "popd"):
                there = previous if words[1:2] in ([], ["-"]) else os.path.join(folder, words[1])
                previous, folder = folder, there if os.path.isdir(there) else folder
            else:
                yield from files_run(words, folder, seen)
        folder = before if line.lstrip().startswith("(") else folder
