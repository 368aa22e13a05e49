"""Where Python 2 kept the variables of a list comprehension and of `exec`."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping

from th_compat._old.releases import PYTHON_2
from th_compat._old.rule import Rule, Source

rule = Rule(__name__)
comprehensions = rule.change(
    PYTHON_2, "A list comprehension shared the variables of the code around it.", silent=True
).by_result()
executed = rule.change(
    PYTHON_2, "`exec` could set a function's variables.", silent=True
).by_result()

_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_SCOPES = (ast.FunctionDef, ast.Lambda, ast.ClassDef)
_EXECUTED = "__th_executed__"

Binders = Mapping[str, ast.AST]  # the loop, comprehension or function that gives a name its value


def _names(node: ast.AST, context: type = ast.Store) -> list[ast.Name]:
    return [e for e in ast.walk(node) if isinstance(e, ast.Name) and isinstance(e.ctx, context)]


def _bound_by(node: ast.AST) -> list[str]:
    if isinstance(node, _COMPREHENSIONS):
        return [name.id for each in node.generators for name in _names(each.target)]
    if isinstance(node, ast.FunctionDef | ast.Lambda):
        arguments = [each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg)]
        return [*arguments, *(each.id for each in _names(node))]
    return [each.id for each in _names(node.target)] if isinstance(node, ast.For) else []


def _walk(scope: ast.AST) -> Iterator[tuple[ast.AST, Binders, bool]]:
    """Each node, what binds names around it, and whether it runs in the scope itself."""
    pending: list[tuple[ast.AST, Binders, bool]] = [
        (each, {}, True) for each in ast.iter_child_nodes(scope)
    ]
    while pending:
        node, binders, is_direct = pending.pop()
        yield node, binders, is_direct
        if names := _bound_by(node):
            binders = {**binders, **dict.fromkeys(names, node)}
        is_direct = is_direct and not isinstance(node, (*_SCOPES, *_COMPREHENSIONS))
        pending += [(each, binders, is_direct) for each in ast.iter_child_nodes(node)]


@comprehensions.rewrites(ast.Module, ast.FunctionDef)
def leak(scope: ast.AST, source: Source) -> None:
    """Only a variable that something else may read is kept, so that most loops stay as quick."""
    nodes = list(_walk(scope))
    reads = {
        (node.id, binders.get(node.id))
        for node, binders, _ in nodes
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)
    }
    for node, binders, is_direct in nodes:
        if is_direct and isinstance(node, ast.ListComp):
            read = {e for e in _bound_by(node) if {(e, None), (e, binders.get(e))} & reads}
            for loop in node.generators:
                _assign_outside(loop, read)


def _assign_outside(loop: ast.comprehension, read: set[str]) -> None:
    """`for i in x` becomes `for hidden in x if [i := hidden]`."""
    assignments: list[ast.expr] = []
    for name in _names(loop.target):
        if name.id in read:
            outer, name.id = ast.Name(name.id, ast.Store()), f"__th_{name.id}__"
            assignments.append(ast.NamedExpr(outer, ast.Name(name.id, ast.Load())))
    if assignments:
        loop.ifs.insert(0, ast.List(assignments, ast.Load()))


def _arguments(names: list[str]) -> ast.arguments:
    return ast.arguments([], [*map(ast.arg, names)], None, [], [], None, [])


@comprehensions.rewrites(ast.ClassDef)
def see_the_class(node: ast.ClassDef, source: Source) -> None:
    """A comprehension gets the class's variables as the arguments of a lambda around it."""
    known: set[str] = set()
    for statement in node.body:
        if isinstance(statement, ast.Assign):
            value = statement.value
            used = sorted(known.intersection(each.id for each in _names(value, ast.Load)))
            if used and any(isinstance(each, ast.ListComp) for each in ast.walk(value)):
                given: list[ast.expr] = [ast.Name(each, ast.Load()) for each in used]
                statement.value = ast.Call(ast.Lambda(_arguments(used), value), given, [])
            known.update(name.id for each in statement.targets for name in _names(each))
        elif isinstance(statement, ast.FunctionDef):
            known.add(statement.name)


def carried(earlier: dict[str, object], variables: dict[str, object]) -> dict[str, object]:
    """The function's variables, and those that only `exec` has set."""
    variables.update({name: each for name, each in earlier.items() if name not in variables})
    return variables


class _Executing(ast.NodeTransformer):
    def __init__(self, variables: set[str], source: Source) -> None:
        self._variables, self._source = variables, source

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if node.id in self._variables or not isinstance(node.ctx, ast.Load) or node.id == "super":
            return node
        text = f"{_EXECUTED}[{node.id!r}] if {node.id!r} in {_EXECUTED} else {node.id}"
        return _placed(ast.parse(text, mode="eval").body, node)  # type: ignore[return-value]

    def visit_Call(self, node: ast.Call) -> ast.expr:
        is_bare = getattr(node.func, "id", "") in ("exec", "eval") and len(node.args) == 1
        self.generic_visit(node)
        if is_bare:
            own, outer = (ast.Call(self._source.helper(each), [], []) for each in (locals, globals))
            both = ast.Call(
                self._source.helper(carried), [ast.Name(_EXECUTED, ast.Load()), own], []
            )
            node.args += [outer, both]
        return node

    def visit_Expr(self, node: ast.Expr) -> object:
        is_exec = _is_bare_exec(node)
        self.generic_visit(node)
        if not is_exec:
            return node
        assert isinstance(node.value, ast.Call)
        node.value.args[2] = ast.NamedExpr(ast.Name(_EXECUTED, ast.Store()), node.value.args[2])
        texts = (
            f"if {e!r} in {_EXECUTED}: {e} = {_EXECUTED}[{e!r}]" for e in sorted(self._variables)
        )
        return [node, *(_placed(ast.parse(each).body[0], node) for each in texts)]

    def visit_FunctionDef(self, node: ast.AST) -> ast.AST:
        return node

    visit_Lambda = visit_ClassDef = visit_FunctionDef


def _placed(new: ast.AST, old: ast.AST) -> ast.AST:
    for each in ast.walk(new):
        for field in each._attributes:
            delattr(each, field)
    return ast.copy_location(new, old)


def _is_bare_exec(node: ast.AST) -> bool:
    match node:
        case ast.Expr(ast.Call(ast.Name("exec"), [_])):
            return True
    return False


@executed.rewrites(ast.FunctionDef)
def share_variables(function: ast.FunctionDef, source: Source) -> None:
    if not any(_is_bare_exec(each) for each in ast.walk(function)):
        return
    direct = [node for node, _, is_direct in _walk(function) if is_direct]
    variables = {e.id for e in direct if isinstance(e, ast.Name) and isinstance(e.ctx, ast.Store)}
    variables |= {each.arg for each in direct if isinstance(each, ast.arg)}
    body = ast.Module(function.body, [])
    _Executing(variables, source).generic_visit(body)
    start = ast.Assign([ast.Name(_EXECUTED, ast.Store())], ast.Dict([], []))
    body.body.insert(ast.get_docstring(function) is not None, start)
    function.body = body.body
