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


class Declarations:
    """Spells types with their typedefs resolved, such as `long*` or `THFloatTensor*`."""

    def __init__(self) -> None:
        self.typedefs: dict[str, str] = {}
        self.members: dict[str, list[Any]] = {}
        self.functions: dict[str, list[Any]] = {}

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

    def structs_passed_by_value(self) -> dict[str, list[tuple[str, str]]]:
        used = {result for result, _, _ in self.functions.values()}
        used.update(kind for _, parameters, _ in self.functions.values() for _, kind in parameters)
        return {
            name: [(member.name, self.spell(member)) for member in self.members[name]]
            for name in sorted(used & self.members.keys())
        }


def main(output: str, *compiler: str) -> None:
    source = subprocess.run(
        [*compiler, "-E", "-P", "-DTHX_PROTOTYPES_ONLY", "-xc", "-"],
        input=STANDARD_TYPES + "#include <TH/TH.h>\n#include <THC/THC.h>\n",
        stdout=subprocess.PIPE,
        encoding="utf-8",
        check=True,
    ).stdout
    found = Declarations()
    for node in CParser().parse(source).ext:
        found.add(node)
    table = {"functions": found.functions, "structs": found.structs_passed_by_value()}
    Path(output).write_text(json.dumps(table, separators=(",", ":")), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
