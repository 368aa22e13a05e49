"""An enum that is also a text or a number was formatted as that."""

from __future__ import annotations

import ast
import enum

from th_compat._old.releases import until
from th_compat._old.rule import Rule, Source

rule = Rule(__name__)
values = rule.change(
    until("1.13", "Python 3.11"),
    "In an f-string, a member of `class Kind(str, Enum)` gave its value.",
    silent=True,
)


def formatted(member: enum.Enum, spec: str) -> str:
    if type(member).__str__ is not enum.Enum.__str__:
        return format(str(member), spec)
    values.note()
    return format(member.value, spec)


@values.rewrites(ast.ClassDef)
def add_format(node: ast.ClassDef, source: Source) -> None:
    """Each enum gets its own copy of the method, so a switch on Enum would not reach it."""
    bases = {getattr(each, "id", "") or getattr(each, "attr", "") for each in node.bases}
    if "Enum" in bases and bases & {"str", "int", "float"}:
        method = ast.Assign([ast.Name("__format__", ast.Store())], source.helper(formatted))
        node.body.insert(int(ast.get_docstring(node) is not None), method)  # its own comes later
