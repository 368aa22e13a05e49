"""Parses a file of Python 2, of Python 3.6 or of today, and keeps its line numbers."""

from __future__ import annotations

import ast
import functools
import io
import tokenize
import warnings
from typing import Any, NamedTuple

_FIXERS = "print except exec raise repr ne numliterals tuple_params paren"
_NEW_KEYWORDS = ("async", "await")
_SUFFIX = "__th_name"


class Parsed(NamedTuple):
    tree: ast.Module
    python2_line: int = 0  # the first line that only Python 2 accepts


def parse(data: bytes | str, file: str) -> Parsed:
    """Raises today's SyntaxError if no Python of that time would have accepted the file."""
    try:
        return Parsed(_parse(data, file))
    except SyntaxError as error:
        failure = error
    for with_print_statement in (False, True):
        try:
            return _convert(_decode(data), file, with_print_statement)
        except SyntaxError as error:
            # The reading that gets furthest is the one that points at the real mistake.
            if (error.lineno or 0) > (failure.lineno or 0):
                failure = error
    raise failure from None


def _parse(source: str | bytes, file: str) -> ast.Module:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about escapes such as "\d", which were accepted then
        tree = ast.parse(source, file)
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and _is_print_statement(node.value):
            raise SyntaxError("print is a function", (file, node.lineno, 1, None))
    return tree


def _is_print_statement(value: ast.expr) -> bool:
    """`print >>file, x` and `print("%d") % x` are valid today too, but fail when they run."""
    first = value.elts[0] if isinstance(value, ast.Tuple) and value.elts else value
    if not isinstance(first, ast.BinOp):
        return False
    left = first.left.func if isinstance(first.left, ast.Call) else first.left
    return isinstance(left, ast.Name) and left.id == "print"


def _decode(data: bytes | str) -> str:
    if isinstance(data, str):
        return data + "\n"
    encoding, _ = tokenize.detect_encoding(io.BytesIO(data).readline)
    try:
        return io.TextIOWrapper(io.BytesIO(data), encoding).read() + "\n"
    except UnicodeError as error:
        raise SyntaxError(str(error)) from None


@functools.cache
def _converter(with_print_statement: bool) -> Any:
    from fissix.refactor import RefactoringTool

    fixers = [f"fissix.fixes.fix_{name}" for name in _FIXERS.split()]
    return RefactoringTool(fixers, {"print_function": not with_print_statement})


def _concrete_tree(text: str, file: str, with_print_statement: bool) -> Any:
    from fissix.pgen2.parse import ParseError
    from fissix.pgen2.tokenize import TokenError

    try:
        return _converter(with_print_statement).driver.parse_string(text)
    except ParseError as error:
        line, column = error.context[1]
        shown = text.split("\n")[line - 1 : line]
        raise SyntaxError("invalid syntax", (file, line, column + 1, "".join(shown))) from None
    except TokenError as error:
        raise SyntaxError(error.args[0]) from None


def _convert(text: str, file: str, with_print_statement: bool) -> Parsed:
    concrete = _concrete_tree(text, file, with_print_statement)
    for leaf in concrete.leaves():
        _mend_token(leaf)
    try:
        tree, python2_line = _parse(str(concrete), file), 0
    except SyntaxError as error:
        python2_line = error.lineno or 1
        concrete.future_features = frozenset()
        _converter(with_print_statement).refactor_tree(concrete, file)
        tree = _parse(str(concrete), file)
    _restore_names_and_lines(tree, _original_lines(concrete))
    return Parsed(tree, python2_line or _line_with_mixed_tabs(text, file))


def _line_with_mixed_tabs(text: str, file: str) -> int:
    try:
        _parse(text, file)
    except SyntaxError as error:
        return (error.lineno or 1) if isinstance(error, IndentationError) else 0
    return 0


def _mend_token(leaf: Any) -> None:
    from fissix.pgen2 import token

    leaf.prefix = leaf.prefix.expandtabs()
    if leaf.type == token.INDENT:
        leaf.value = leaf.value.expandtabs()
    elif leaf.type == token.NAME and leaf.value in _NEW_KEYWORDS:
        leaf.value += _SUFFIX
    elif leaf.type == token.STRING and leaf.value[:2].lower() == "ur":
        leaf.value = leaf.value[1:]


def _original_lines(concrete: Any) -> dict[int, int]:
    """Map each line of the converted text to its line in the file. A fixer may add lines."""
    lines: dict[int, int] = {}
    line, latest = 1, 1
    for leaf in concrete.leaves():
        line += leaf.prefix.count("\n")
        latest = max(latest, leaf.lineno) if leaf.value.strip() else latest
        for offset in range(leaf.value.count("\n") + 1 if leaf.value.strip() else 0):
            lines[line + offset] = latest + offset
        line += leaf.value.count("\n")
    return lines


def _restore_names_and_lines(tree: ast.Module, lines: dict[int, int]) -> None:
    node: Any
    for node in ast.walk(tree):
        for field in ("id", "arg", "attr", "name", "asname"):
            if isinstance(name := getattr(node, field, None), str):
                setattr(node, field, name.replace(_SUFFIX, ""))
        if hasattr(node, "end_col_offset"):
            node.lineno = lines.get(node.lineno, node.lineno)
            node.end_lineno = max(node.lineno, lines.get(node.end_lineno, node.lineno))
            node.col_offset = node.end_col_offset = -1  # they would point into the converted text
