"""Reads old source files, whose encoding and line ends are anyone's guess."""

import codecs
import re

# A pattern for the parts of C in which braces and keywords mean nothing.
C_COMMENT_OR_STRING = (
    r"/\*[\s\S]*?(?:\*/|\Z)|//(?:\\\n|[^\n])*|\"(?:\\[\s\S]|[^\"\\\n])*\"|'(?:\\.|[^'\\\n])*'"
)

_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",  # before UTF-16, whose mark it starts with
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def _decode(data: bytes) -> str:
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if data.startswith(mark):
            return data.decode(encoding, errors="replace")
    data = data.removeprefix(codecs.BOM_UTF8)
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError:
        # In GBK, Big5 and Shift JIS a character can end in the byte of a backslash, which would
        # join the next line to a comment.
        return re.sub(rb"(?<=[\x80-\xff])\\(?=[\r\n])", b"", data).decode("latin-1")


def decode(data: bytes) -> str:
    """Return the text with `\\n` line ends. Its ASCII is exact; the rest may be approximate."""
    return re.sub(r"\r+\n|\r", "\n", _decode(data))
