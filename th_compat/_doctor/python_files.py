"""Parses Python files, valid or not, and follows their imports within the repository."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from th_compat._doctor.findings import Extension
from th_compat._doctor.tree import PYTHON, Tree, join, reachable
from th_compat._old.reading import syntax
from th_compat._old.reading.syntax import Parsed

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
    """Keep the lines that are valid by themselves, so that one mistake hides nothing else."""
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


def parse(text: str) -> tuple[Parsed, SyntaxError | None]:
    """Parse as `th-compat run` would. If even that fails, return what can be saved, and why."""
    try:
        return syntax.parse(text, "<old>"), None
    except _PARSE_ERRORS as error:
        return Parsed(_salvage(text)), error if isinstance(error, SyntaxError) else None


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


class PythonFiles:
    """Each Python file, parsed once, and the files that it imports."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self.parsed: dict[PurePosixPath, Parsed] = {}
        self.modules: dict[PurePosixPath, ast.Module] = {}
        self.errors: dict[PurePosixPath, SyntaxError] = {}
        self._imports: dict[PurePosixPath, list[Import]] = {}
        self._layers: set[PurePosixPath] = set()
        self._resolved: dict[PurePosixPath, set[PurePosixPath]] = {}
        for path in tree.of_kind(PYTHON):
            self._read(path)

    def _read(self, path: PurePosixPath) -> None:
        text = self._tree.text(path)
        self.parsed[path], error = parse(text)
        self.modules[path] = self.parsed[path].tree
        if error and path.suffix == ".py":
            self.errors[path] = error
        # Only those that run on import: one inside a function fails only that function.
        self._imports[path] = list(imports(self.modules[path].body))
        if "def forward" in text and not any(part.startswith("test") for part in path.parts):
            self._layers.add(path)

    def _imported_by(self, path: PurePosixPath) -> set[PurePosixPath]:
        if path not in self._resolved:
            found = (resolve(self._tree, path, each) for each in self._imports[path])
            self._resolved[path] = set().union(*found)
        return self._resolved[path]

    def with_imports(self, files: Iterable[PurePosixPath]) -> set[PurePosixPath]:
        return reachable(files, self._imported_by)

    def wrappers(self, extension: Extension) -> set[PurePosixPath]:
        """Return the files beside or below the build script that import the extension."""
        tail = "." + ".".join(extension.name.split(".")[-2:])
        return {
            path
            for path, statements in self._imports.items()
            if path.is_relative_to(extension.script.parent)
            and any(
                f".{name}".endswith(tail) for each in statements for name in each.dotted_names()
            )
        }

    def needed_by(self, extension: Extension) -> set[PurePosixPath]:
        """Return what has to import for the extension to be used: up to its own nn.Modules."""
        wrappers = self.wrappers(extension)
        packages = {path.parent / "__init__.py" for path in wrappers}
        layers = {
            path
            for path in self._layers
            if path.is_relative_to(extension.script.parent)
            and any(path.is_relative_to(wrapper.parent.parent) for wrapper in wrappers)
            and self._imported_by(path) & (wrappers | packages)
        }
        return self.with_imports([extension.script, *wrappers, *layers])

    def running_with(self, extensions: Iterable[Extension]) -> set[PurePosixPath]:
        """Return the files that run only in processes in which an extension is loaded, or may."""
        wrappers = {path for each in extensions for path in self.wrappers(each)}
        importers: dict[PurePosixPath, list[PurePosixPath]] = {}
        for path in self._imports:
            for imported in self._imported_by(path):
                importers.setdefault(imported, []).append(path)
        return self.with_imports(reachable(wrappers, lambda path: importers.get(path, ())))
