"""The reports, as text and as JSON."""

from __future__ import annotations

import sys
import textwrap
from collections.abc import Iterable, Iterator
from typing import Any

from th_compat._doctor.reading.findings import Extension, Finding, Line, Problem
from th_compat._doctor.repository import Verdict

_PLACES_SHOWN = 3  # of each cause
_WARNINGS_SHOWN = 4
_DEVICES = {"cpu": "CPU: ", "cuda": "CUDA:"}


def printable(text: str) -> str:
    """Escape what a terminal would act on or could not show: file names can hold anything."""
    safe = "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)
    encoding = sys.stdout.encoding or "ascii"
    return safe.encode(encoding, "backslashreplace").decode(encoding)


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def _hint(is_needless: bool) -> str:
    return "." if is_needless else "; see --verbose."


def _wrapped(start: str, text: str) -> list[str]:
    return textwrap.wrap(text, 100, initial_indent=start, subsequent_indent=" " * len(start))


def _in_order(verdict: Verdict) -> list[Finding]:
    return sorted(
        verdict.project.findings,
        key=lambda e: (e not in verdict.blocking, e.problem.kind, str(e.path), e.line, e.detail, e),
    )


def _choice_lines(verdict: Verdict) -> Iterator[str]:
    choices = [(each.python, each.torch) for each in verdict.project.programs]
    choices = choices or [verdict.project.choice]
    for torch in {each.release: each for _, each in reversed(choices) if each.reason}.values():
        if not torch.doubts:
            yield f"torch {torch.release}, because {torch.reason}."
            continue
        yield f"torch {torch.release} is a guess: {torch.reason}. These lines depend on it:"
        yield from (f"  {each}" for each in torch.doubts)
    for version, reason in dict(each for each, _ in reversed(choices)).items():
        yield f"Python {version}, because {reason or 'nothing needs Python 2'}."


def _extension_lines(verdict: Verdict, verbose: bool) -> Iterator[str]:
    """Extensions that the same commands build stand together."""
    gpu = verdict.project.gpu
    groups: dict[tuple[tuple[str, Line], ...], list[tuple[Extension, bool, bool]]] = {}
    for each in verdict.extensions:
        commands = each[0].commands
        here = "cuda" if "cuda" in commands and (gpu or "cpu" not in commands) else "cpu"
        lines = ((d, line) for d in commands for line in commands[d] if verbose or d == here)
        groups.setdefault(tuple(lines), []).append(each)
    said = set()
    for steps, members in groups.items():
        first, is_ok, has_cuda = members[0]
        notes = [] if all(ok for _, ok, _ in members) else ["blocked"]
        if is_ok and "cuda" in first.commands and not has_cuda:
            notes.append("its CUDA build is blocked")
        if "cpu" not in first.commands and not gpu:
            notes.append("needs a GPU to run, and this machine has none")
        names = [each.name for each, _, _ in members]
        shown = ", ".join(names if verbose else names[:_PLACES_SHOWN])
        shown += f" and {len(names) - _PLACES_SHOWN} more" * (shown != ", ".join(names))
        yield f"Extension {shown} ({first.script}:{first.line})" + "".join(f"; {n}" for n in notes)
        yield from (f"  {_DEVICES[device]} {line}" for device, line in steps if line not in said)
        said |= {line for _, line in steps if not verbose}


def _step_lines(verdict: Verdict, verbose: bool) -> Iterator[str]:
    project = verdict.project
    lines = [f"{each.purpose}: {each.line}" for each in dict.fromkeys(project.commands)]
    yield from (each for each in lines if each.startswith("Install"))
    yield from _extension_lines(verdict, verbose)
    yield from (each for each in lines if not each.startswith("Install"))
    if any(word.isupper() for each in project.programs for word in each.start.arguments):
        yield "Put your own files and values in place of the words in capitals."
    if project.other_programs:
        yield f"Not shown: {_count(project.other_programs, 'more script')}" + _hint(verbose)
    if not project.programs:
        yield "No script to run was found" + ", and no extension" * (not project.extensions) + "."


def _entry(label: str, problem: Problem, findings: list[Finding], verbose: bool) -> Iterator[str]:
    yield f"{label}: {problem.cause}."
    if verbose:
        yield from (f"  {e.path}:{e.line}: {e.detail}".removesuffix(": ") for e in findings)
    else:
        firsts = sorted({each.detail: each for each in reversed(findings)}.values())
        most = 1 if label == "Warning" else _PLACES_SHOWN
        yield from (f"  {each.path}:{each.line}: {each.detail}" for each in firsts[:most])
        if rest := [each.detail for each in firsts[most:]]:
            yield "  " + textwrap.shorten(f"also {', '.join(rest)}", 98, placeholder=" ...")
    yield from () if problem.restored else _wrapped("  Fix: ", problem.fix)


def _by_problem(findings: Iterable[Finding]) -> dict[Problem, list[Finding]]:
    groups: dict[Problem, list[Finding]] = {}
    for each in findings:
        groups.setdefault(each.problem, []).append(each)
    return groups


def _finding_lines(verdict: Verdict, verbose: bool) -> Iterator[str]:
    findings = _in_order(verdict)
    blocking = _by_problem(each for each in findings if each in verdict.blocking)
    said = {(each.problem, each.detail) for each in verdict.blocking}
    rest = (each for each in findings if each not in verdict.blocking)
    others = _by_problem(
        each for each in rest if verbose or (each.problem, each.detail) not in said
    )
    warnings = sorted((e for e in others if not e.restored), key=lambda each: not each.fatal)
    restored = [each for each in others if each.restored]
    for problem, members in blocking.items():
        yield from _entry("BLOCKS", problem, members, verbose)
    for problem in warnings if verbose else warnings[:_WARNINGS_SHOWN]:
        yield from _entry("Warning", problem, others[problem], verbose)
    if not verbose and warnings[_WARNINGS_SHOWN:]:
        yield f"--verbose lists {_count(len(warnings) - _WARNINGS_SHOWN, 'more warning')}."
    for problem in restored if verbose else ():
        yield from _entry(problem.kind, problem, others[problem], verbose)
    yield from [""] * bool(blocking or warnings or (restored and verbose))
    places = {(each.path, each.line) for problem in restored for each in others[problem]}
    counts = f"{_count(len(restored), 'old meaning')}, on {_count(len(places), 'line')}"
    yield f"`th-compat run` is seen to bring back {counts}" + _hint(verbose or not places)
    yield from _wrapped(
        "Not checked: ", "; ".join(verdict.unchecked) + "." * bool(verdict.unchecked)
    )
    if blocking:
        yield f"Blocked by {_count(len(blocking), 'problem')}."
    elif any(ok and "cuda" in each.commands and not cuda for each, ok, cuda in verdict.extensions):
        yield "The CPU code can be built, but a warning above blocks the CUDA code."
    else:
        yield "Nothing blocks."


def repository_text(verdict: Verdict, verbose: bool) -> str:
    lines = [*_choice_lines(verdict), "", *_step_lines(verdict, verbose), ""]
    lines += _finding_lines(verdict, verbose)
    return "\n".join(line.replace("\n", "\\n") for line in lines)  # a file's name is not two lines


def repository_json(verdict: Verdict) -> dict[str, object]:
    project = verdict.project
    (python, _), torch = project.choice
    return {
        "ok": not verdict.blocking,
        "gpu": project.gpu,
        "torch": torch.release,
        "python": python,
        "extensions": [
            {
                "name": each.name,
                "file": str(each.script),
                "line": each.line,
                "ok": ok,
                "cuda_ok": with_cuda,
                "commands": {device: [*map(str, lines)] for device, lines in each.commands.items()},
            }
            for each, ok, with_cuda in verdict.extensions
        ],
        "commands": [
            {"purpose": each.purpose, "command": str(each.line)}
            for each in sorted(
                dict.fromkeys(project.commands), key=lambda e: e.purpose != "Install"
            )
        ],
        "findings": [
            {
                "file": str(each.path),
                "line": each.line,
                "kind": each.problem.kind,
                "blocks": each in verdict.blocking,
                "restored": each.problem.restored,
                "detail": each.detail,
                "cause": each.problem.cause,
                "fix": each.problem.fix,
            }
            for each in _in_order(verdict)
        ],
        "unchecked": verdict.unchecked,
    }


def environment_text(report: dict[str, Any]) -> str:
    lines = [
        f"{check['name']:<12} {check['status']:<7} {check['detail']}"
        + (f": {check['fix']}" if check["fix"] else "")
        for check in report["checks"]
    ]
    return "\n".join([*lines, "\nReady to build." if report["ok"] else "\nMend the errors first."])
