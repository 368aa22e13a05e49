"""What Python 2 and Python 3.6 both allowed, and later versions refuse."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Mapping, MutableSequence, Set
from typing import Any

from th_compat._old.conditions import Kind, any_argument, argument, holds, passes
from th_compat._old.releases import any_release, until
from th_compat._old.rule import Function, Rule, Source, each
from th_compat._old.scope import as_program

rule = Rule(__name__)
generators = rule.change(
    until("1.13", "Python 3.7"), "`StopIteration` ended a generator."
).by_result()
newlines = rule.change(any_release("Python 3.11"), "`open` took the mode `U`.").by_result()
draws = rule.change(
    any_release("Python 3.11 and 3.12"),
    "`random.sample` took a set, `randint` whole floats, and `shuffle` a function.",
)
splits = rule.change(
    until("0.4.0", "Python 3.7"), "`re.split` did not split at an empty match.", silent=True
).by_result()


def _own_nodes(function: ast.AST) -> Iterator[ast.AST]:
    pending = list(ast.iter_child_nodes(function))
    while pending:
        yield (node := pending.pop())
        if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda | ast.ClassDef):
            pending += ast.iter_child_nodes(node)


def _may_stop(node: ast.AST) -> bool:
    names = (getattr(node, field, None) for field in ("id", "attr", "value"))
    return any(isinstance(e, str) and ("next" in e or e == "StopIteration") for e in names)


@generators.rewrites(ast.FunctionDef)
def end_quietly(function: ast.FunctionDef, source: Source) -> None:
    nodes = list(_own_nodes(function))
    if not any(isinstance(each, ast.Yield | ast.YieldFrom) for each in nodes):
        return
    # A context manager that returned would swallow what its block has raised.
    is_manager = any("contextmanager" in ast.dump(each) for each in function.decorator_list)
    if not is_manager and (source.python == 2 or any(map(_may_stop, nodes))):
        start = int(ast.get_docstring(function) is not None)
        handler = ast.ExceptHandler(source.helper(StopIteration), None, [ast.Return(None)])
        function.body[start:] = [ast.Try(function.body[start:], [handler], [], [])]


def ending(items: Iterator[object]) -> Iterator[object]:
    try:
        while True:
            yield as_program(next, items)
    except StopIteration:
        return
    except RuntimeError as error:
        if not isinstance(error.__cause__, StopIteration):
            raise


@generators.rewrites(ast.GeneratorExp)
def end_expression(node: ast.GeneratorExp, source: Source) -> ast.expr | None:
    called = (e.func for e in ast.walk(node.elt) if isinstance(e, ast.Call))
    if any(_may_stop(part) for each in called for part in ast.walk(each)):
        return ast.Call(source.helper(ending), [node], [])
    return None


@newlines.rewrites(ast.Call)
def drop_the_u(node: ast.Call, source: Source) -> None:
    is_builtin = source.name_of(node.func) == "open"
    if (is_builtin and source.python == 3) or getattr(node.func, "attr", "") == "open":
        for mode in (*node.args[1:2], *(e.value for e in node.keywords if e.arg == "mode")):
            if isinstance(mode, ast.Constant) and re.fullmatch("[rbt]*U[rbt]*", str(mode.value)):
                source.note(newlines, node.lineno)
                mode.value = "rb" if "b" in str(mode.value) else "r"


@draws.wraps(
    "random.sample",
    when=argument(0, Kind.OTHER | Kind.ARRAY)
    & holds(lambda p, *_, **__: isinstance(p, Set | Mapping) or hasattr(p, "ndim")),
)
def sample(today: Function, population: Any, *rest: object, **keywords: object) -> object:
    return today(tuple(population), *rest, **keywords)


@draws.wraps(each("random", "randint randrange"), when=any_argument(Kind.FRACTION))
def whole(today: Function, *bounds: Any, **keywords: object) -> object:
    if any(each != int(each) for each in bounds):
        raise ValueError(f"non-integer argument among {bounds}")
    return today(*map(int, bounds), **keywords)


@draws.wraps("random.shuffle", when=passes("random", position=1))
def shuffle(today: Function, x: MutableSequence[object], random: Any) -> None:
    if random is None:
        today(x)
        return
    for last in range(len(x) - 1, 0, -1):
        other = int(random() * (last + 1))
        x[last], x[other] = x[other], x[last]


@splits.wraps("re.split")
def split(today: Any, pattern: Any, string: Any, maxsplit: int = 0, flags: int = 0) -> object:
    if isinstance(pattern, str) and frozenset("*?|{^$b").isdisjoint(pattern):
        return today(pattern, string, maxsplit=maxsplit, flags=flags)
    parts, start, count = [], 0, 0
    for match in re.finditer(pattern, string, flags):
        if match[0] and (count := count + 1) <= (maxsplit or count):
            parts += [match.string[start : match.start()], *match.groups()]
            start = match.end()
    return [*parts, string[start:]]
