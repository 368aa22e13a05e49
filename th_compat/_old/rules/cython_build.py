"""Old .pyx files, under `th-compat exec` and for a program that compiles them as it runs."""

from __future__ import annotations

import functools
import io
import re
from importlib import import_module
from types import ModuleType

from th_compat._old.releases import any_release
from th_compat._old.rule import Rule

rule = Rule(__name__)
sources = rule.change(
    any_release("Cython 3 and NumPy 1.24"),
    "A `.pyx` file was Python 2 unless it said otherwise, and could use `np.int` and `np.int_t`.",
    shown_by="Cython",
)

# Cython's guide to its version 3 lists these. A file's own directives still win.
_DIRECTIVES = {
    "language_level": 2,
    "legacy_implicit_noexcept": True,
    "c_api_binop_methods": True,
    "cpow": True,
}
_TYPES = {"int_t": "long", "uint_t": "ulong", "long_t": "longlong", "ulong_t": "ulonglong"}
_TEXT_OR_NAME = re.compile(
    r"""#.*|(\"{3}|'{3})[\s\S]*?\1|(["'])(?:\\.|(?!\2).)*\2"""
    rf"|(?<![\w.])(c?np|numpy)\.(float|int|bool|object|complex|str|{'|'.join(_TYPES)})\b"
)


def _todays_name(match: re.Match[str]) -> str:
    module, name = match[3], match[4]
    return f"{module}.npy_{_TYPES[name]}" if name in _TYPES else name or match[0]


@sources.prepares("Cython.Compiler.Main")
@functools.cache
def read_as_then(compiler: ModuleType) -> None:
    import_module("Cython.Compiler.Options").get_directive_defaults().update(_DIRECTIVES)
    files = import_module("Cython.Utils")
    todays_open = files.open_source_file

    def open_source_file(name: str, *rest: object, **keywords: object) -> io.TextIOWrapper:
        with todays_open(name, *rest, **keywords) as file:
            text = _TEXT_OR_NAME.sub(_todays_name, file.read())
        return io.TextIOWrapper(io.BytesIO(text.encode(file.encoding)), file.encoding)

    vars(files)["open_source_file"] = open_source_file
