"""Makes the summary of one file: its uses, and what it shows about its Python and its torch."""

from __future__ import annotations

import ast
import collections
import re
import sys
from collections.abc import Iterator

from th_compat._old.reading.summary import GUARDED, UNUSED, Summary, Use
from th_compat._old.reading.syntax import Parsed, is_python3, nodes, statements
from th_compat._old.reading.uses import Reader

# The names that are a clue of each kind. A call is written with a dot for each positional argument,
# and then its keywords. "used KIND" leaves out the functions that their file never names.
_NAMES = {
    # `reduce` and `file` are too often a forgotten import or a stray variable to prove anything.
    "python2_names": r"builtins\.(xrange|unicode|basestring|long|unichr|raw_input|execfile)\b|"
    r"(cPickle|Queue|ConfigParser|copy_reg|__builtin__|urlparse|httplib|urllib2|c?StringIO)\b|"
    r"sys\.maxint|itertools\.i(zip|map|filter)|(?!.*\b(six|future)\b).*\.(iter(keys|values)|has_key)\(|"
    r"builtins\.dict\.iteritems",
    "iteritems": r"(?!.*\b(six|future)\b).*\.iteritems\(",
    "pandas": r"pandas\b",
    "python3": r"builtins\.super\(\)|(queue|configparser|urllib\.request)\b|"
    r"os\.makedirs\(.*exist_ok|builtins\.open\(.*encoding|torch\.Tensor\.__r?matmul",
    "variable": r"torch\.autograd\.(variable\.)?Variable\(",
    "before_0.4": r"\*\.data\[0\]|.*\(.*\bvolatile\b|.*\.volatile=",
    "before_0.2": r"\*\.kept_dim",
    "item": r"\*\.item\(\.\)",
}
_WHEREVER = {
    "torch": r"torch(vision)?\b",
    "builds": r"torch\.utils\.cpp_extension|.*\.create_extension",
    "cuda": r".*\.(cuda|to)\(|torch\.cuda\.|torch\..*\bdevice\b",
    "computed_import": r"(importlib\.import_module|builtins\.__import__)\(",
    "search_path": r"sys\.path\b",
}
_PATTERNS = [(kind, re.compile(text).match) for kind, text in (_NAMES | _WHEREVER).items()]
_MOST_FOLDER_NAMES = 40
_EXTRA_DEPTH = 10_000  # for a sum of as many terms as the compiler takes


def _python3_lines(tree: ast.Module, futures: list[str]) -> Iterator[int]:
    for node in nodes(tree):
        if isinstance(node, ast.Call):
            is_print = isinstance(node.func, ast.Name) and node.func.id == "print"
            has_star = any(isinstance(each, ast.Starred) for each in node.args)
            if is_print and (node.keywords or has_star) and "print_function" not in futures:
                yield node.lineno
        elif is_python3(node):
            yield getattr(node, "lineno", 1)


def _uses(tree: ast.Module, reader: Reader) -> Iterator[Use]:
    """Finish the reader's uses with what is known only at the end of the file."""
    functions = [each for each in tree.body if isinstance(each, ast.FunctionDef)]
    around = {n: f for f in functions for n in range(f.lineno, (f.end_lineno or 0) + 1)}
    calls = collections.defaultdict(list)
    for use in reader.uses:
        if use.keywords():
            calls[use.name.removeprefix("builtins").removeprefix(".")].append(use)
    for use in reader.uses:
        module, _, rest = use.name.partition(".")
        if not use.name or (module == "builtins" and rest in reader.bound):
            continue
        function = around.get(use.line)
        if function and function.name not in reader.loaded and not function.decorator_list:
            use = use._replace(place=use.place | UNUSED)
        yield use
        if function and function.args.kwarg and use.arguments and not use.arguments[3]:
            for call in calls.pop(function.name, ()) if module == "torch" else ():
                own = {each.arg for each in function.args.args}  # the rest is passed on by `**`
                passed = {k: v for k, v in (call.arguments or ((), {}))[1].items() if k not in own}
                yield use._replace(line=call.line, arguments=(use.arguments[0], passed, (), False))


def _first_clues(uses: list[Use]) -> dict[str, tuple[int, str]]:
    clues: dict[str, tuple[int, str]] = {}
    seen = set()
    for use in uses:
        inside = "." * len(use.arguments[0]) + " ".join(use.keywords()) if use.arguments else ""
        text = f"{use.name}({inside})" if use.arguments else use.name
        if (text, use.place) in seen:
            continue
        seen.add((text, use.place))
        for kind, match in _PATTERNS:
            if (kind in _WHEREVER or not use.place & GUARDED) and match(text):
                name = "volatile" if "volatile" in text else use.shown()
                clue = use.line, "a reduction with a kept dimension" if "0.2" in kind else name
                clues.setdefault(kind, clue)
                if not use.place & UNUSED:
                    clues.setdefault(f"used {kind}", clue)
    return clues


def summarise(parsed: Parsed) -> Summary:
    tree, limit = parsed.tree, sys.getrecursionlimit()
    sys.setrecursionlimit(limit + _EXTRA_DEPTH)
    try:
        reader = Reader(tree)
    finally:
        sys.setrecursionlimit(limit)
    uses = sorted(_uses(tree, reader), key=lambda use: use.line)
    futures = [name[11:] for _, _, name, _ in reader.imports if name.startswith("__future__.")]
    clues = _first_clues(uses)
    if parsed.python2_line:
        clues["python2"] = (parsed.python2_line, "Python 2's syntax")
        clues.pop("python3", None)
    elif line := min(_python3_lines(tree, futures), default=0):
        clues["python3"] = (line, "Python 3's syntax")
    if any(getattr(each, "name", "") == "iteritems" for each in statements(tree)):
        clues["pandas"] = (1, "an iteritems of its own")
    folders = [
        node.value
        for node in (nodes(tree) if "search_path" in clues else ())
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
        if re.fullmatch(r"[\w./-]{1,60}", node.value)
    ]
    rows = [(use.line, use.name, use.place, use.arguments) for use in uses]
    return Summary(clues, reader.imports, futures, folders[:_MOST_FOLDER_NAMES], rows)
