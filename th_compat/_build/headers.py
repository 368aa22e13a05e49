"""Joins the headers into the one ASCII text that cffi pastes into its module."""

from __future__ import annotations

import codecs
import os
import re
from collections.abc import Iterable
from pathlib import Path

from cffi import CDefError

from th_compat._build import c_text

_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200c\u200d\u2060\x1a"))
_PRAGMA_ONCE = re.compile(r"^[ \t]*#[ \t]*pragma[ \t]+once\b", re.MULTILINE)
_LINKAGE = re.compile(r'\bextern\s*" "(\s*\{)?')  # in code, whose strings are blank

# Lets one text serve as C and as C++, even where its author wrote `extern "C"` with no #ifdef.
_LINKAGE_MACROS = """\
#ifdef __cplusplus
#define THX_C_LINKAGE extern "C"
#define THX_C_LINKAGE_BEGIN extern "C" {
#define THX_C_LINKAGE_END }
#else
#define THX_C_LINKAGE
#define THX_C_LINKAGE_BEGIN
#define THX_C_LINKAGE_END
#endif
"""


def _to_ascii(text: str) -> str:
    """cffi writes its C file in the locale's encoding, which may hold nothing else."""

    def escape(match: re.Match[str]) -> str:
        return " " if match[0].isspace() else f"\\U{ord(match[0]):08x}"

    return re.sub(r"[^\x00-\x7f]", escape, text.translate(_INVISIBLE))


def _replace_linkage(text: str) -> str:
    code, pieces = c_text.code(text), list(text)
    for match in _LINKAGE.finditer(code):
        macro = "THX_C_LINKAGE_BEGIN " if match[1] else "THX_C_LINKAGE "
        pieces[match.start() : match.end()] = [macro, *(c * (c == "\n") for c in match[0][1:])]
        if match[1] and code[(end := c_text.group_end(code, match.start())) - 1] == "}":
            pieces[end - 1] = " THX_C_LINKAGE_END "
    return "".join(pieces)


def quote_path(path: Path) -> str:
    """Return `path` as a C string literal, with nothing in it that any parser could act on."""
    plain = re.compile(rb"[\w/.+ -]")
    characters = (bytes([byte]) for byte in os.fsencode(path))
    return (
        '"' + "".join(c.decode() if plain.match(c) else f"\\{c[0]:03o}" for c in characters) + '"'
    )


def unquote_path(literal: bytes) -> str:
    """Return the path that a preprocessor has written between quotes."""
    return os.fsdecode(codecs.escape_decode(literal)[0])  # type: ignore[attr-defined,unused-ignore]


def _read(path: Path) -> str:
    text = c_text.decode(path.read_bytes())
    if "\0" in text:
        raise CDefError(f"{path} is not a header: it is binary, or UTF-16 (save it as UTF-8)")
    text = _replace_linkage(_PRAGMA_ONCE.sub("", _to_ascii(text)))
    # Two newlines, as the file may end in a comment or a backslash.
    return f"#line 1 {quote_path(path)}\n{text}\n\n"


def join_headers(paths: Iterable[Path]) -> str:
    """Return the headers as one text, whose errors are reported at their own files and lines."""
    texts = "".join(_read(path) for path in dict.fromkeys(paths))
    return f'{_LINKAGE_MACROS}{texts}#line 1 "<generated>"\n'
