"""Results as Markdown, and as the figures of docs/performance.md."""

from __future__ import annotations

import os
import platform
import re
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from pathlib import Path

from chart import draw
from timing import OURS, Figures, Row, Table

PAGE = Path(__file__).resolve().parent.parent / "docs" / "performance.md"


def markdown(header: Sequence[str], rows: Iterable[Sequence[str]], align: str = "--:") -> str:
    rule = ["---", *[align] * (len(header) - 1)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, rule, *rows))


def duration(seconds: float) -> str:
    for unit, scale in (("ns", 1e9), ("µs", 1e6)):
        if seconds * scale < 999.5:
            return f"{seconds * scale:.3g} {unit}"
    return f"{seconds * 1e3:.3g} ms"


def ratio(speedup: float) -> str:
    text = f"{speedup:.2f}x"
    return f"**{text}**" if round(speedup, 2) < 1 else text


def cells(row: Row, peers: Sequence[str]) -> list[str]:
    ratios = [ratio(row.speedup(peer)) if peer in row.seconds else "" for peer in peers]
    return [row.name, duration(row.seconds[OURS]), *ratios]


def section(result: Table | Figures) -> str:
    if isinstance(result, Figures):
        body = markdown(result.header, result.rows)
    else:
        peers = result.peers if result.is_compared else []
        header = ["", OURS, *(f"Against {peer}" for peer in peers)]
        body = markdown(header, (cells(row, peers) for row in result.rows))
    return f"### {result.title}\n\n{body}"


def compared(results: Sequence[Table | Figures]) -> list[Table]:
    return [result for result in results if isinstance(result, Table) and result.is_compared]


def summary(results: Sequence[Table | Figures]) -> str:
    rows = []
    for table in compared(results):
        speedups = table.speedups()
        lost = sum(round(speedup, 2) < 1 for speedup in speedups)
        worst = f"{ratio(min(speedups))}: {table.rows[speedups.index(min(speedups))].name}"
        mean = ratio(table.mean_speedup())
        rows.append([table.title, table.peers[0], mean, f"{lost} of {len(speedups)}", worst])
    return markdown(["", "Peer", "Geometric mean", "Rows lost", "Worst row"], rows, align="---")


def machine() -> str:
    cpuinfo = Path("/proc/cpuinfo").read_text()
    model = re.search(r"model name\s*: (.*)", cpuinfo)
    features = [name for name in ("avx2", "avx512f", "hypervisor") if f" {name} " in cpuinfo]
    facts = {
        "Processor": f"{model[1] if model else platform.machine()} ({', '.join(features)})",
        "Cores": str(len(os.sched_getaffinity(0))),
        "Load average": f"{os.getloadavg()[1]:.1f} over the last five minutes, this run included",
        "System": " ".join([platform.system(), platform.machine(), *platform.libc_ver()]),
        "Python": platform.python_version(),
        **{name: version(name) for name in (OURS, "torch", "numpy", "cffi")},
    }
    return markdown(["", "Measured on"], facts.items(), align="---")


def write_page(results: Sequence[Table | Figures], page: Path = PAGE) -> None:
    """Replace the marked blocks of `page`, and the chart beside it."""
    blocks = {
        "summary": summary(results),
        "machine": machine(),
        "figures": "\n\n".join(section(each) for each in results if isinstance(each, Figures)),
    }
    text = page.read_text(encoding="utf-8")
    for name, block in blocks.items():
        begin, end = f"<!-- begin {name} -->", f"<!-- end {name} -->"
        text = f"{text[: text.index(begin)]}{begin}\n{block}\n{text[text.index(end) :]}"
    page.write_text(text, encoding="utf-8")
    page.with_suffix(".svg").write_text(draw(compared(results)), encoding="utf-8")
