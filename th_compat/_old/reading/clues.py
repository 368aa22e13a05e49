"""What one file shows about the Python and the torch that it was written for."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from th_compat._old.reading.patterns import PYTHON_2_BUILTINS, PYTHON_2_MODULES
from th_compat._old.reading.spellings import Spelling, spellings
from th_compat._old.reading.summary import Clue, Summary
from th_compat._old.reading.syntax import Parsed

# `reduce` and `file` are too often a forgotten import or a stray variable to prove anything.
_OLD_BUILTINS = "|".join(
    each for each in PYTHON_2_BUILTINS if not each.endswith((".file", ".reduce"))
)
_PATTERNS = {
    "python2_names": rf"^({_OLD_BUILTINS})$|^import ({'|'.join(PYTHON_2_MODULES)})\b|"
    r"(?<!six)\.(iteritems|itervalues|iterkeys)\(\)$|\.has_key\(|^sys\.maxint$|itertools\.izip",
    "python3": r"^builtins\.super\(\)$|^import (queue|configparser|urllib\.request|pathlib)\b|"
    r"^os\.makedirs\(.*exist_ok|^builtins\.open\(.*encoding=|^\(.* @ ",
    "torch_0.4": r"^torch\.(no_grad|set_grad_enabled|enable_grad|device|tensor|as_tensor|where|"
    r"float32|float64|float|long|int64|uint8|empty|full|randint|argmax|randn_like|rand_like)\b|"
    r"\.(requires_grad_|new_zeros|new_ones|new_full|new_tensor|to)\(|"
    r"^torch\.nn\.(functional\.interpolate|init\.\w+_|utils\.clip_grad_norm_|[GL]\w+Norm)$|"
    r"^torch\.[\w.]*\(.*\b(reduction|align_corners|dtype|device)=|non_blocking=|"
    r"^(?!.*numpy).*(loss\w*|\.data|\.(cpu|sum|mean|prod|norm)\(\))\.item\(\)$|"
    r"torch\.utils\.cpp_extension",
    "item": r"^(?!numpy\.).*\.item\(\)$",
    "torch_0.3": r"\.data(\.cpu\(\))?(\.numpy\(\))?\[0\]$|^[\w.]+\(.*\bvolatile=",
    "variable": r"^torch\.autograd\.(variable\.)?Variable\(",
    "builds": r"torch\.utils\.cpp_extension|create_extension",
    "cuda": r"\.cuda\(|^torch\.cuda\.\w+Tensor|'cuda",
    "main": r"^if \(builtins\.__name__ ==|\.parse_args\(",
    "search_path": r"^sys\.path$",
}
_PYTHON_3_NODES = (
    ast.JoinedStr, ast.Nonlocal, ast.AnnAssign, ast.YieldFrom, ast.AsyncFunctionDef, ast.NamedExpr,
)  # fmt: skip
_MOST_FOLDER_NAMES = 40


def _python3_syntax(nodes: list[ast.AST], futures: set[str]) -> Iterator[int]:
    for node in nodes:
        if isinstance(node, ast.Call):
            is_print = isinstance(node.func, ast.Name) and node.func.id == "print"
            if is_print and node.keywords and "print_function" not in futures:
                yield node.lineno
        elif isinstance(node, ast.FunctionDef):
            if node.returns or node.args.kwonlyargs or any(a.annotation for a in node.args.args):
                yield node.lineno
        elif isinstance(node, _PYTHON_3_NODES):
            yield node.lineno


def _imports(nodes: list[ast.AST]) -> Iterator[tuple[int, int, str]]:
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from ((node.lineno, 0, each.name) for each in node.names)
        elif isinstance(node, ast.ImportFrom):
            for each in node.names:
                yield node.lineno, node.level, f"{node.module or ''}.{each.name}".lstrip(".")


def _first_clues(texts: list[Spelling]) -> dict[str, Clue]:
    clues = {}
    for kind, pattern in _PATTERNS.items():
        search = re.compile(pattern).search
        may_be_guarded = kind in ("builds", "cuda", "main", "search_path")
        for line, text, guarded in texts:
            if (may_be_guarded or not guarded) and search(text):
                clues[kind] = (line, text.removeprefix("builtins."))
                break
    return clues


def summarise(parsed: Parsed, texts: list[Spelling] | None = None) -> Summary:
    nodes = list(ast.walk(parsed.tree))
    imports = list(_imports(nodes))
    futures = {name.partition(".")[2] for *_, name in imports if name.startswith("__future__.")}
    clues = _first_clues(spellings(parsed.tree) if texts is None else texts)
    if parsed.python2_line:
        clues["python2"] = (parsed.python2_line, "Python 2's syntax")
        clues.pop("python3", None)
    elif line := min(_python3_syntax(nodes, futures), default=0):
        clues["python3"] = (line, "Python 3's syntax")
    folders = [
        node.value
        for node in (nodes if "search_path" in clues else ())
        if isinstance(node, ast.Constant) and re.fullmatch(r"[\w./-]{1,60}", str(node.value))
        if isinstance(node.value, str)
    ]
    return Summary(clues, imports, sorted(futures), folders[:_MOST_FOLDER_NAMES])
