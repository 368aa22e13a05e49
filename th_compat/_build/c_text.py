"""The one reader of C text: it tells the code from the comments and strings around it."""

from __future__ import annotations

import re

_COMMENT_OR_LITERAL = re.compile(
    r"/\*[\s\S]*?(?:\*/|\Z)|//(?:\\\n|[^\n])*|\"(?:\\[\s\S]|[^\"\\\n])*\"|'(?:\\.|[^'\\\n])*'"
)
_BRACKET = re.compile(r"[(){}]")


def decode(data: bytes) -> str:
    """Return the text with `\\n` line ends. Code is ASCII, so only comments can suffer."""
    return re.sub(r"\r+\n|\r", "\n", data.decode("utf-8-sig", "replace"))


def code(text: str) -> str:
    """Return `text` with spaces in place of its comments and of what its strings hold.

    Every character keeps its position, so a match in the result can be looked up in `text`.
    """

    def blank(match: re.Match[str]) -> str:
        spaces = re.sub(r"[^\n]", " ", match[0])
        return f'"{spaces[1:-1]}"' if match[0][0] == '"' else spaces

    return _COMMENT_OR_LITERAL.sub(blank, text)


def group_end(code: str, start: int) -> int:
    """Return the position after the bracket that closes the first one from `start` on."""
    depth = 0
    for bracket in _BRACKET.finditer(code, start):
        depth += 1 if bracket[0] in "({" else -1
        if depth == 0:
            return bracket.end()
    return len(code)
