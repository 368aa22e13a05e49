"""Reads headers, however they were saved, into one ASCII text."""

from __future__ import annotations

import codecs
import os
import re
from collections.abc import Iterable
from pathlib import Path

from cffi import CDefError

from th_compat._build.source_text import C_COMMENT_OR_STRING, decode

_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200c\u200d\u2060\x1a"))
_PRAGMA_ONCE = re.compile(r"^[ \t]*#[ \t]*pragma[ \t]+once\b", re.MULTILINE)
_LINKAGE_OR_BRACE = re.compile(
    rf'(?P<linkage>\bextern\s*"C"(?P<block>\s*\{{)?)|{C_COMMENT_OR_STRING}|(?P<brace>[{{}}])'
)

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
    opened_by_linkage: list[bool] = []

    def replace(match: re.Match[str]) -> str:
        if match["linkage"]:
            newlines = "\n" * match[0].count("\n")
            if not match["block"]:
                return f"THX_C_LINKAGE {newlines}"
            opened_by_linkage.append(True)
            return f"THX_C_LINKAGE_BEGIN {newlines}"
        if match["brace"] == "{":
            opened_by_linkage.append(False)
        elif match["brace"] and opened_by_linkage and opened_by_linkage.pop():
            return " THX_C_LINKAGE_END "
        return match[0]

    return _LINKAGE_OR_BRACE.sub(replace, text)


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
    text = decode(path.read_bytes())
    if "\0" in text:
        raise CDefError(f"{path} is not a header: it holds binary data")
    text = _replace_linkage(_PRAGMA_ONCE.sub("", _to_ascii(text)))
    # Two newlines, as the file may end in a comment or a backslash.
    return f"#line 1 {quote_path(path)}\n{text}\n\n"


def join_headers(paths: Iterable[Path]) -> str:
    """Return the headers as one text, whose errors are reported at their own files and lines."""
    texts = "".join(_read(path) for path in dict.fromkeys(paths))
    return f'{_LINKAGE_MACROS}{texts}#line 1 "<generated>"\n'
