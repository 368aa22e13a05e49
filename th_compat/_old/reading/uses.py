"""Lists the names that a file uses, with the kinds of their arguments where they show."""

from __future__ import annotations

import ast
import builtins
import re
from collections.abc import Iterable

from th_compat._old.conditions import Kind
from th_compat._old.reading import values
from th_compat._old.reading.summary import (
    GUARDED,
    IN_BRANCH,
    IN_FUNCTION,
    IN_MAIN,
    MEMBERS,
    Arguments,
    Use,
)
from th_compat._old.reading.syntax import statements
from th_compat._old.reading.values import TENSOR, UNKNOWN, Value

# What these names mean in a file that does not say, having them from `import *`.
_CUSTOMARY = {
    "torch": "torch", "np": "numpy", "nn": "torch.nn", "F": "torch.nn.functional",
    "optim": "torch.optim", "Variable": "torch.autograd.Variable",
}  # fmt: skip
_OPERATORS: dict[type, str] = {
    ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.FloorDiv: "floordiv",
    ast.Mod: "mod", ast.Pow: "pow", ast.MatMult: "matmul", ast.BitAnd: "and", ast.BitOr: "or",
    ast.BitXor: "xor", ast.LShift: "lshift", ast.RShift: "rshift", ast.Invert: "invert",
    ast.USub: "neg", ast.Eq: "eq", ast.NotEq: "ne", ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt",
    ast.GtE: "ge",
}  # fmt: skip
_MEMBERS_OF = {Kind.ARRAY: "numpy.ndarray", Kind.TEXT: "builtins.str"}
_TESTS_VERSION = re.compile(r"(?i)version|py_?[23]|python_?[23]|torch_?(ge_)?\d|^hasattr$")
_VERSION_ERRORS = {"ImportError", "ModuleNotFoundError", "NameError", "AttributeError", "TypeError"}
_SHORT_TRY = 6  # lines


def _words(node: ast.AST) -> list[str]:
    return [getattr(each, "id", "") or getattr(each, "attr", "") for each in ast.walk(node)]


def _place_under(test: ast.expr) -> int:
    words = _words(test)
    if words[1:2] == ["__name__"]:
        return IN_MAIN
    return IN_BRANCH | GUARDED * any(map(_TESTS_VERSION.search, words))


def _allows_for_versions(node: ast.Try) -> bool:
    caught = {word for each in node.handlers for word in (_words(each.type) if each.type else [""])}
    if caught & _VERSION_ERRORS or not caught & {"", "Exception"}:
        return bool(caught & _VERSION_ERRORS)
    # What catches everything around a long block, or shows the error, is no fallback.
    is_quiet = not any(each.name for each in node.handlers)
    imports = any(isinstance(each, ast.Import | ast.ImportFrom) for each in node.body)
    return imports or (is_quiet and node.body[-1].lineno - node.lineno <= _SHORT_TRY)


class Reader:
    """Goes through a file in the order of its lines. `*.data[0]` and `*.kept_dim` name idioms."""

    def __init__(self, tree: ast.Module) -> None:
        self.uses: list[Use] = []
        self.imports: list[tuple[int, int, str, int]] = []
        self.bound: set[str] = set()  # anywhere in the file
        self.loaded: set[str] = set()
        self._place = 0
        self._shared = {name: Value(name=full) for name, full in _CUSTOMARY.items()}
        self._top: dict[str, Value] = {}
        self._variables = self._top
        self._optional: tuple[str, ...] = ()  # what was imported under a guard
        self._replaced: dict[str, Value | None] = {}  # what the present block has overwritten
        for node in statements(tree):
            if isinstance(node, ast.Import | ast.ImportFrom):
                self._shared |= self._imported(node)
        self._block(tree.body, 0)

    @staticmethod
    def _imported(node: ast.Import | ast.ImportFrom) -> dict[str, Value]:
        if isinstance(node, ast.ImportFrom):
            start = "." * node.level + (f"{node.module}." if node.module else "")
            return {each.asname or each.name: Value(name=start + each.name) for each in node.names}
        names = ((e.asname, e.name if e.asname else e.name.partition(".")[0]) for e in node.names)
        return {alias or name: Value(name=name) for alias, name in names}

    def _note(self, node: ast.AST, name: str, arguments: Arguments | None = None) -> None:
        line = getattr(node, "lineno", 1)
        place = self._place | GUARDED * name.startswith(self._optional)
        self.uses.append(Use(line, name, place, arguments))

    def _block(self, body: Iterable[ast.AST], place: int) -> None:
        outer, self._replaced = (self._place, self._replaced), {}
        self._place |= place
        for node in body:
            self._statement(node)
        replaced, (self._place, self._replaced) = self._replaced, outer
        for name, old in replaced.items():
            self._replaced.setdefault(name, old)
            if old and place & IN_BRANCH and name in self._variables:
                self._variables[name] = old.either(self._variables[name])

    def _statement(self, node: ast.AST) -> None:
        match node:
            case ast.Assign(targets, value):
                result = self._value(value)
                for target in targets:
                    self._assign(target, result)
            case ast.AugAssign(target, sign, value):
                self._assign(target, self._operation(node, sign, target, value, "i"))
            case ast.Import() | ast.ImportFrom():
                self._import(node)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                self._define(node)
            case ast.If(test, body, orelse) | ast.While(test, body, orelse):
                self._value(test)
                self._block(body, place := _place_under(test))
                self._block(orelse, place & ~IN_MAIN | IN_BRANCH)
                if isinstance(body[-1], ast.Return):  # so the rest of the block is the other case
                    self._place |= place & GUARDED
            case ast.For(target, source, body, orelse):
                self._loop(target, source)
                self._block(body + orelse, IN_BRANCH)
            case ast.Try(body, handlers, orelse, finalbody):
                self._block(body, place := GUARDED * _allows_for_versions(node))
                self._block([*handlers, *orelse], IN_BRANCH | place)
                self._block(finalbody, 0)
            case ast.withitem(source, target) if target:
                self._assign(target, self._value(source))
            case ast.expr():
                self._value(node)
            case _:
                self.bound.add(getattr(node, "name", ""))
                for child in ast.iter_child_nodes(node):
                    self._statement(child)

    def _import(self, node: ast.Import | ast.ImportFrom) -> None:
        module, level = getattr(node, "module", None) or "", getattr(node, "level", 0)
        for name in (f"{module}.{each.name}".lstrip(".") for each in node.names):
            self.imports.append((node.lineno, level, name, self._place))
            self._note(node, "." * level + name.removesuffix(".*"))
        for name, value in self._imported(node).items():
            self._assign(ast.Name(name), value)

    def _define(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> None:
        self._assign(ast.Name(node.name), Value(Kind.OTHER, f".{node.name}"))
        for each in node.decorator_list:
            self._value(each)
        if isinstance(node, ast.ClassDef):
            for base in node.bases:
                self._note(node, self._value(base, False).name, ((), {}, (), False))
            self._shared = {k: v for k, v in self._shared.items() if not k.startswith("self.")}
            self._scope(node.body, None, 0)
        else:
            self._scope(node.body, node.args, IN_FUNCTION)

    def _scope(self, body: Iterable[ast.AST], parameters: ast.arguments | None, place: int) -> None:
        names = []
        for child in ast.iter_child_nodes(parameters) if parameters else ():
            if isinstance(child, ast.arg):
                names.append(child.arg)
            else:
                self._statement(child)
        self.bound.update(names)
        outer = self._variables, self._replaced
        self._variables, self._replaced = dict.fromkeys(names, UNKNOWN), {}
        self._block(body, place)
        self._variables, self._replaced = outer

    def _loop(self, target: ast.expr, source: ast.expr) -> None:
        value = self._value(source)
        is_range = isinstance(source, ast.Call) and _words(source.func)[0] in ("range", "xrange")
        item = Value(value.kind) if value.kind in Kind.TENSOR else UNKNOWN
        self._assign(target, values.INT if is_range else item)

    def _assign(self, target: ast.expr, value: Value) -> None:
        match target:
            case ast.Name(name):
                self.bound.add(name)
                self._replaced.setdefault(name, self._variables.get(name))
                self._variables[name] = value
                if self._variables is self._top and (value.name or name in self._shared):
                    self._shared[name] = Value(name=value.name)
                is_common = value.name in ("", *self._optional, *_CUSTOMARY.values())
                self._optional += (value.name,) * bool(self._place & GUARDED and not is_common)
            case ast.Attribute(ast.Name("self"), name):
                self._shared[f"self.{name}"] = value if value.name.endswith("()") else UNKNOWN
            case ast.Attribute():
                # What a program gives a library is its own, though the name may come to exist.
                self._note(target, f"{self._member(target)[1].name}=")
            case ast.Tuple(items) | ast.List(items):
                known = value.items if len(value.items) == len(items) else [UNKNOWN] * len(items)
                for item, each in zip(items, known, strict=True):
                    self._assign(item, each)
            case ast.Subscript():
                self._index(target, "setitem", value)
            case ast.Starred(inner):
                self._assign(inner, UNKNOWN)

    def _value(self, node: ast.AST, notes: bool = True) -> Value:
        match node:
            case ast.Name(name):
                self.loaded.add(name)
                value = self._variables.get(name) or self._shared.get(name)
                if value is None:
                    value = UNKNOWN if name in self.bound else Value(name=f"builtins.{name}")
            case ast.Constant(constant):
                return Value(values.CONSTANTS.get(type(constant), Kind.OTHER))
            case ast.Attribute():
                value = self._member(node)[1]
            case ast.Call():
                return self._call(node)
            case _:
                return self._compound(node)
        if notes and value.name and not value.name.endswith("()"):
            self._note(node, value.name)
        return value._replace(name="") if value.name.startswith(MEMBERS) else value

    def _member(self, node: ast.Attribute, is_tensor: bool = False) -> tuple[Value, Value]:
        """Return the object and its member."""
        if isinstance(node.value, ast.Name) and (
            own := self._shared.get(f"{node.value.id}.{node.attr}")
        ):
            return UNKNOWN, own
        start = len(self.uses)
        owner = self._value(node.value)
        if owner.name.endswith("()"):
            made_by = "torch.nn.Module" if owner.name.startswith("torch") else owner.name[:-2]
            return Value(owner.kind), Value(name=f"{made_by}.{node.attr}")
        is_unbound = owner.name.startswith("builtins.") and not hasattr(builtins, owner.name[9:])
        if owner.name and not owner.name.startswith(".") and not is_unbound:
            del self.uses[start:]  # the whole name will be noted
            return owner, Value(name=f"{owner.name}.{node.attr}")
        owner = Value(owner.kind)
        if owner.kind is Kind.UNKNOWN and is_tensor:
            owner = TENSOR
        if owner.kind in Kind.TENSOR:
            kind = owner.kind if node.attr == "data" else Kind.UNKNOWN
            return owner, Value(kind, f"torch.Tensor.{node.attr}")
        return owner, Value(name=f"{_MEMBERS_OF.get(owner.kind, '*')}.{node.attr}")

    def _call(self, node: ast.Call) -> Value:
        if isinstance(node.func, ast.Attribute):
            owner, function = self._member(node.func, _has_tensor(node, node.func))
            if _needs_kept_dimension(node):
                self._note(node, "*.kept_dim")
            given = [] if owner.name or function.name.endswith("()") else [owner]
        else:
            given, function = [], self._value(node.func, False)
        given += [self._value(each) for each in node.args]
        named = {each.arg or "": self._value(each.value) for each in node.keywords}
        stars = [index for index, each in enumerate(node.args) if isinstance(each, ast.Starred)]
        is_complete = named.pop("", None) is None and not stars
        if stars:
            del given[stars[0] - len(node.args) :]
        if function.name:
            name = function.name.replace("()", ".forward")
            layer = [UNKNOWN] * (name != function.name)
            self._note(node, name, _arguments(layer + given, named, is_complete))
        return values.result_of(function.name, given, named)

    def _operation(
        self, node: ast.AST, sign: ast.AST, left: ast.AST, right: ast.AST, form: str = ""
    ) -> Value:
        operands = [self._value(left), self._value(right)]
        first, second = (each.kind for each in operands)
        is_tensor = first in Kind.TENSOR or second in Kind.TENSOR
        if is_tensor and type(sign) in _OPERATORS:
            if first not in Kind.TENSOR:
                form, operands = "r" * isinstance(sign, ast.operator), operands[::-1]
            self._note(
                node, f"torch.Tensor.__{form}{_OPERATORS[type(sign)]}__", _arguments(operands)
            )
        if isinstance(sign, ast.operator):
            return values.arithmetic(sign, first, second)
        return values.MASK if is_tensor and type(sign) in _OPERATORS else UNKNOWN

    def _index(self, node: ast.Subscript, method: str, *stored: Value) -> Value:
        owner, index = self._value(node.value), self._value(node.slice)
        number = getattr(node.slice, "value", None)
        if number == 0 and not stored and _is_data_of_loss(node.value):
            self._note(node, "*.data[0]")
        if owner.kind in Kind.TENSOR:
            self._note(node, f"torch.Tensor.__{method}__", _arguments([owner, index, *stored]))
            return Value(owner.kind)
        if owner.kind is Kind.TUPLE and isinstance(number, int) and number < len(owner.items):
            return owner.items[number]
        return UNKNOWN

    def _compound(self, node: ast.AST) -> Value:
        match node:
            case ast.BinOp(left, sign, right) | ast.Compare(left, [sign], [right]):
                return self._operation(node, sign, left, right)
            case ast.Subscript():
                return self._index(node, "getitem")
            case ast.Tuple(items) | ast.List(items):
                kind = Kind.TUPLE if isinstance(node, ast.Tuple) else Kind.LIST
                return Value(kind, items=(*map(self._value, items),))
            case ast.UnaryOp(ast.USub() | ast.Invert() as sign, operand):
                if (value := self._value(operand)).kind in Kind.TENSOR:
                    self._note(
                        node, f"torch.Tensor.__{_OPERATORS[type(sign)]}__", _arguments([value])
                    )
                return Value(value.kind)
            case ast.Lambda(parameters, body):
                self._scope([body], parameters, IN_FUNCTION)
            case ast.IfExp(test) | ast.BoolOp(values=[test, *_]):
                self._block(ast.iter_child_nodes(node), _place_under(test) & ~IN_MAIN | IN_BRANCH)
            case ast.NamedExpr(target, source):
                self._assign(target, self._value(source))
            case _:
                for each in getattr(node, "generators", ()):
                    self._loop(each.target, each.iter)
                    self._block(each.ifs, 0)
                for child in ast.iter_child_nodes(node):
                    if isinstance(child, ast.expr):
                        self._value(child)
        return _LITERALS.get(type(node), UNKNOWN)


_LITERALS: dict[type, Value] = {
    ast.Dict: values.DICT, ast.DictComp: values.DICT, ast.ListComp: Value(Kind.LIST),
    ast.Slice: Value(Kind.OTHER), ast.JoinedStr: Value(Kind.TEXT),
}  # fmt: skip


def _arguments(
    given: list[Value], named: dict[str, Value] | None = None, is_complete: bool = True
) -> Arguments:
    in_tuples = (item for each in given if each.kind is Kind.TUPLE for item in each.items)
    return (
        tuple(each.kind.value for each in given),
        {name: each.kind.value for name, each in (named or {}).items()},
        tuple(each.kind.value for each in in_tuples),
        is_complete,
    )


def _is_loss(node: ast.expr) -> bool:
    """Whether this is named as a loss is, or is a reduction."""
    if isinstance(node, ast.Call):
        return getattr(node.func, "attr", "") in ("sum", "mean", "prod", "norm", "cpu") or _is_loss(
            node.func
        )
    name = getattr(node, "id", "") or getattr(node, "attr", "")
    return re.search(r"(?i)loss|^err|cost|criterion", name) is not None


def _is_data_of_loss(node: ast.expr) -> bool:
    return isinstance(node, ast.Attribute) and node.attr == "data" and _is_loss(node.value)


def _needs_kept_dimension(call: ast.Call) -> bool:
    """As `x.sum(1).expand_as(x)` and `x.sum(1).squeeze(1)` do."""
    match call:
        case ast.Call(
            ast.Attribute(ast.Call(ast.Attribute(_, reduction), [*_, dim], []), then), [given]
        ) if reduction in ("sum", "mean", "std", "var"):
            number = getattr(getattr(dim, "operand", dim), "value", 0)
            undoes = then == "expand_as" or (then == "squeeze" and ast.dump(given) == ast.dump(dim))
            return type(number) is int and number != 0 and undoes
    return False


def _has_tensor(call: ast.Call, method: ast.Attribute) -> bool:
    """Whether the method shows that its object is a tensor. `length.to("cm")` does not."""
    if method.attr == "to":
        return any("device" in word.lower() for each in call.args[:1] for word in _words(each))
    if method.attr == "item":
        return _is_loss(method.value)
    return method.attr in values.ONLY_IN_TORCH
