"""Rewrites a syntax tree so that whatever has changed its meaning goes through runtime.py.

`f(x)` becomes `call(f)(x)` and `x[i]` becomes `items(x)[i]`. Unless they have something to do,
those helpers return their argument, so the program's own frame still makes the call.
"""

from __future__ import annotations

import ast
from collections.abc import Container
from typing import Any, TypeVar

from th_compat._old.running.hooks import ATTRIBUTES, HELPERS, SETTABLE, VIEWED_PACKAGES, Dialect

_Node = TypeVar("_Node", bound=ast.AST)

_OPERATORS: dict[type, str] = {
    ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.FloorDiv: "floordiv",
    ast.Mod: "mod", ast.Pow: "pow", ast.MatMult: "matmul", ast.BitAnd: "and", ast.BitOr: "or",
    ast.BitXor: "xor", ast.LShift: "lshift", ast.RShift: "rshift", ast.Eq: "eq", ast.NotEq: "ne",
    ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge", ast.USub: "neg", ast.Invert: "invert",
}  # fmt: skip
_ORDERINGS = ("lt", "le", "gt", "ge")
_NEVER_TENSORS = (
    ast.Constant, ast.JoinedStr, ast.List, ast.Tuple, ast.Dict, ast.Set, ast.ListComp,
    ast.DictComp, ast.SetComp, ast.GeneratorExp, ast.Lambda,
)  # fmt: skip
_UNTOUCHED_FIELDS = ("annotation", "returns", "pattern")


def _helper(name: str, *arguments: ast.expr) -> ast.Call:
    function = ast.Attribute(ast.Name(HELPERS, ast.Load()), name, ast.Load())
    return ast.Call(function, list(arguments), [])


def _at(new: _Node, old: ast.AST) -> _Node:
    return ast.copy_location(new, old)


def _constant(value: Any) -> ast.Constant:
    return ast.Constant(value)


def _assign(name: str, value: ast.expr) -> ast.Assign:
    return ast.Assign([ast.Name(name, ast.Store())], value)


def _shape_of(target: ast.expr) -> tuple[Any, ...] | None:
    """How a target unpacks: None for a name, and a tuple of shapes for a tuple."""
    if not isinstance(target, ast.Tuple | ast.List):
        return None
    is_open = any(isinstance(each, ast.Starred) for each in target.elts)
    return () if is_open else tuple(map(_shape_of, target.elts))


def _is_text(node: ast.expr) -> bool:
    is_constant = isinstance(node, ast.Constant) and isinstance(node.value, str | bytes)
    return is_constant or isinstance(node, ast.JoinedStr)


def _names_from_numba(tree: ast.AST) -> set[str]:
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for each in node.names:
                if (getattr(node, "module", None) or each.name).partition(".")[0] == "numba":
                    names.add(each.asname or each.name.partition(".")[0])
    return names


def _first_name(node: ast.expr) -> str | None:
    while isinstance(node, ast.Call | ast.Attribute):
        node = node.func if isinstance(node, ast.Call) else node.value
    return getattr(node, "id", None)


class _Rewriter(ast.NodeTransformer):
    def __init__(self, dialect: Dialect, from_numba: Container[str] = ()) -> None:
        self.dialect, self.from_numba = dialect, from_numba

    def generic_visit(self, node: ast.AST) -> Any:
        kept = {name: vars(node).pop(name) for name in _UNTOUCHED_FIELDS if name in vars(node)}
        super().generic_visit(node)
        vars(node).update(kept)
        return node

    def through(self, helper: str, node: ast.expr, *more: ast.expr) -> ast.expr:
        """Pass an expression through a helper, unless it cannot be a tensor."""
        return node if isinstance(node, _NEVER_TENSORS) else _at(_helper(helper, node, *more), node)

    def operator(self, operator: ast.AST, in_place: bool = False) -> str:
        name = _OPERATORS[type(operator)]
        if name == "truediv" and self.dialect.classic_division:
            return "classic_idiv" if in_place else "classic_div"
        if name in _ORDERINGS and self.dialect.python2:
            return f"classic_{name}"
        return f"op_{'i' * in_place}{name}"

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        # A long sum leans left. Recursing into it would reach Python's limit.
        chain = [node]
        while isinstance(chain[-1].left, ast.BinOp):
            chain.append(chain[-1].left)
        result: ast.expr = self.visit(chain[-1].left)
        for link in reversed(chain):
            link.left, link.right = result, self.visit(link.right)
            operands = (link.left, link.right)
            is_plain = any(map(_is_text, operands)) or (
                all(isinstance(each, _NEVER_TENSORS) for each in operands)
                and not isinstance(link.op, ast.Div)
            )
            result = link if is_plain else _at(_helper(self.operator(link.op), *operands), link)
        return result

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.expr:
        self.generic_visit(node)
        if isinstance(node.op, ast.Not):
            node.operand = self.condition(node.operand)
        elif type(node.op) in _OPERATORS and not isinstance(node.operand, ast.Constant):
            return _at(_helper(self.operator(node.op), node.operand), node)
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        self.generic_visit(node)
        operands = (node.left, *node.comparators)
        if len(node.ops) > 1 or type(node.ops[0]) not in _OPERATORS or any(map(_is_text, operands)):
            return node
        return _at(_helper(self.operator(node.ops[0]), *operands), node)

    def visit_AugAssign(self, node: ast.AugAssign) -> list[ast.stmt]:
        """`a.b += c` becomes `t = a; t.b = iadd(t.b, c)`, so that `a` is evaluated once."""
        target, parts = node.target, {}
        if not isinstance(target, ast.Name):
            parts["__th_owner__"] = self.visit(target.value)
        if isinstance(target, ast.Subscript):
            keys = ast.Attribute(ast.Name(HELPERS, ast.Load()), "keys", ast.Load())
            parts["__th_key__"] = ast.Subscript(keys, self.visit(target.slice), ast.Load())

        def place(context: ast.expr_context) -> Any:
            owner, key = (ast.Name(name, ast.Load()) for name in ("__th_owner__", "__th_key__"))
            if isinstance(target, ast.Name):
                return _at(ast.Name(target.id, context), target)
            if isinstance(target, ast.Attribute):
                return self.visit(_at(ast.Attribute(owner, target.attr, context), target))
            return self.visit(_at(ast.Subscript(_at(owner, target), key, context), target))

        value = _helper(self.operator(node.op, True), place(ast.Load()), self.visit(node.value))
        statements: list[ast.stmt] = [_assign(name, part) for name, part in parts.items()]
        statements.append(ast.Assign([place(ast.Store())], value))
        statements += [ast.Delete([ast.Name(name, ast.Del())]) for name in parts]
        return [_at(each, node) for each in statements]

    def visit_Call(self, node: ast.Call) -> ast.expr:
        method = node.func.attr if isinstance(node.func, ast.Attribute) else ""
        self.generic_visit(node)
        node.func = _at(_helper("call", node.func), node.func)
        if self.dialect.python2 and method in ("keys", "values", "items") and not node.args:
            return _at(_helper("listed", node), node)
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        self.generic_visit(node)
        if isinstance(node.ctx, ast.Load) and node.attr in ATTRIBUTES:
            return _at(_helper("attribute", node.value, _constant(node.attr)), node)
        if isinstance(node.ctx, ast.Store) and node.attr in SETTABLE:
            node.value = self.through("settable", node.value)
        return node

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        self.generic_visit(node)
        if not _is_text(node.slice):
            node.value = self.through("items", node.value)
        return node

    def iterated(self, node: ast.expr, target: ast.expr | None = None) -> ast.expr:
        if target and (shape := _shape_of(target)) is not None:
            return _at(_helper("unpack_each", node, _constant(shape)), node)
        return self.through("each", node)

    def visit_For(self, node: ast.For | ast.comprehension) -> ast.AST:
        self.generic_visit(node)
        node.iter = self.iterated(node.iter, node.target)
        if isinstance(node, ast.comprehension):
            node.ifs = [self.condition(each) for each in node.ifs]
        return node

    visit_comprehension = visit_For

    def visit_Starred(self, node: ast.Starred | ast.YieldFrom) -> ast.expr:
        self.generic_visit(node)
        if not isinstance(getattr(node, "ctx", None), ast.Store):
            node.value = self.iterated(node.value)
        return node

    visit_YieldFrom = visit_Starred

    def visit_Assign(self, node: ast.Assign) -> ast.stmt:
        self.generic_visit(node)
        shape = _shape_of(node.targets[0])
        if len(node.targets) == 1 and shape is not None:
            is_nested = any(each is not None for each in shape)
            if is_nested or not isinstance(node.value, _NEVER_TENSORS):
                node.value = _at(_helper("unpack", node.value, _constant(shape)), node.value)
        return node

    def condition(self, test: ast.expr) -> ast.expr:
        if isinstance(test, ast.BoolOp):
            test.values[-1] = self.condition(test.values[-1])
        elif self.dialect.has_variables and not isinstance(test, ast.Compare | ast.UnaryOp):
            return self.through("truth", test)
        return test

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.expr:
        self.generic_visit(node)
        node.values[:-1] = map(self.condition, node.values[:-1])
        return node

    def visit_If(self, node: ast.If | ast.While | ast.IfExp | ast.Assert) -> ast.AST:
        self.generic_visit(node)
        node.test = self.condition(node.test)
        return node

    visit_While = visit_IfExp = visit_Assert = visit_If

    def is_left_to_numba(self, node: ast.FunctionDef) -> bool:
        """Numba cannot compile the helpers. Its error is still better than another quotient."""
        if not any(_first_name(each) in self.from_numba for each in node.decorator_list):
            return False
        divides = any(isinstance(each, ast.Div) for each in ast.walk(node))
        return not (divides and self.dialect.classic_division)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.stmt:
        if self.is_left_to_numba(node):
            return node
        self.generic_visit(node)
        parameters = [*node.args.args, *filter(None, [node.args.vararg])]
        if self.dialect.has_variables and node.name == "forward" and len(parameters) > 1:
            names = (ast.Name(each.arg, ast.Load()) for each in parameters)
            start = int(ast.get_docstring(node) is not None)
            node.body.insert(start, _at(ast.Expr(_helper("enter_forward", *names)), node.body[0]))
        return node

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.stmt:
        self.generic_visit(node)
        if self.dialect.python2:
            for statement in node.body:
                targets = statement.targets if isinstance(statement, ast.Assign) else []
                if any(getattr(each, "id", "") == "__metaclass__" for each in targets):
                    node.keywords.append(ast.keyword("metaclass", statement.value))  # type: ignore[attr-defined]
            node.decorator_list.append(_at(_helper("classic_class").func, node))
        return node

    def is_redirected(self, module: str) -> bool:
        first = module.partition(".")[0]
        return first in VIEWED_PACKAGES or first in self.dialect.siblings

    def importer(self, helper: str, module: str, *more: Any) -> ast.Call:
        # 2 looks beside the file first, as Python 2 did. 1 looks there last.
        is_sibling = module.partition(".")[0] in self.dialect.siblings
        beside = (1 + self.dialect.python2) * is_sibling
        return _helper(helper, *map(_constant, (module, beside, *more)))

    def visit_Import(self, node: ast.Import) -> list[ast.stmt]:
        statements: list[ast.stmt] = []
        for each in node.names:
            if self.is_redirected(each.name):
                value = self.importer("import_statement", each.name, not each.asname)
                statements.append(_assign(each.asname or each.name.partition(".")[0], value))
            else:
                statements.append(ast.Import([each]))
        return [_at(each, node) for each in statements]

    def visit_ImportFrom(self, node: ast.ImportFrom) -> list[ast.stmt]:
        if node.level or not node.module or not self.is_redirected(node.module):
            return [node]
        if node.names[0].name == "*":
            return [_at(ast.Expr(self.importer("import_all", node.module)), node)]
        values = [self.importer("import_name", node.module, each.name) for each in node.names]
        return [
            _at(_assign(each.asname or each.name, value), node)
            for each, value in zip(node.names, values, strict=True)
        ]


def _first_statement(tree: ast.Module) -> int:
    """The index after the docstring and the imports from __future__."""
    futures = [
        index + 1
        for index, each in enumerate(tree.body)
        if isinstance(each, ast.ImportFrom) and each.module == "__future__"
    ]
    return max(futures, default=int(ast.get_docstring(tree) is not None))


def rewrite(tree: ast.Module, dialect: Dialect, old_builtins: Container[str]) -> ast.Module:
    """Rewrite `tree` in place. It gets those of `old_builtins` that it mentions as globals."""
    names = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    _Rewriter(dialect, _names_from_numba(tree)).visit(tree)
    tree.body[_first_statement(tree) : 0] = [
        _assign(name, _helper("old_builtin", _constant(name)))
        for name in sorted(names)
        if name in old_builtins
    ]
    _locate(tree)
    return tree


def rewrite_expression(tree: ast.Expression, dialect: Dialect) -> ast.Expression:
    _Rewriter(dialect).visit(tree)
    _locate(tree)
    return tree


def _locate(tree: ast.mod) -> None:
    """Give each new node the position of its parent, without recursing."""
    pending: list[tuple[ast.AST, ast.AST]] = [(tree, ast.Pass(lineno=1, col_offset=0))]
    while pending:
        node, located = pending.pop()
        if "lineno" in node._attributes:
            located = node if hasattr(node, "lineno") else _at(node, located)
        pending += [(child, located) for child in ast.iter_child_nodes(node)]
