"""Write prototypes.json: every function that the public headers declare, with its C types.

Usage: list_prototypes.py OUTPUT COMPILER [FLAG...]. th_compat/_prototypes.py reads the result.
"""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

from pycparser import CParser, c_ast, c_generator

# THX_PROTOTYPES_ONLY leaves out the C library's headers, whose extensions pycparser cannot read.
STANDARD_TYPES = """
typedef unsigned long size_t, uint64_t, uintptr_t;
typedef long ptrdiff_t, int64_t;
typedef unsigned int uint32_t;
typedef int int32_t;
typedef unsigned short uint16_t;
typedef short int16_t;
typedef unsigned char uint8_t;
typedef signed char int8_t;
"""

# The marks of th_compat.h become alignments, which C allows before any declaration's type.
FLAGS = ("-E", "-P", "-DTHX_PROTOTYPES_ONLY", "-DTHX_MARK(mark)=_Alignas(mark)", "-xc", "-")
PYTHON_OPERATORS = {"&&": "and", "||": "or", "/": "//"}


def as_python(node: Any) -> str:
    """Spell a C expression of integers, such as the argument of THX_LENGTH, in Python."""
    if isinstance(node, c_ast.TernaryOp):
        return (
            f"({as_python(node.iftrue)} if {as_python(node.cond)} else {as_python(node.iffalse)})"
        )
    if isinstance(node, c_ast.BinaryOp):
        operator = PYTHON_OPERATORS.get(node.op, node.op)
        return f"({as_python(node.left)} {operator} {as_python(node.right)})"
    if isinstance(node, c_ast.Constant):
        return str(ord(node.value[1]) if node.type == "char" else int(node.value))
    if isinstance(node, c_ast.ID):
        return str(node.name)
    raise ValueError(
        f"a length may use only parameters, numbers, `?:` and binary operators: {node}"
    )


def marks_on(declaration: Any) -> dict[str, str]:
    """Return the marks by name. A length's value is its formula; the others have none."""
    found = {}
    for mark in (each.alignment for each in declaration.align or ()):
        if isinstance(mark, c_ast.FuncCall):
            found[mark.name.name] = as_python(mark.args.exprs[0])
        else:
            found[mark.name] = ""
    return found


class Declarations:
    """Spells types with their typedefs resolved, such as `long*` or `THFloatTensor*`."""

    def __init__(self) -> None:
        self.typedefs: dict[str, str] = {}
        self.members: dict[str, list[Any]] = {}
        self.functions: dict[str, list[Any]] = {}
        self.marks: dict[str, dict[str, dict[str, str]]] = {}

    def spell(self, node: Any, name_if_anonymous: str = "") -> str:
        if isinstance(node, c_ast.PtrDecl):
            return self.spell(node.type) + "*"
        if isinstance(node, c_ast.ArrayDecl):
            length = c_generator.CGenerator().visit(node.dim)
            return self.spell(node.type) + (f"[{length}]" if length else "*")
        if isinstance(node, c_ast.FuncDecl):
            return "function"
        if isinstance(node, c_ast.Enum):
            return "int"
        if isinstance(node, (c_ast.Struct, c_ast.Union)):
            name: str = node.name or name_if_anonymous
            if node.decls:
                self.members[name] = node.decls
            return name
        if isinstance(node, c_ast.IdentifierType):
            words = " ".join(node.names)
            return self.typedefs.get(words, words)
        return self.spell(node.type, name_if_anonymous)

    def add(self, node: Any) -> None:
        if isinstance(node, c_ast.Typedef):
            self.typedefs[node.name] = self.spell(node.type, node.name)
        elif isinstance(node, c_ast.Decl) and isinstance(node.type, c_ast.FuncDecl):
            listed = node.type.args.params if node.type.args else []
            fixed = [each for each in listed if not isinstance(each, c_ast.EllipsisParam)]
            parameters = [(each.name or "", self.spell(each)) for each in fixed]
            self.functions[node.name] = [
                self.spell(node.type.type),
                [each for each in parameters if each[1] != "void"],
                len(fixed) != len(listed),
            ]
            marks = {each.name: marks_on(each) for each in fixed} | {"return": marks_on(node)}
            if any(marks.values()):
                self.marks[node.name] = {name: each for name, each in marks.items() if each}

    def structs_passed_by_value(self) -> dict[str, list[tuple[str, str]]]:
        used = {result for result, _, _ in self.functions.values()}
        used.update(kind for _, parameters, _ in self.functions.values() for _, kind in parameters)
        return {
            name: [(member.name, self.spell(member)) for member in self.members[name]]
            for name in sorted(used & self.members.keys())
        }


def main(output: str, *compiler: str) -> None:
    source = subprocess.run(
        [*compiler, *FLAGS],
        input=STANDARD_TYPES + "#include <TH/TH.h>\n#include <THC/THC.h>\n",
        stdout=subprocess.PIPE,
        encoding="utf-8",
        check=True,
    ).stdout
    found = Declarations()
    for node in CParser().parse(source).ext:
        found.add(node)
    structs = found.structs_passed_by_value()
    table = {"functions": found.functions, "marks": found.marks, "structs": structs}
    Path(output).write_text(json.dumps(table, separators=(",", ":")), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
