"""What `th-compat run` brings back in each file, and the mistakes that it cannot mend."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from pathlib import PurePosixPath

from th_compat._doctor.reading.build_script import refuses_without_cuda
from th_compat._doctor.reading.findings import Finding, Problem
from th_compat._doctor.reading.programs import Program
from th_compat._doctor.reading.project import Project
from th_compat._doctor.reading.python_files import dotted
from th_compat._doctor.reading.tree import UNREADABLE, Tree
from th_compat._old import rules
from th_compat._old.reading import syntax
from th_compat._old.reading.matching import Matcher
from th_compat._old.reading.summary import GUARDED
from th_compat._old.releases import until
from th_compat._old.rule import Change, Function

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
NO_GRAPH = Problem(
    "no_graph",
    "This asks for a gradient, but comes from a volatile Variable, which builds no graph",
    "Make the Variable with `requires_grad=True`, in place of `volatile=True`.",
    fatal=True,
)
NEEDS_GPU = Problem(
    "needs_gpu",
    "The program needs a GPU, and this machine has none",
    "Run it on a machine with an NVIDIA GPU.",
    fatal=True,
)


def problem_of(change: Change) -> Problem:
    cause = f"Changed in {change.span.ended}: {change.then.removesuffix('.')}"
    today = "gives another result without an error" if change.silent else "stops with an error"
    fix = change.advice or f"Use `th-compat run`, which brings this back. Plain Python {today}."
    return Problem(change.rule, cause, fix, restored=not change.advice)


class _Source:
    """What the changes' visitors get in place of the runner's rewriter."""

    def __init__(self, project: Project, path: PurePosixPath) -> None:
        self._tree: Tree = project.tree
        self._path = path
        self.python = project.stack_of(path).python
        self.python2_line = project.python.parsed[path].python2_line
        self.futures = project.python.summaries[path].futures
        self.found: dict[tuple[Change, int], str] = {}

    def has_sibling(self, module: str) -> bool:
        folder, files = self._path.parent, self._tree.files
        is_there = folder / f"{module}.py" in files or folder / module / "__init__.py" in files
        return is_there and folder / "__init__.py" in files and module != self._path.stem

    def helper(self, function: Function) -> ast.expr:
        return ast.Name(function.__name__)

    def accept_python2(self) -> None:
        pass

    def note(self, change: Change, line: int) -> None:
        self.found[change, line] = ""


def _rewritten(project: Project, path: PurePosixPath) -> dict[tuple[Change, int], str]:
    stack, source = project.stack_of(path), _Source(project, path)
    visitors: dict[type, list[tuple[Change, Function]]] = {}
    for change in rules.changes():
        is_seen = change.span.holds(stack) and not change.notes_itself
        for rewrite in change.rewrites_of if is_seen else ():
            for kind in rewrite.target:
                visitors.setdefault(kind, []).append((change, rewrite.function))
    for node in syntax.nodes(project.python.parsed[path].tree):
        for change, visit in visitors.get(type(node), ()):
            # Any other rewriting is only a precaution, for what the values may turn out to be.
            is_telling = change.silent or isinstance(node, ast.stmt)
            if visit(node, source) is not None and is_telling:
                source.note(change, getattr(node, "lineno", 1))
    return source.found


def _changes(project: Project) -> Iterator[Finding]:
    matcher = Matcher(project.python.summaries.values())
    used = project.in_use()
    told = {(each.path, each.problem.kind) for each in project.findings}
    for path, summary in project.python.summaries.items():
        stack, found = project.stack_of(path), _rewritten(project, path)
        for use in summary.uses():
            for change in () if use.place & GUARDED else matcher.changes(use):
                if change.span.holds(stack) and not change.span.cpu:
                    found[change, use.line] = use.shown()
        for (change, line), detail in found.items():
            if not change.advice or (path in used and (path, change.rule) not in told):
                yield Finding(path, line, problem_of(change), detail, conditional=True)


def _gradients(value: ast.expr | None, unknown: int) -> int:
    if isinstance(value, ast.Tuple) and not any(isinstance(e, ast.Starred) for e in value.elts):
        return len(value.elts)
    return 1 if isinstance(value, ast.Name) and value.id.startswith("grad_") else unknown


def _gradient_counts(path: PurePosixPath, tree: ast.Module) -> Iterator[Finding]:
    """This was an error then too, so there is nothing to bring back."""
    for node in (each for each in syntax.statements(tree) if isinstance(each, ast.ClassDef)):
        methods = {each.name: each for each in node.body if isinstance(each, ast.FunctionDef)}
        is_function = any(dotted(base).rpartition(".")[2] == "Function" for base in node.bases)
        if is_function and {"forward", "backward"} <= methods.keys():
            parameters, last = methods["forward"].args, methods["backward"].body[-1]
            inputs = len(parameters.args) - len(parameters.defaults) - 1
            if isinstance(last, ast.Return) and _gradients(last.value, inputs) < inputs:
                detail = f"{node.name}.forward takes {inputs}"
                yield Finding(path, last.lineno, GRADIENT_COUNT, detail)


def _without_graph(path: PurePosixPath, tree: ast.Module) -> Iterator[Finding]:
    """This too was an error then. Only the lines of one block are followed."""
    for block in syntax.statements(tree):
        volatile: set[str] = set()
        for node in getattr(block, "body", ()):
            match node:
                case ast.Assign([ast.Name(name)], ast.Call(keywords=keywords)) if any(
                    e.arg == "volatile" and getattr(e.value, "value", 0) is True for e in keywords
                ):
                    volatile.add(name)
                case ast.Expr(ast.Call(ast.Attribute(origin, "backward" | "reinforce" as method))):
                    while isinstance(origin, ast.Call) and isinstance(origin.func, ast.Attribute):
                        origin = origin.func.value
                    if dotted(origin) in volatile:
                        yield Finding(path, node.lineno, NO_GRAPH, method, block is not tree)
                case _:
                    volatile.clear()  # it may give the name another value


def _needs_of_gpu(project: Project, program: Program) -> Iterator[Finding]:
    for extension in (each for each in project.extensions if "cpu" not in each.commands):
        if project.python.importing(extension.name, program.always):
            yield Finding(program.script, 1, NEEDS_GPU, f"{extension.name} has only CUDA code")
    for top in project.python.parsed[program.script].tree.body:
        is_main = getattr(top, "name", "") == "main" or "__name__" in ast.dump(
            getattr(top, "test", ast.Pass())
        )
        for node in getattr(top, "body", ()) if is_main else [top]:
            # One that also tests an option may be got round.
            is_plain = not isinstance(getattr(node, "test", None), ast.BoolOp)
            if is_plain and refuses_without_cuda(node):
                yield Finding(program.script, node.lineno, NEEDS_GPU, "it stops without one")


def examine(project: Project) -> Iterator[Finding]:
    """It comes last, as the visitors may change the trees."""
    for path, error in project.python.errors.items():
        if not isinstance(error, SyntaxError):
            yield Finding(path, 1, UNREADABLE, str(error) or "too large")
        elif path.suffix == ".py":
            yield Finding(path, error.lineno or 1, INVALID_PYTHON, error.msg.partition(". ")[0])
    for path, parsed in project.python.parsed.items():
        yield from _gradient_counts(path, parsed.tree)
        if until("0.3").holds(project.stack_of(path)):
            yield from _without_graph(path, parsed.tree)
    for each in () if project.gpu else project.programs:
        yield from _needs_of_gpu(project, each)
    yield from _changes(project)
