"""Parses Python files, valid or not, and follows their imports within the repository."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from th_compat._doctor.tree import Tree, join

_PARSE_ERRORS = (SyntaxError, ValueError, RecursionError, MemoryError)


@dataclass(frozen=True)
class Import:
    line: int
    level: int  # the number of leading dots
    module: str
    names: tuple[str, ...]

    def dotted_names(self) -> list[str]:
        """`from a import b` may import `a.b`, and does import `a`."""
        return [self.module, *(f"{self.module}.{name}".lstrip(".") for name in self.names)]


def _parse(text: str) -> ast.Module:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return ast.parse(text)


def _salvage(text: str) -> ast.Module:
    """Keep the lines that are valid by themselves, so that one old `print` hides nothing else."""
    body = []
    for number, line in enumerate(text.split("\n")):
        try:
            statements = ast.increment_lineno(_parse(line.strip()), number).body
        except _PARSE_ERRORS:
            continue
        if statements and line[0].isspace():  # in some block, which may or may not run
            statements = [ast.If(ast.Constant(True), statements, [], lineno=number + 1)]
        body += statements
    return ast.Module(body, [])


def parse(text: str) -> tuple[ast.Module, SyntaxError | None]:
    try:
        return _parse(text), None
    except _PARSE_ERRORS as error:
        return _salvage(text), error if isinstance(error, SyntaxError) else None


def dotted(node: ast.AST) -> str:
    """Return "a.b.c" for that expression; a part that is no name, such as a call, is empty."""
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    return ".".join([node.id if isinstance(node, ast.Name) else "", *reversed(parts)])


def imports(nodes: Iterable[ast.AST]) -> Iterator[Import]:
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (Import(node.lineno, 0, alias.name, ()) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            names = tuple(alias.name for alias in node.names)
            yield Import(node.lineno, node.level, node.module or "", names)


def resolve(tree: Tree, origin: PurePosixPath, statement: Import) -> set[PurePosixPath]:
    """Return the files that the import runs. Any folder may be on an old project's sys.path."""
    found: set[PurePosixPath] = set()
    for name in statement.dotted_names():
        stem = name.replace(".", "/")
        for relative in (f"{stem}.py", f"{stem}/__init__.py".lstrip("/")):
            if statement.level:
                path = join(origin.parent, "../" * (statement.level - 1) + relative)
                found.update([path] if path in tree.files else [])
            elif not re.match(r"(torch|numpy|os|sys)\b", name):
                found.update(tree.nearest(origin, relative))
    return found | {init for path in found for init in packages(tree, path, origin)}


def packages(tree: Tree, path: PurePosixPath, origin: PurePosixPath) -> Iterator[PurePosixPath]:
    """Yield the `__init__.py` files that run on the way from `origin` to `path`."""
    for folder in path.parents:
        if origin.is_relative_to(folder) or folder / "__init__.py" not in tree.files:
            return
        yield folder / "__init__.py"
