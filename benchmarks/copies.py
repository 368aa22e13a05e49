"""Copies, casts and fills from Python, against torch, NumPy and memcpy."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np
import torch
from timing import OURS, Row, Table, race, statements
from torch.utils.dlpack import from_dlpack

import th_compat

# By the bytes of the float32 side: a square's side, and batch, height and width for 3 and for 64
# channels.
SIZES = {
    "4 KiB": (32, (1, 18, 19), (1, 4, 4)),
    "1 MiB": (512, (1, 256, 341), (1, 64, 64)),
    "64 MiB": (4096, (8, 724, 965), (16, 128, 128)),
}
COPY = ("to.copy_(source)", "np.copyto(to, source, 'unsafe')")


@dataclass(frozen=True)
class Case:
    """The source is an array of `shape`, cut to `width` columns and permuted by `axes`."""

    name: str
    shape: tuple[int, ...]
    axes: tuple[int, ...] = (0, 1)
    width: int | None = None
    from_dtype: str = "float32"
    to_dtype: str = "float32"
    sources: tuple[str, str] = COPY  # for th_compat and torch, and for NumPy


def cases(size: str) -> Iterator[Case]:
    side, rgb, deep = SIZES[size]
    square = (side, side)
    yield Case("contiguous", square)
    yield Case("rows with gaps", (side, side + 24), width=side)
    yield Case("transpose", square, (1, 0))
    yield Case("transpose, odd sides", (side - 3, side + 3), (1, 0))
    for channels, (n, h, w) in ((3, rgb), (64, deep)):
        yield Case(f"NCHW to NHWC, C={channels}", (n, channels, h, w), (0, 2, 3, 1))
        yield Case(f"NHWC to NCHW, C={channels}", (n, h, w, channels), (0, 3, 1, 2))
    for dtype in ("float16", "bfloat16", "float64"):
        yield Case(f"float32 to {dtype}", square, to_dtype=dtype)
    yield Case("uint8 to float32", square, from_dtype="uint8")
    yield Case("uint8 NHWC to float32 NCHW", (*rgb, 3), (0, 3, 1, 2), from_dtype="uint8")
    yield Case("fill", square, sources=("to.fill_(2.5)", "to.fill(2.5)"))
    allocating = ("source.contiguous()", "np.ascontiguousarray(source)")
    yield Case("contiguous() of a transpose", square, (1, 0), sources=allocating)


def tensors(lib: ModuleType, case: Case, values: np.typing.NDArray[Any]) -> dict[str, Any]:
    """The operands, in memory that `lib` allocated."""
    source = lib.from_numpy(values).clone()[..., : case.width].permute(case.axes)
    to = lib.empty(tuple(source.shape), dtype=getattr(lib, case.to_dtype))
    return {"source": source, "to": to}


def measure(case: Case, seconds: float, with_numpy: bool) -> Row:
    values = np.random.default_rng(0).integers(0, 256, case.shape, np.uint8).astype(case.from_dtype)
    ours, theirs = tensors(th_compat, case, values), tensors(torch, case, values)
    source, numpy_source = case.sources
    if not torch.equal(from_dlpack(eval(source, ours)), eval(source, theirs)):
        raise SystemExit(f"{case.name}: the result differs from torch's")
    batches = {OURS: statements(source, ours), "torch": statements(source, theirs)}
    if not with_numpy:
        return race(case.name, batches, seconds)
    view = values[..., : case.width].transpose(case.axes)
    if hasattr(np, case.to_dtype):
        arrays = {"np": np, "source": view, "to": np.empty(view.shape, case.to_dtype)}
        batches["NumPy"] = statements(numpy_source, arrays)
    # Assigning one memoryview to another is Python's cheapest way to call memcpy.
    nbytes = view.size * np.dtype(np.float32).itemsize
    blocks = {name: np.ones(nbytes, np.uint8).data for name in ("to", "source")}
    batches["memcpy"] = statements("to[:] = source", blocks)
    return race(case.name, batches, seconds)


def copies(size: str, threads: int, seconds: float) -> Table:
    th_compat.set_num_threads(threads)
    torch.set_num_threads(threads)
    rows = [measure(case, seconds, with_numpy=threads == 1) for case in cases(size)]
    if threads == 1:
        return Table(f"Copies, {size}", ["torch", "NumPy", "memcpy"], rows)
    return Table(f"Copies, {size}, {threads} threads", ["torch"], rows)
