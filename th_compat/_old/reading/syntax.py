"""Parses a file of Python 2, of Python 3.6 or of today, and keeps its line numbers."""

from __future__ import annotations

import ast
import io
import tokenize
import warnings
from collections.abc import Iterator
from typing import NamedTuple

from th_compat._old.reading.tokens import HANDLER, NAME_SUFFIX, TUPLE, Tokens

_PYTHON_3 = (
    ast.JoinedStr, ast.Nonlocal, ast.AnnAssign, ast.YieldFrom, ast.AsyncFunctionDef, ast.NamedExpr,
    ast.Match,
)  # fmt: skip
_UNDECODED_AS_LATIN_1 = {0xDC00 + byte: byte for byte in range(128, 256)}


class Parsed(NamedTuple):
    tree: ast.Module
    python2_line: int = 0  # a line that only Python 2 accepts


def parse(data: bytes | str, file: str) -> Parsed:
    """Raises today's SyntaxError if no Python of that time would have accepted the file."""
    try:
        return Parsed(_parse(data, file))
    except SyntaxError as error:
        errors = [error]
    text = decode(data)
    tokens = Tokens(text)
    for line in _readings(tokens, file, errors):
        try:
            return Parsed(_finish(_parse(tokens.text(), file), tokens.tuples), line)
        except SyntaxError as error:
            errors.append(error)
    # The reading that gets furthest is the one that points at the real mistake.
    failure = max(errors, key=lambda each: each.lineno or 0)
    shown = "".join(text.split("\n")[(failure.lineno or 0) - 1 :][:1])
    if failure is not errors[0] and shown != (failure.text or "").rstrip("\n"):
        failure.text, failure.offset = shown, None
    raise failure from None


def _readings(tokens: Tokens, file: str, errors: list[SyntaxError]) -> Iterator[int]:
    """Mend the tokens a step further each time, and yield the line that shows Python 2."""
    tokens.mend_python36()
    try:
        _parse(tokens.text(with_tabs=True), file)
    except SyntaxError as error:
        line = error.lineno or 1
        errors.append(error)
    else:
        yield 0
        return
    imported = tokens.futures()
    tokens.mend_python2("unicode_literals" in imported)
    without_print = list(tokens.new)
    if "print_function" not in imported:
        tokens.mend_print()
        yield line
    tokens.new = without_print
    yield line


def decode(data: bytes | str) -> str:
    """Python 2 let a comment or a string hold bytes that do not fit the file's encoding."""
    if isinstance(data, str):
        return io.StringIO(data, newline=None).read()
    encoding, _ = tokenize.detect_encoding(
        io.BytesIO(data.decode(errors="replace").encode()).readline
    )
    text = io.TextIOWrapper(io.BytesIO(data), encoding, "surrogateescape").read()
    return text if text.isascii() else text.translate(_UNDECODED_AS_LATIN_1)


def nodes(tree: ast.AST) -> list[ast.AST]:
    """As `ast.walk`, in a third of its time."""
    found = [tree]
    for node in found:
        for value in vars(node).values():
            if type(value) is list:
                found += [each for each in value if isinstance(each, ast.AST)]
            elif isinstance(value, ast.AST) and value._fields:
                found.append(value)
    return found


def statements(node: ast.AST) -> Iterator[ast.AST]:
    """The statements and handlers within a node, without the cost of visiting expressions."""
    pending = [node]
    while pending:
        yield (node := pending.pop())
        for field in ("finalbody", "orelse", "handlers", "cases", "body"):
            pending += getattr(node, field, [])[::-1]


def _parse(source: str | bytes, file: str) -> ast.Module:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about escapes such as "\d", which were accepted then
        tree = ast.parse(source, file)
    for node in statements(tree):
        if isinstance(node, ast.Expr) and _is_print_statement(node.value):
            if any(map(is_python3, nodes(tree))):
                break  # then it is only a mistake, on a line that may never run
            raise SyntaxError("print is a function", (file, node.lineno, 1, None))
    return tree


def is_python3(node: ast.AST) -> bool:
    if isinstance(node, ast.FunctionDef):
        parameters = node.args
        return bool(
            node.returns or parameters.kwonlyargs or any(e.annotation for e in parameters.args)
        )
    return isinstance(node, _PYTHON_3)


def _is_print_statement(value: ast.expr) -> bool:
    """`print >>file, x` and `print("%d") % x` are valid today too, but fail when they run."""
    node: ast.AST = value.elts[0] if isinstance(value, ast.Tuple) and value.elts else value
    node, steps = node.func if isinstance(node, ast.Call) else node, 0
    while isinstance(node, ast.BinOp | ast.Attribute | ast.Subscript | ast.Call):
        if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            return False  # the program may have an object of its own with this name
        node, steps = next(ast.iter_child_nodes(node)), steps + 1
    return steps > 0 and isinstance(node, ast.Name) and node.id == "print"


def _finish(tree: ast.Module, tuples: list[str]) -> ast.Module:
    """Write out what the tokens could only mark."""
    for node in nodes(tree) if tuples else statements(tree):
        if isinstance(node, ast.ExceptHandler):
            _finish_handler(node)
        elif tuples and isinstance(node, ast.FunctionDef | ast.Lambda):
            for name in (each.arg for each in node.args.args if each.arg.startswith(TUPLE)):
                pattern = ast.parse(tuples[int(name.removeprefix(TUPLE))], mode="eval").body
                _unpack(node, ast.increment_lineno(pattern, node.lineno - 1), name)
    for node in nodes(ast.fix_missing_locations(tree) if tuples else tree):
        fields = vars(node)
        if "col_offset" in fields:  # they would point into the mended text
            fields["col_offset"] = fields["end_col_offset"] = -1
        for field in _NAME_FIELDS.get(type(node), ()):
            name = fields[field]
            if name and NAME_SUFFIX in name and not (field == "id" and name[0].isupper()):
                fields[field] = name.replace(NAME_SUFFIX, "")  # but `True = 1` stays harmless
    return tree


_NAME_FIELDS: dict[type, tuple[str, ...]] = {
    ast.Name: ("id",), ast.Attribute: ("attr",), ast.arg: ("arg",), ast.keyword: ("arg",),
    ast.alias: ("name", "asname"), ast.ImportFrom: ("module",), ast.FunctionDef: ("name",),
    ast.ClassDef: ("name",),
}  # fmt: skip


def _assignment(target: ast.expr, value: str, line: int) -> ast.stmt:
    statement = ast.parse(f"{ast.unparse(target)} = {value}").body[0]
    return ast.increment_lineno(statement, line - 1)


def _finish_handler(node: ast.ExceptHandler) -> None:
    """Any target could take the exception, and kept it after the block."""
    match node.type:
        case ast.Call(func=ast.Name(id=name), args=[kind, target]) if name == HANDLER:
            node.type, node.name = kind, f"{HANDLER}__"
            value = node.name + ".args" * isinstance(target, ast.Tuple | ast.List)
            node.body.insert(0, _assignment(target, value, node.lineno))
        case ast.Call(func=ast.Name(id=name)) if name == HANDLER:
            raise SyntaxError("invalid syntax", (None, node.lineno, 1, None))


def _unpack(node: ast.FunctionDef | ast.Lambda, pattern: ast.expr, name: str) -> None:
    if isinstance(node, ast.FunctionDef):
        place = ast.get_docstring(node, clean=False) is not None
        node.body.insert(place, _assignment(pattern, name, node.lineno))
        return
    items = pattern.elts if isinstance(pattern, ast.Tuple) else [pattern]
    names = [e.id if isinstance(e, ast.Name) else f"{name}_{i}" for i, e in enumerate(items)]
    inner = ast.Lambda(ast.arguments([], [*map(ast.arg, names)], None, [], [], None, []), node.body)
    for item, each in zip(items, names, strict=True):
        if not isinstance(item, ast.Name):
            _unpack(inner, item, each)
    value: ast.expr = ast.Name(name, ast.Load())
    value = ast.Starred(value, ast.Load()) if isinstance(pattern, ast.Tuple) else value
    node.body = ast.Call(inner, [value], [])
