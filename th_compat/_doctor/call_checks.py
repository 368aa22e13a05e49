"""Python that hands C something that th_compat cannot make right."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from th_compat._doctor.findings import Finding, Problem
from th_compat._doctor.project import Project
from th_compat._doctor.python_files import dotted

CDATA_CAST = Problem(
    "cdata_cast",
    "`_cdata` no longer points at a TH struct, so C would crash",
    "Pass the tensor itself.",
    fatal=True,
)


def examine(project: Project) -> Iterator[Finding]:
    for path, module in project.python.modules.items():
        if "_cdata" not in project.tree.text(path):
            continue
        for node in ast.walk(module):
            if isinstance(node, ast.Call) and dotted(node.func).endswith("cast"):
                parts = [dotted(each) for argument in node.args for each in ast.walk(argument)]
                for name in (name for name in parts if name.endswith("._cdata")):
                    yield Finding(path, node.lineno, CDATA_CAST, name)
