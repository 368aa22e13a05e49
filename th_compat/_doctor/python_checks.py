"""What has changed in Python, torch and other libraries, by the rules of `th-compat run`."""

from __future__ import annotations

import ast
import functools
import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from th_compat._doctor import python_commands
from th_compat._doctor.findings import Finding, Problem
from th_compat._doctor.project import Project, Result
from th_compat._doctor.python_files import dotted, imports
from th_compat._doctor.tree import Tree
from th_compat._old.reading import patterns as rules
from th_compat._old.reading.clues import summarise
from th_compat._old.reading.patterns import Rule
from th_compat._old.reading.spellings import Spelling, spellings
from th_compat._old.reading.summary import Summary, infer_era, infer_python

INVALID_PYTHON = Problem(
    "invalid_python",
    "This is valid neither in Python 2 nor in Python 3",
    "Correct it. Only the first error in each file is listed.",
    fatal=True,
)
GRADIENT_COUNT = Problem(
    "gradient_count",
    "backward returns fewer gradients than forward has inputs",
    "Return one value for each input, with None for those that need no gradient.",
)

# Importing an extension brings these back, with or without `th-compat run`.
_WITH_AN_EXTENSION = re.compile(r"\.data\.resize_(as_)?\(|: def forward$")

_Hit = tuple[int, Rule, str]


def _problem(rule: Rule) -> Problem:
    cause = f"Changed in {rule.ended}: {rule.then.removesuffix('.')}"
    today = "gives another result without an error" if rule.silent else "stops with an error"
    fix = rule.advice or f"Use `th-compat run`, which brings this back. Plain Python {today}."
    return Problem(rule.name, cause, fix, fatal=rule is rules.REMOVED_MODULE)


@functools.cache
def _patterns() -> list[tuple[Rule, re.Pattern[str]]]:
    return [(rule, re.compile(rule.finds)) for rule in rules.RULES if rule.finds]


@functools.lru_cache(maxsize=1 << 16)  # most texts come up many times
def _rules_for(text: str) -> list[Rule]:
    found = [rule for rule, pattern in _patterns() if pattern.search(text)]
    name = text.removeprefix("import ")
    names = [".".join(name.split(".")[:length]) for length in range(5, 0, -1)]
    # `commands.append` may be any variable, whereas `import commands` is the module.
    names = names if name != text else [each for each in names if "." in each]
    return found + [rules.ALIASES[name][0] for name in names if name in rules.ALIASES][:1]


def _hits(texts: list[Spelling], eras: set[str]) -> Iterator[_Hit]:
    for line, text, guarded in texts:
        for rule in _rules_for(text):
            is_allowed_for = guarded and (rule.aliases or rule.advice)
            if rule.era in eras and not is_allowed_for:
                yield line, rule, text.replace("builtins.", "")


def _implicit_imports(tree: Tree, path: PurePosixPath, nodes: list[ast.AST]) -> Iterator[_Hit]:
    # Another file may be a script, whose folder is on sys.path.
    if path.name != "__init__.py" or not path.parent.parts or "sys.path" in map(dotted, nodes):
        return
    for statement in imports(nodes):
        first = statement.module.partition(".")[0]
        forms = (f"{first}.py", f"{first}/__init__.py")
        only_beside = any(tree.ending_in(form) == [path.parent / form] for form in forms)
        if not statement.level and only_beside and first not in path.parts:
            yield statement.line, rules.IMPLICIT_IMPORT, statement.module


def _gradients(value: ast.expr | None, unknown: int) -> int:
    if isinstance(value, ast.Tuple) and not any(isinstance(e, ast.Starred) for e in value.elts):
        return len(value.elts)
    return 1 if isinstance(value, ast.Name) and value.id.startswith("grad_") else unknown


def _gradient_counts(path: PurePosixPath, nodes: list[ast.AST]) -> Iterator[Finding]:
    """This was an error then too, so there is nothing to bring back."""
    for node in (each for each in nodes if isinstance(each, ast.ClassDef)):
        methods = {each.name: each for each in node.body if isinstance(each, ast.FunctionDef)}
        is_function = any(dotted(base).rpartition(".")[2] == "Function" for base in node.bases)
        if is_function and {"forward", "backward"} <= methods.keys():
            parameters, last = methods["forward"].args, methods["backward"].body[-1]
            inputs = len(parameters.args) - len(parameters.defaults) - 1
            if isinstance(last, ast.Return) and _gradients(last.value, inputs) < inputs:
                detail = f"{node.name}.forward takes {inputs}"
                yield Finding(path, last.lineno, GRADIENT_COUNT, detail)


def _check(
    project: Project, path: PurePosixPath, texts: list[Spelling], eras: set[str]
) -> Iterator[Finding]:
    module, python2_line = project.python.parsed[path]
    nodes = list(ast.walk(module))
    hits = [*_hits(texts, eras), *_implicit_imports(project.tree, path, nodes)]
    if python2_line:
        hits.append((python2_line, rules.PYTHON_SYNTAX, "the first of Python 2's syntax"))
    always_run = {statement.lineno for statement in module.body}
    # One finding for each rule and line, with the longest text, which says most.
    longest = {(line, rule.name): (rule, text) for line, rule, text in sorted(hits, key=_length)}
    for (line, _), (rule, text) in longest.items():
        yield Finding(path, line, _problem(rule), text, conditional=line not in always_run)
    yield from _gradient_counts(path, nodes)


def _length(hit: _Hit) -> int:
    return len(hit[2])


def _eras(summary: Summary, era: str, python: int) -> set[str]:
    """The values of `Rule.era` that apply to a file."""
    return {"", era, f"python{summary.python(python)}"}


def examine(project: Project) -> Iterator[Result]:
    texts = {path: spellings(module) for path, module in project.python.modules.items()}
    summaries = {path: summarise(project.python.parsed[path], texts[path]) for path in texts}
    by_name = {str(path): each for path, each in summaries.items()}
    era, python = infer_era(by_name)[0], infer_python(by_name)[0]
    patched = project.python.running_with(project.extensions)
    findings = [
        Finding(path, error.lineno or 1, INVALID_PYTHON, error.msg.partition(". ")[0])
        for path, error in project.python.errors.items()
    ]
    for path, summary in summaries.items():
        for finding in _check(project, path, texts[path], _eras(summary, era, python)):
            is_true_division = "division" in summary.futures
            if not (path in patched and _WITH_AN_EXTENSION.search(finding.detail)) and not (
                is_true_division and finding.problem.kind == rules.PYTHON_DIVISION.name
            ):
                findings.append(finding)
    yield from findings
    python_commands.run_old_build_scripts(project, findings)
    yield from python_commands.run_commands(project, summaries, findings)
