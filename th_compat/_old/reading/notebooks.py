"""The code of a notebook, as one file of Python."""

from __future__ import annotations

import json
import re

from th_compat._old.reading import syntax


def code_of(data: bytes) -> bytes:
    """Its first line is a shebang for the kernel's Python. Raises ValueError."""
    try:
        notebook = json.loads(data)
        version = notebook.get("metadata", {}).get("language_info", {}).get("version", "")
        sheets = notebook.get("worksheets", [notebook])  # the format before 2015 had several
        cells = [cell for each in sheets for cell in each["cells"] if cell["cell_type"] == "code"]
        texts = ["".join(cell.get("source", cell.get("input", ""))) for cell in cells]
        return "\n".join([f"#!python{version[:1]}", *map(_python, texts)]).encode()
    except (AttributeError, KeyError, TypeError):
        raise ValueError("this is no notebook") from None


def _python(cell: str) -> str:
    """Leave out IPython's commands, and a cell that is not Python, but keep their lines."""
    text = re.sub(r"(?m)^([ \t]*)(?:\w+ *= *)?(?:!|%+[a-z]).*", r"\1pass", cell)
    try:
        syntax.parse(text, "<cell>")
    except SyntaxError:
        return "\n" * cell.count("\n")
    return text
