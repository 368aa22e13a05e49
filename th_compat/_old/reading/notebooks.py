"""The code of a notebook. Reading it needs neither IPython nor nbformat."""

from __future__ import annotations

import json
import re

from th_compat._old.reading import syntax

_COMMAND = re.compile(r"(?m)^([ \t]*)(?:\w+ *= *)?(?:!|%+[a-z]).*")


def read(data: bytes) -> tuple[list[str], str]:
    """Return the cells of code, and the kernel's major version or "". Raises ValueError."""
    try:
        notebook = json.loads(data)
        language = notebook.get("metadata", {}).get("language_info", {})
        if language.get("name", "python") != "python":
            raise ValueError(f"this notebook is in {language['name']}, not in Python")
        sheets = notebook.get("worksheets", [notebook])  # the format before 2015 had several
        cells = [cell for each in sheets for cell in each["cells"] if cell["cell_type"] == "code"]
        texts = ["".join(cell.get("source", cell.get("input", ""))) for cell in cells]
        return [*map(syntax.decode, texts)], language.get("version", "")[:1]
    except (AttributeError, KeyError, TypeError, RecursionError, json.JSONDecodeError) as error:
        raise ValueError(f"this is no notebook ({error})") from None


def code_of(data: bytes) -> bytes:
    """All of it, as one file. The first line is a shebang for its Python. Raises ValueError."""
    cells, version = read(data)
    shell = ["import IPython"] * any(map(needs_ipython, cells))  # which runs those commands
    return "\n".join([f"#!python{version}", *map(_python, cells), *shell]).encode()


def _parses(text: str) -> bool:
    try:
        syntax.parse(text, "<cell>")
    except SyntaxError:
        return False
    return True


def needs_ipython(cell: str) -> bool:
    if _parses(cell):
        return bool(re.search(r"(?m)^[ \t]*(display|get_ipython)\(", cell))
    return bool(_COMMAND.search(cell)) or cell.rstrip().endswith("?")


def _python(cell: str) -> str:
    """Leave out IPython's commands, and a cell that is not Python, but keep their lines."""
    timed = re.sub(r"(?m)^([ \t]*)%time +", r"\1", cell)
    return next(filter(_parses, (timed, _COMMAND.sub(r"\1pass", timed))), "\n" * cell.count("\n"))
