"""Races between libraries, and the tables that hold their results."""

from __future__ import annotations

import math
import statistics
import time
import timeit
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

OURS = "th_compat"
# Short enough that some batches run undisturbed even on a busy machine.
BATCH_SECONDS = 3e-4
MIN_ROUNDS = 3

Batch = Callable[[int], float]
"""Does a piece of work so many times, and returns the seconds that took."""


@dataclass(frozen=True)
class Row:
    """The best seconds per call of each contender."""

    name: str
    seconds: Mapping[str, float]

    def speedup(self, peer: str) -> float:
        return self.seconds[peer] / self.seconds[OURS]


@dataclass(frozen=True)
class Table:
    """Rows that are summarised together, against the first of `peers`."""

    title: str
    peers: Sequence[str]
    rows: Sequence[Row]

    @property
    def is_compared(self) -> bool:
        return all(self.peers[0] in row.seconds for row in self.rows)

    def speedups(self) -> list[float]:
        return [row.speedup(self.peers[0]) for row in self.rows]

    def mean_speedup(self) -> float:
        return statistics.geometric_mean(self.speedups())


@dataclass(frozen=True)
class Figures:
    """Measurements that are not a race, already formatted."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


def statements(source: str, namespace: dict[str, Any]) -> Batch:
    """A batch whose unit of work is one of the `;`-separated statements in `source`."""
    timer = timeit.Timer(source, globals=namespace)
    count = source.count(";") + 1
    return lambda loops: timer.timeit(loops) / count


def race(name: str, batches: Mapping[str, Batch], seconds: float) -> Row:
    """Let the contenders take turns for about `seconds`, and keep each one's best batch."""
    latest = {contender: batch(1) for contender, batch in batches.items()}
    best = dict.fromkeys(batches, math.inf)
    order = list(batches)
    deadline = time.perf_counter() + seconds
    rounds = 0
    while rounds < MIN_ROUNDS or time.perf_counter() < deadline:
        for contender in order:
            loops = math.ceil(BATCH_SECONDS / max(latest[contender], 1e-9))
            latest[contender] = batches[contender](loops) / loops
            best[contender] = min(best[contender], latest[contender])
        order.reverse()
        rounds += 1
    return Row(name, best)


def best_of(passes: Sequence[Table]) -> Table:
    """Merge repeats of one table."""
    rows = [
        Row(same[0].name, {who: min(row.seconds[who] for row in same) for who in same[0].seconds})
        for same in zip(*(table.rows for table in passes), strict=True)
    ]
    return Table(passes[0].title, passes[0].peers, rows)
