"""Turns the arguments of `th-compat run` into a command, its settings and its environment."""

from __future__ import annotations

import glob
import importlib.util
import itertools
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from th_compat._bridge import patches
from th_compat._old import journal, settings
from th_compat._old.dependencies import needs
from th_compat._old.reading import choice, program, shell


class LaunchError(Exception):
    """The program cannot be started."""


class Target(NamedTuple):
    command: list[str]
    entries: list[str]  # the program's files that are named on the command line
    folder: str  # where Python looks for modules first


class Plan(NamedTuple):
    command: list[str]
    settings: settings.Settings
    reasons: list[str]  # for what was inferred
    builds: bool  # the program may compile an extension as it runs


def _named_files(words: Sequence[str]) -> list[str]:
    """The scripts that a launcher, such as torchrun, is given, or that a shell script runs."""
    return list(dict.fromkeys(shell.files_run(list(words), os.getcwd())))


def _is_python(file: str) -> bool:
    try:
        with open(file, "rb") as script:
            line = script.readline(200)
    except OSError as error:
        raise LaunchError(f"cannot read {file}: {error.strerror}") from None
    if file.endswith((".py", ".sh")):
        return file.endswith(".py")
    return b"python" in line if line.startswith(b"#!") else not line.startswith(b"\x7fELF")


def find_target(words: Sequence[str], is_module: bool) -> Target:
    first, here = words[0], os.getcwd()
    if is_module:
        entries = program.module_files(here, f"{first}.__main__")[::-1]
        return Target([sys.executable, "-m", *words], entries or _named_files(words[1:]), here)
    if os.path.isfile(first) and _is_python(first):
        script = os.path.realpath(first)
        if not settings.is_installed(script):
            return Target([sys.executable, "--", *words], [script], os.path.dirname(script))
    if found := shutil.which(first, path=_command_path(os.environ)):
        return Target([found, *words[1:]], _named_files(words), here)
    if os.path.isfile(first):
        runner = [sys.executable] if _is_python(first) else ["bash"]
        return Target([*runner, "--", *words], _named_files([*runner, *words]), here)
    raise LaunchError(f"{first} is neither a file nor a command")


def _command_path(variables: Mapping[str, str]) -> str:
    """PATH, on which `python` and `torchrun` are those that have th_compat."""
    ours, path = os.path.dirname(sys.executable), variables.get("PATH", os.defpath)
    return path if path.split(os.pathsep)[0] == ours else ours + os.pathsep + path


def _package_files(packages: Sequence[str]) -> Iterator[str]:
    for name in packages:
        first = name.partition(".")[0]
        if first in ("torch", "numpy", "th_compat") or first in sys.stdlib_module_names:
            raise LaunchError(f"--package {name}: that is today's library, not old code")
        spec = importlib.util.find_spec(first) if first.isidentifier() else None
        if spec is None:
            raise LaunchError(f"--package {name}: no package of that name is installed")
        if spec.origin and spec.origin.endswith(".py"):
            yield spec.origin
        for folder in spec.submodule_search_locations or ():
            yield from sorted(glob.glob(f"{glob.escape(folder)}/**/*.py", recursive=True))


def _root_of(folder: str) -> str:
    """A download has no .git. Its top is then where it is started, or where Python looks."""
    if (root := program.root_of(folder)) != folder or os.path.exists(f"{folder}/.git"):
        return root
    places = {os.path.realpath(each) for each in (os.getcwd(), *sys.path[1:])}
    places -= {os.sep, os.path.expanduser("~"), tempfile.gettempdir()}
    return min(
        (each for each in places if settings.is_below(folder, each)), key=len, default=folder
    )


def _check_hook(command: Sequence[str]) -> None:
    """Without the start-up file, the program would quietly run with today's meaning."""
    if not any(os.path.isfile(os.path.join(each, "th_compat.pth")) for each in sys.path):
        raise LaunchError("th_compat.pth is not in site-packages: install th_compat with pip")
    if re.fullmatch(r"python[\d.]*", os.path.basename(python := command[0])):
        options = itertools.takewhile(lambda word: word.startswith("-"), command[1:])
        probe = [python, "-c", "import _th_compat_hook"]
        if any(re.fullmatch(r"-[A-Za-z]*S[A-Za-z]*", each) for each in options) or (
            python != sys.executable and subprocess.run(probe, capture_output=True).returncode
        ):
            raise LaunchError(
                f"{python} would not load th_compat, and so would give the program today's "
                "meaning. Use a Python that has it installed, without -S."
            )


def _choose(
    read: choice.Program, release: str | None, python: int | None
) -> tuple[str, int, list[str]]:
    """Return the release, the Python, and the reasons for those that were not given."""
    reasons = []
    if python is None:
        python, reason = choice.choose_python(read)
        reasons += [f"Python 2, because {reason}"] * (python == 2)
    if release is None:
        release, reason, doubts = choice.choose_release(read, python)
        if doubts:
            lines = "".join(f"\n  {each}" for each in doubts)
            raise LaunchError(
                f"the result depends on the release of torch, and nothing says which it was:{lines}"
                f"\nGive it, as in `--torch {release}`: {reason}."
            )
        reasons[:0] = [f"torch {release}, because {reason}"] * bool(reason)
    return release, python, reasons


def plan(target: Target, chosen: settings.Settings, era: str | None, python: int | None) -> Plan:
    """Complete the chosen settings from the program's text. Raises LaunchError."""
    _check_hook(target.command)
    folders = list(dict.fromkeys([target.folder, *map(os.path.dirname, target.entries)]))
    roots = tuple(dict.fromkeys(_root_of(os.path.realpath(each)) for each in folders))
    entries = target.entries or list(program.python_files(target.folder))
    on_path = [each for each in sys.path[1:] if any(settings.is_below(each, r) for r in roots)]
    found = program.follow_imports(
        [*entries, *_package_files(chosen.packages)],
        [each for each in (*folders, *roots, *on_path) if not settings.is_installed(each)],
    )
    # A download has no .git to show its root, but its programs are started from there.
    start = os.path.dirname(target.entries[0]) if target.entries else target.folder
    root, here = program.root_of(start), os.getcwd()
    is_plain = (
        root == start and settings.is_below(start, here) and not os.path.exists(f"{root}/.git")
    )
    above = program.folders_above(start, here if is_plain and here not in program.STOPS else root)
    era, python, reasons = _choose(choice.Program(found, above, journal.short_path), era, python)
    complete = chosen._replace(
        release=era, python=python, roots=roots, search_path=tuple(sys.path[1:])
    )
    complete, old = needs.with_old_packages(complete, found.outside, above)
    reasons += [f"{old} treated as old too"] * bool(old)
    builds = any("builds" in each.clues for each in found.values())
    return Plan(target.command, complete, reasons, builds)


def environment(chosen: settings.Settings, base: Mapping[str, str]) -> dict[str, str]:
    """The variables under which every Python gives the program's files their old meaning."""
    dropped = (journal.VARIABLE, patches.SWITCH)
    variables = {name: value for name, value in base.items() if name not in dropped}
    variables |= {settings.VARIABLE: chosen.encode(), "PATH": _command_path(base)}
    variables["TH_COMPAT_TORCH"] = chosen.release  # C++ extensions read it
    additions = {
        "_TH_COMPAT_START": "_old.engine.start",
        "PYTEST_ADDOPTS": "--assert=plain",  # or pytest would compile the test files itself
    }
    for name, words in additions.items():
        variables[name] = f"{variables.get(name, '')} {words}".strip()
    if chosen.python == 2:  # whose sets had one order in every run
        variables.setdefault("PYTHONHASHSEED", "0")
    if chosen.cpu:
        variables["CUDA_VISIBLE_DEVICES"] = ""
    return variables
