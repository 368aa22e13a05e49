"""One SVG: a line for each table, with a dot for each row's speed-up on a logarithmic axis."""

from __future__ import annotations

import math
from collections.abc import Sequence
from html import escape

from timing import Table

WIDTH, LABELS, MARGIN, LINE = 860, 340, 36, 34
WIN, LOSS, INK, GRID = "#1b6ca8", "#c8501e", "#222", "#ddd"


def text(x: float, y: float, anchor: str, words: str) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(words)}</text>'


def upright(x: float, top: float, bottom: float, colour: str, width: int = 1) -> str:
    return f'<path d="M{x:.1f} {top}V{bottom}" stroke="{colour}" stroke-width="{width}"/>'


def dot(x: float, y: float, colour: str) -> str:
    return f'<circle cx="{x:.1f}" cy="{y}" r="4.5" fill="{colour}" fill-opacity="0.5"/>'


def draw(tables: Sequence[Table]) -> str:
    powers = [math.log2(speedup) for table in tables for speedup in table.speedups()]
    low, high = math.floor(min([-1, *powers])), math.ceil(max([1, *powers]))
    bottom = MARGIN + LINE * len(tables)

    def place(speedup: float) -> float:
        return LABELS + (WIDTH - LABELS - MARGIN) * (math.log2(speedup) - low) / (high - low)

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + MARGIN}" '
        f'font-family="sans-serif" font-size="13" fill="{INK}">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(WIDTH / 2, 22, "middle", "Speed-up over the peer: each row, and the geometric mean"),
    ]
    for power in range(low, high + 1):
        x = place(2.0**power)
        parts.append(upright(x, MARGIN, bottom, GRID if power else INK))
        parts.append(text(x, bottom + 18, "middle", f"{2.0**power:g}x"))
    for index, table in enumerate(tables):
        y = MARGIN + LINE * index + LINE // 2
        parts.append(text(LABELS - 14, y + 4, "end", f"{table.title} ({table.peers[0]})"))
        parts += [dot(place(each), y, WIN if each >= 1 else LOSS) for each in table.speedups()]
        parts.append(upright(place(table.mean_speedup()), y - 11, y + 11, INK, 3))
    return "\n".join([*parts, "</svg>\n"])
