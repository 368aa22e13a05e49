"""What C, C++ and CUDA sources ask for that is not to be had."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from th_compat._doctor import th_names
from th_compat._doctor.c_files import Line
from th_compat._doctor.findings import Finding, Problem
from th_compat._doctor.project import Project

MISSING_NAME = Problem(
    "missing_name",
    "th_compat does not provide this TH or THC name",
    "Define it in the extension, or do that step in Python with torch.",
    fatal=True,
)
MISSING_HEADER = Problem(
    "missing_header",
    "This header of old PyTorch is not part of th_compat",
    "Remove the #include if nothing uses it. Code that uses ATen or PyTorch's internals has to "
    "be ported to torch.utils.cpp_extension.",
    fatal=True,
)
REMOVED_CUDA = Problem(
    "removed_cuda",
    "CUDA has removed this",
    "Port it (texture objects; the generic cuSPARSE API), or point CUDA_HOME at CUDA 10.",
    fatal=True,
)
EXIT_CALL = Problem(
    "exit_call",
    "On an error this ends the whole process, with no Python exception",
    'Call THError("...") instead.',
)

_TORCH_HEADER = re.compile(
    r"(ATen|TH[A-Z]*|torch/csrc)/|TH([A-Z]+[a-z]\w*|[A-Z]{0,4})\.(h|hpp|cuh)$"
)
_DEFINES_NEXT = re.compile(r"\b(define|struct|class|enum|union|namespace|typename|using)\s+$")
_TYPE_BEFORE = re.compile(r"(^|[\s(,])(?!(return|else|do|case)\b)[A-Za-z_][\w:<>]*[\s*&]+$")
_EXIT = re.compile(r"(?<![\w.>])exit\s*\(")
_REMOVED_CUDA = re.compile(
    r"\btexture\s*<|\bcuda(?:Bind|Unbind)Texture\w*"
    r"|\bcusparse[SDCZ](?:csrmv|csrmm2?|csrgemm|csrgeam|csr2csc|csr2dense|dense2csr|gthr|axpyi)\b"
    r"|\bcusparseXcsr(?:gemm|geam)Nnz\b"
)


class _Sources:
    def __init__(self, project: Project) -> None:
        self._tree = project.tree
        self._own_names: set[str] = set()
        self._findings: list[Finding] = []
        for path, lines in project.c.lines.items():
            previous = ""
            for line in lines:
                self._findings += self._read_line(path, line, previous)
                previous = line.code

    def _read_line(self, path: PurePosixPath, line: Line, previous: str) -> Iterator[Finding]:
        number, code, conditional, name = line
        if name:
            found = self._tree.nearest(path, name)
            if not found and _TORCH_HEADER.match(name) and not th_names.has_header(name):
                yield Finding(path, number, MISSING_HEADER, name, conditional)
            return
        if _EXIT.search(code):
            yield Finding(path, number, EXIT_CALL, "exit()", conditional)
        if removed := _REMOVED_CUDA.search(code):
            yield Finding(path, number, REMOVED_CUDA, removed[0].strip("< "), conditional)
        for match in th_names.NAME.finditer(code):
            name = th_names.spelling(match)
            before, after = code[: match.start()], code[match.end() :].lstrip()
            if _is_definition(before or f"{previous} ", after):
                is_macro = before.rstrip().endswith("define")  # THOwn_(N) defines every THOwn_(...)
                self._own_names.add(
                    name.partition("(")[0] if is_macro else th_names.generic_form(name)
                )
            elif name not in th_names.provided() and _is_use(name, before, after):
                yield Finding(path, number, MISSING_NAME, name, conditional)

    def findings(self) -> Iterator[Finding]:
        for finding in self._findings:
            name = finding.detail
            forms = {th_names.generic_form(name), name.partition("(")[0]}
            if finding.problem is not MISSING_NAME or not forms & self._own_names:
                yield finding


def examine(project: Project) -> Iterator[Finding]:
    return _Sources(project).findings()


def _is_definition(before: str, after: str) -> bool:
    if _DEFINES_NEXT.search(before) or (
        after.startswith(";") and re.search(r"typedef|}\s*$", before)
    ):
        return True
    in_expression = "=" in before or "define" in before or before.count("(") > before.count(")")
    return (
        not in_expression and after[:1] in "(=;" and _TYPE_BEFORE.search(before[-80:]) is not None
    )


def _is_use(name: str, before: str, after: str) -> bool:
    if after.startswith("##") or before.rstrip().endswith("##") or "TH_CONCAT" in before:
        return False  # part of a name
    return after.startswith("(") or not (name.isupper() or name.startswith(("TH_", "THC_")))
