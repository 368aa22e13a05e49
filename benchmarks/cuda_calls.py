"""THC's common calls on a GPU, against the same work in torch."""

from __future__ import annotations

import importlib
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import torch
from timing import OURS, Batch, Row, Table, race, statements

from th_compat.ffi import create_extension

SIDES = (64, 2048)
# By the names in cuda_calls.c.
IN_TORCH = {
    "new, resize and free": "a.new().resize_(a.shape)",
    "zero": "out.zero_()",
    "fill": "out.fill_(1)",
    "copy": "out.copy_(a)",
    "newContiguous": "turned.contiguous()",
    "cadd": "torch.add(a, b, out=out)",
    "gemm": "torch.mm(a, b, out=out)",
}
PER_SAMPLE = "for x, y in zip(batch, out): y.zero_().addmm_(weight, x)"
# A batch ends by waiting for the GPU, so it must be long enough to hide that wait.
LEAST_CALLS = 50

Place = Callable[[torch.Tensor], torch.Tensor]


@cache
def build_extension() -> Any:
    with tempfile.TemporaryDirectory() as directory:
        create_extension(
            "benchmark_cuda",
            headers=[str(Path(__file__).with_suffix(".h"))],
            sources=[str(Path(__file__).with_suffix(".c"))],
            relative_to=f"{directory}/build.py",
            with_cuda=True,
            verbose=False,
        ).build()
        sys.path.insert(0, directory)
        try:
            return importlib.import_module("benchmark_cuda")
        finally:
            sys.path.remove(directory)


def until_done(work: Callable[[int], object]) -> Batch:
    def wait() -> None:
        if torch.cuda.is_available():
            torch.cuda.synchronize()

    def batch(loops: int) -> float:
        times = max(loops, LEAST_CALLS)
        wait()
        start = time.perf_counter()
        work(times)
        wait()
        return (time.perf_counter() - start) * loops / times

    return batch


def contest(
    name: str, ours: Callable[[int], object], theirs: str, names: dict[str, Any], seconds: float
) -> Row:
    """Both sides must leave the same values in `out`."""
    outcomes = []
    for work in (ours, statements(theirs, names)):
        names["out"].fill_(7)
        work(1)
        outcomes.append(names["out"].clone())
    torch.testing.assert_close(*outcomes, rtol=1e-4, atol=1e-3)
    batches = {OURS: until_done(ours), "torch": until_done(statements(theirs, names))}
    return race(name, batches, seconds)


def common_calls(side: int, place: Place, seconds: float) -> Iterator[Row]:
    a, b, out = (place(torch.rand(side, side)) for _ in range(3))
    names = {"torch": torch, "a": a, "b": b, "out": out, "turned": a.t()}
    for row, theirs in IN_TORCH.items():

        def ours(times: int, row: bytes = row.encode()) -> None:
            build_extension().repeat(row, times, a, b, out)

        yield contest(f"{row}, {side}x{side}", ours, theirs, names, seconds)


def whole_calls(place: Place, seconds: float) -> Iterator[Row]:
    names: dict[str, Any] = {"torch": torch, "extension": build_extension()}
    names |= {name: place(torch.rand(2, 3)) for name in ("a", "b", "out")}
    names["new"] = names["a"].new if names["a"].is_cuda else lambda: place(torch.empty(0))
    ours = statements("extension.add(a, b, new())", names)
    yield contest(
        "a call that resizes its output", ours, "torch.add(a, b, out=new())", names, seconds
    )
    names |= {name: place(torch.rand(16, 64, 64)) for name in ("batch", "out")}
    names["weight"] = place(torch.rand(64, 64))
    ours = statements("extension.per_sample(batch, weight, out)", names)
    yield contest("zero and addmm for each of 16 samples", ours, PER_SAMPLE, names, seconds)


def calls(seconds: float, place: Place = torch.Tensor.cuda, sides: Sequence[int] = SIDES) -> Table:
    rows = list(whole_calls(place, seconds))
    for side in sides:
        rows += common_calls(side, place, seconds)
    card = torch.cuda.get_device_name() if torch.cuda.is_available() else "the test device"
    return Table(f"THC on {card}", ["torch"], rows)
