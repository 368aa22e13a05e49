"""The parser reads Python 2 whenever today's syntax fails. This lets the result run."""

from __future__ import annotations

import ast

from th_compat._old.releases import any_release
from th_compat._old.rule import Rule, Source

rule = Rule(__name__)
statements = rule.change(
    any_release("Python 3.0"),
    "`print x`, `except E, e` and the rest of Python 2's syntax were valid, as were mixed tabs.",
)


@statements.rewrites(ast.Module)
def accept(node: ast.Module, source: Source) -> None:
    if source.python2_line:
        source.accept_python2()
        source.note(statements, source.python2_line)
