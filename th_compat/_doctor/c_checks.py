"""What C, C++ and CUDA sources ask for that is not to be had."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from th_compat._build.source_text import C_COMMENT_OR_STRING
from th_compat._doctor import th_names
from th_compat._doctor.problems import Finding, Problem
from th_compat._doctor.tree import C_FILE, Tree

_INCLUDE = re.compile(
    r'[ \t]*#\s*(?:include|define\s+THC?_GENERIC_FILE)\s*[<"]([^>"\n]{1,200})[>"]'
)
_INCLUDE_OR_NOISE = re.compile(rf"(?m)(^{_INCLUDE.pattern})|{C_COMMENT_OR_STRING}")
_TORCH_HEADER = re.compile(
    r"(ATen|TH[A-Z]*|torch/csrc)/|TH([A-Z]+[a-z]\w*|[A-Z]{0,4})\.(h|hpp|cuh)$"
)
_CONDITION = re.compile(r"\s*#\s*(if|ifdef|ifndef|elif|else|endif)\b(.*)")
_DEFINES_NEXT = re.compile(r"\b(define|struct|class|enum|union|namespace|typename|using)\s+$")
_TYPE_BEFORE = re.compile(r"(^|[\s(,])(?!(return|else|do|case)\b)[A-Za-z_][\w:<>]*[\s*&]+$")
_EXIT = re.compile(r"(?<![\w.>])exit\s*\(")
_REMOVED_CUDA = re.compile(
    r"\btexture\s*<|\bcuda(?:Bind|Unbind)Texture\w*"
    r"|\bcusparse[SDCZ](?:csrmv|csrmm2?|csrgemm|csrgeam|csr2csc|csr2dense|dense2csr|gthr|axpyi)\b"
    r"|\bcusparseXcsr(?:gemm|geam)Nnz\b"
)

_Line = tuple[int, str, bool]  # the number, the code, and whether an #if may leave it out


def _code_lines(text: str) -> Iterator[_Line]:
    """Yield the lines without comments, strings, conditions and `#if 0` blocks."""
    code = _INCLUDE_OR_NOISE.sub(lambda match: match[1] or " " + "\n" * match[0].count("\n"), text)
    branches: list[str] = []  # each is "always", "never" or "maybe"
    for number, line in enumerate(code.split("\n"), 1):
        condition = _CONDITION.match(line)
        if not condition:
            if "never" not in branches:
                yield number, line[:2000], "maybe" in branches
        elif condition[1].startswith("if"):
            test = condition[2].strip()
            is_guard = re.search(r"GENERIC_FILE|(?i:_(cu)?h(pp)?_*|_inc(luded)?_*)$", test)
            branches.append("never" if test == "0" else "always" if is_guard else "maybe")
        elif branches and condition[1] == "endif":
            branches.pop()
        elif branches and branches[-1] == "never":
            branches[-1] = "maybe"


class Sources:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._includes: dict[PurePosixPath, set[PurePosixPath]] = {}
        self._own_names: set[str] = set()
        self._findings: list[Finding] = []
        for path in tree.of_kind(C_FILE):
            self._includes[path] = set()
            previous = ""
            for line in _code_lines(tree.text(path)):
                self._findings += self._read_line(path, line, previous)
                previous = line[1]

    def _read_line(self, path: PurePosixPath, line: _Line, previous: str) -> Iterator[Finding]:
        number, code, conditional = line
        if include := _INCLUDE.match(code):
            name = include[1]
            found = self._tree.nearest(path, name)
            if not conditional:
                self._includes[path].update(found)
            if not found and _TORCH_HEADER.match(name) and not th_names.has_header(name):
                yield Finding(path, number, Problem.MISSING_HEADER, name, conditional)
            return
        if _EXIT.search(code):
            yield Finding(path, number, Problem.EXIT_CALL, "exit()", conditional)
        if removed := _REMOVED_CUDA.search(code):
            yield Finding(path, number, Problem.REMOVED_CUDA, removed[0].strip("< "), conditional)
        for match in th_names.NAME.finditer(code):
            name = th_names.spelling(match)
            before, after = code[: match.start()], code[match.end() :].lstrip()
            if _is_definition(before or f"{previous} ", after):
                is_macro = before.rstrip().endswith("define")  # THOwn_(N) defines every THOwn_(...)
                self._own_names.add(
                    name.partition("(")[0] if is_macro else th_names.generic_form(name)
                )
            elif name not in th_names.provided() and _is_use(name, before, after):
                yield Finding(path, number, Problem.MISSING_NAME, name, conditional)

    def findings(self) -> Iterator[Finding]:
        for finding in self._findings:
            name = finding.detail
            forms = {th_names.generic_form(name), name.partition("(")[0]}
            if finding.problem is not Problem.MISSING_NAME or not forms & self._own_names:
                yield finding

    def with_includes(self, files: Iterable[PurePosixPath]) -> set[PurePosixPath]:
        reached: set[PurePosixPath] = set()
        pending = list(files)
        while pending:
            if (path := pending.pop()) not in reached:
                reached.add(path)
                pending += self._includes.get(path, ())
        return reached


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
