"""Tells cffi what the headers declare.

cffi reads only plain declarations, so the compiler's preprocessor goes first. It settles guards,
macros and includes exactly as it will when the module is built.
"""

from __future__ import annotations

import os
import re
import subprocess
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

from cffi import FFI, CDefError

from th_compat._build import c_text
from th_compat._build.compiler import c_compiler
from th_compat._build.headers import unquote_path

_LINE_MARKER = re.compile(rb'^# (\d+) "(.*)"((?: \d)*)\n', re.MULTILINE)
_INTEGER = r"(?:0[xX][0-9a-fA-F]+|\d+)[uUlL]*"
_INTEGER_MACRO = re.compile(
    rf"#define (\w+) [-+~( ]*{_INTEGER}(?:[) ]*(?:<<|>>|[-+*/%|&^])[-+~( ]*{_INTEGER})*[) ]*"
)
# Spellings that matter to the compiler alone.
_DECORATION = re.compile(r"\b(?:__)?(?:restrict|inline|extension)(?:__)?\b|\b_Noreturn\b")
_ATTRIBUTE = re.compile(r"\b(?:__attribute__|__declspec|_Static_assert)\s*(?=\()")
_FUNCTION_BODY = re.compile(r"(?<=\))\s*(?=\{)")


class _Line(NamedTuple):
    path: str
    number: int
    text: str


def _preprocessor_flags(keywords: dict[str, Any]) -> Iterator[str]:
    for name, *value in keywords["define_macros"]:
        if not value:  # setuptools' other way to undefine
            yield f"-U{name}"
        else:
            yield f"-D{name}" if value[0] is None else f"-D{name}={value[0]}"
    yield from (f"-U{name}" for name in keywords.get("undef_macros", ()))
    yield from (f"-I{folder}" for folder in keywords["include_dirs"])
    flags = iter(keywords["extra_compile_args"])
    for flag in flags:
        if flag in ("-D", "-U", "-I", "-isystem", "-iquote", "-include"):
            yield from (flag, next(flags, ""))
        elif flag.startswith(("-D", "-U", "-I", "-isystem", "-iquote")):
            yield flag


def _preprocess(text: str, keywords: dict[str, Any]) -> bytes:
    command = [*c_compiler(), "-E", "-dD", "-w", *_preprocessor_flags(keywords), "-x", "c", "-"]
    result = subprocess.run(command, input=text.encode("ascii"), capture_output=True, check=False)
    if result.returncode != 0:
        raise CDefError(f"cannot read the headers:\n{result.stderr.decode(errors='replace')}")
    return result.stdout


def _own_lines(preprocessed: bytes, library_folders: list[str]) -> Iterator[_Line]:
    """Yield the lines that come from the project, not from TH, CUDA, the system or the compiler."""
    foreign = ("<", *(os.path.join(folder, "") for folder in library_folders))
    system: set[str] = set()
    _, *parts = _LINE_MARKER.split(preprocessed)
    for number, name, flags, text in zip(*(parts[i::4] for i in range(4)), strict=True):
        path = unquote_path(name)
        # Flag 3 without 1 also marks a system macro's expansion inside one of the project's lines.
        if {b"1", b"3"} <= set(flags.split()):
            system.add(path)
        if path not in system and not path.startswith(foreign):
            for offset, line in enumerate(text.decode(errors="replace").split("\n")):
                if line.strip():
                    yield _Line(path, int(number) + offset, line.strip())


def _replace_groups(start: re.Pattern[str], replacement: str, text: str) -> str:
    """Replace each match of `start` and the bracketed group after it, keeping the line breaks."""
    code, pieces, end = c_text.code(text), [], 0
    while match := start.search(code, end):
        pieces += [text[end : match.start()], replacement]
        end = c_text.group_end(code, match.end())
        pieces.append("\n" * text.count("\n", match.start(), end))
    return "".join([*pieces, text[end:]])


def _plain_declarations(lines: list[_Line]) -> str:
    text = _DECORATION.sub(" ", "\n".join(line.text for line in lines))
    return _replace_groups(_FUNCTION_BODY, ";", _replace_groups(_ATTRIBUTE, " ", text))


def _constants(lines: list[_Line]) -> str:
    """Declare the integer macros, leaving their values for the compiler to work out."""
    names: dict[str, None] = {}
    for line in lines:
        if macro := _INTEGER_MACRO.fullmatch(line.text):
            names[macro[1]] = None
        elif line.text.startswith(("#undef ", "#define ")):
            names.pop(line.text.split()[1], None)
    return "".join(f"#define {name} ...\n" for name in names)


def _explain(error: Exception, lines: list[_Line]) -> str:
    message = str(error).strip() or type(error).__name__
    position = re.search(r"<cdef source string>:(\d+)(?::\d+)?:? *", message)
    if position and 1 <= int(position[1]) <= len(lines):
        line = lines[int(position[1]) - 1]
        place = f'{line.path}:{line.number}: cffi cannot read "{line.text}"'
        message = message[position.end() :]
    else:
        place = f"{', '.join(dict.fromkeys(line.path for line in lines))}: cffi cannot read this"
        message = message.replace("<cdef source string>: ", "")
    return (
        f"{place} ({' '.join(message.split())}). A header given to create_extension holds C "
        "declarations whose types are C's own, TH's tensors and storages, or defined beside them."
    )


def declare(ffi: FFI, text: str, keywords: dict[str, Any], library_folders: list[str]) -> None:
    """Add the functions, types and integer constants of `text` to `ffi`, or raise CDefError."""
    lines = list(_own_lines(_preprocess(text, keywords), library_folders))
    code = [line for line in lines if not line.text.startswith("#")]
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # cffi's advice on style, for files not to be edited
            ffi.cdef(_constants(lines))
            # C allows a prototype to be repeated; the compiler refuses two that differ.
            ffi.cdef(_plain_declarations(code), override=True)
    except Exception as error:  # on odd input the parser raises nearly every kind
        raise CDefError(_explain(error, code)) from None
