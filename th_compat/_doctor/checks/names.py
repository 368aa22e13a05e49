"""The names that are gone, and that `th-compat run` does not bring back."""

from __future__ import annotations

import contextlib
import functools
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path, PurePosixPath

from th_compat._doctor.checks.dependencies import MISSING_PACKAGE
from th_compat._doctor.checks.python import problem_of
from th_compat._doctor.reading.findings import Finding, Problem
from th_compat._doctor.reading.project import Project
from th_compat._old import settings
from th_compat._old.dependencies import needs
from th_compat._old.reading import matching, names
from th_compat._old.reading.summary import GUARDED, MEMBERS, UNUSED, Use
from th_compat._old.releases import RELEASES, Stack
from th_compat._old.rule import Alias, Attribute, Wrap

UNCHECKED = Problem(
    "unchecked_package",
    "This library's names could not be checked, as importing it ended or hung the check",
    "Try to import it yourself.",
)

TOO_NEW = ("lost_name", "broken_package")  # the kinds that an older package may cure

_SECONDS = 300
_ACTS_ON_IMPORT = {"__main__", "antigravity", "this", "idlelib", "setup"}
_BUILTIN_TYPES = {"builtins.str": str, "builtins.dict": dict}

Failures = dict[str, list[tuple[str, str]]]


def _lost(package: str) -> Problem:
    library = "Python" if package in sys.stdlib_module_names else package
    cause = f"The installed {library} lacks this, and `th-compat run` does not bring it back"
    fix = "Change the line."
    if library not in ("Python", "torch", "torchvision", "numpy"):
        fix = f"Install the {library} that the program was written for, or change the line."
    return Problem("lost_name", cause, fix, fatal=True)


def _broken(package: str) -> Problem:
    fix = f"Install a version of {package} that works beside this torch and NumPy."
    return Problem("broken_package", f"The installed {package} cannot be imported", fix, fatal=True)


def _has_ended(use: Use) -> bool:
    return any(span[-1] < len(RELEASES) - 1 for _, span in names.spans_of(use.name, use.keywords()))


def _needs_probe(use: Use) -> bool:
    """The table answers for most of torch, which saves the seconds that importing it takes."""
    parts, listed = use.name.split("."), names.listed_modules()
    if use.name.startswith((*MEMBERS, "builtins.")) or _ACTS_ON_IMPORT & {*parts}:
        return False
    if use.name.startswith(("torch.utils.ffi", "torch.utils.cpp_extension", "th_compat")):
        return False
    if parts[0] in sys.stdlib_module_names and parts[0] in sys.modules and not use.keywords():
        with contextlib.suppress(AttributeError):
            functools.reduce(getattr, parts[1:], sys.modules[parts[0]])
            return False
    is_private = parts[-1].startswith("_") and not parts[-1].endswith("__")
    is_listed = use.name in listed or (".".join(parts[:-1]) in listed and not is_private)
    has_keywords = use.keywords() and parts[-1] != "Variable"  # the table lacks the oldest
    is_unsure = not is_listed or has_keywords or _has_ended(use)
    return bool(is_unsure) and all(map(str.isidentifier, parts))


def _is_own(project: Project, path: str) -> bool:
    real = os.path.realpath(path)
    root = os.path.realpath(project.tree.root)
    return settings.is_below(real, root) and not settings.is_installed(real)


def _is_library(project: Project, name: str) -> bool:
    """The repository's own code may be on sys.path too, and must not be run."""
    spec = None if name == "__main__" else find_spec(name)
    places = [spec.origin, *(spec.submodule_search_locations or ())] if spec else []
    return bool(spec) and not any(_is_own(project, e) for e in places if e and os.path.isabs(e))


def _probe(project: Project, stack: Stack, questions: dict[str, set[str]]) -> Failures:
    """Ask the runner itself. It starts in an empty folder, and so imports nothing of the user's."""
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        shutil.copy(Path(__file__).with_name("probe.py"), folder / "_probe.py")
        # Sorted, so that a package is imported before its members are asked for.
        (folder / "in").write_text(json.dumps(sorted((n, sorted(k)) for n, k in questions.items())))
        (folder / "out").touch()
        command = [sys.executable, "-m", "th_compat", "run", "--quiet", "--torch", stack.release]
        modules = {name.partition(".")[0] for name in questions}
        old, _ = needs.with_old_packages(settings.Settings(), modules, project.folders())
        command += [f"--package={each}" for each in old.packages if each in modules]
        command += [*["--cpu"] * stack.cpu, "_probe.py", "in", "out"]
        path = os.environ.get("PYTHONPATH", "").split(os.pathsep)
        kept = [os.path.abspath(each) for each in path if each and not _is_own(project, each)]
        variables = os.environ | {"PYTHONPATH": os.pathsep.join(kept)}
        with contextlib.suppress(subprocess.TimeoutExpired):
            subprocess.run(
                command, cwd=folder, env=variables, input=b"", capture_output=True, timeout=_SECONDS
            )
        return dict(map(json.loads, (folder / "out").read_text().splitlines()))


def _uses(project: Project) -> Iterator[tuple[PurePosixPath, Use]]:
    """Those of libraries that are there, less what the repository guards or supplies itself."""
    summaries = project.python.summaries
    used = project.in_use()
    outside = {*project.python.follow(used, [PurePosixPath()]).outside}
    outside -= {name for each in project.programs for name in each.homes}
    there = {name for name in outside if _is_library(project, name) or matching.is_moved(name)}
    rows = (row for summary in summaries.values() for row in summary.rows)
    supplied = {name[:-1] for _, name, _, _ in rows if name.endswith("=")}
    for path, summary in used.items():
        for use in summary.uses():
            is_there = use.name.partition(".")[0] in there or use.name.startswith(MEMBERS)
            if (
                is_there
                and not use.place & GUARDED
                and supplied.isdisjoint(names.prefixes(use.name))
            ):
                yield path, use


def _problems(use: Use, stack: Stack, failures: Failures) -> Iterator[tuple[Problem, str]]:
    package, (owner, _, member) = use.name.partition(".")[0], use.name.rpartition(".")
    entries = [*matching.entries_for(use)]
    advised = [problem_of(change)._replace(fatal=True) for change, _ in entries if change.advice]
    mends = [
        mend for change, mend in entries if isinstance(mend, Alias) or change.span.holds(stack)
    ]
    supplies = [
        each.new if isinstance(each, Alias) else isinstance(each, Attribute) for each in mends
    ]
    if "" in supplies and not any(supplies):
        yield advised[0], use.shown()
        return
    if use.name.startswith(MEMBERS):
        kind = _BUILTIN_TYPES.get(owner) if stack.python == 2 else None
        is_gone = not hasattr(kind, member) if kind else _has_ended(use._replace(arguments=None))
        if is_gone and not mends and not member.endswith("=") and not matching.has_member(member):
            yield _lost(package), use.shown()
    is_wrapped = matching.is_wrapped(use.name) or any(isinstance(each, Wrap) for each in mends)
    for name, error in failures.get(use.name, ()):
        keyword = name.partition("(")[2].removesuffix("=)")
        if error.startswith("needs "):
            yield MISSING_PACKAGE, error.removeprefix("needs ")
        elif error:
            yield _broken(package), f"{name}: {error.splitlines()[0][:80]}"
        elif not keyword or (keyword in use.keywords() and not is_wrapped):
            yield [*advised, _lost(package)][0], name


def _is_dead(project: Project, path: PurePosixPath, use: Use, named: set[str]) -> bool:
    """Whether the line is in a function that no file of the repository names."""
    before = [each for each in project.python.parsed[path].tree.body if each.lineno <= use.line]
    return bool(use.place & UNUSED) and getattr(before[-1], "name", "") not in named


def examine(project: Project) -> Iterator[Finding]:
    uses = [*_uses(project)]
    stacks = {path: project.stack_of(path) for path in project.python.summaries}
    questions: dict[Stack, dict[str, set[str]]] = {}
    for path, use in uses:
        if _needs_probe(use):
            asked = questions.setdefault(stacks[path]._replace(python=3), {})
            asked.setdefault(use.name, set()).update(use.keywords())
    answers = {stack: _probe(project, stack, asked) for stack, asked in questions.items()}
    rows = (row for summary in project.python.summaries.values() for row in summary.rows)
    named = {name.rpartition(".")[2] for _, name, _, _ in rows}
    said = set()
    for path, use in uses:
        failures = answers.get(stack := stacks[path]._replace(python=3), {})
        found = [*_problems(use, stacks[path], failures)]
        if use.name in questions.get(stack, ()) and use.name not in failures:
            found.append((UNCHECKED, use.name.partition(".")[0]))
        for problem, detail in found:
            is_dead = _is_dead(project, path, use, named)
            if (key := (path, problem, detail, is_dead)) not in said:
                said.add(key)
                yield Finding(path, use.line, problem, detail, conditional=is_dead)
