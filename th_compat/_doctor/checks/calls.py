"""Python that hands C something that th_compat cannot make right."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from th_compat._doctor.reading.findings import Finding, Problem
from th_compat._doctor.reading.project import Project
from th_compat._doctor.reading.python_files import dotted

CDATA_CAST = Problem(
    "cdata_cast",
    "`_cdata` no longer points at a TH struct, and cffi's own `lib` would hand it to C as it is",
    "Call the function of the extension's package, not that of the `lib` inside it.",
    fatal=True,
)

# The `lib` of a compiled module, whose name starts with an underscore; `_ext` is a package.
_RAW_LIB = re.compile(r"\b_(?!ext\b)\w+(\.lib\b| import [\w ,]*\blib\b)")


def examine(project: Project) -> Iterator[Finding]:
    for path, (module, _) in project.python.parsed.items():
        text = project.tree.text(path)
        # A wrapped function knows such a pointer, and finds the tensor.
        if "_cdata" not in text or "_wrap_function" in text or not _RAW_LIB.search(text):
            continue
        for node in ast.walk(module):
            if isinstance(node, ast.Call) and dotted(node.func).endswith("cast"):
                parts = [dotted(each) for argument in node.args for each in ast.walk(argument)]
                for name in (name for name in parts if name.endswith("._cdata")):
                    yield Finding(path, node.lineno, CDATA_CAST, name)
