"""The text of a tensor, laid out as PyTorch's is."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator

from th_compat._tensor import dtype as dtypes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from th_compat._native import Tensor

_PREFIX = "tensor("
_LINE_WIDTH = 80
_SUMMARY_ABOVE = 1000  # elements
_EDGE_ITEMS = 3
_MOST_SHOWN = 50_000  # a summary of many dimensions would still be endless
_IMPLIED_DTYPES = (dtypes.bool_, dtypes.int64, dtypes.float32, dtypes.complex64)


def describe(tensor: Tensor) -> str:
    if not tensor.defined():
        return "tensor(<undefined>)"
    body = _body(tensor)
    shows_values = body is not None and tensor.numel() > 0
    notes = [] if tensor.device.type == "cpu" else [f"device='{tensor.device}'"]
    if not shows_values and (body is None or tensor.dim() != 1):
        notes.append(f"size={tuple(tensor.shape)}")
    if tensor.dtype not in (_IMPLIED_DTYPES if shows_values else (dtypes.float32,)):
        notes.append(f"dtype={tensor.dtype}")
    if tensor.has_names():
        notes.append(f"names={tensor.names}")
    return _PREFIX + ", ".join([body or "...", *notes]) + ")"


def _body(tensor: Tensor) -> str | None:
    """Return the elements as text, or None if they cannot be read."""
    if tensor.is_meta:
        return None
    if tensor.numel() == 0:
        return "[]"
    summarise = tensor.numel() > _SUMMARY_ABOVE
    if math.prod(min(size, 2 * _EDGE_ITEMS) for size in tensor.shape) > _MOST_SHOWN:
        return None
    try:
        values = _edges(tensor) if summarise else tensor.tolist()
    except RuntimeError:  # it does not fit its storage
        return None
    numbers = list(_numbers_in(values))
    spell = _speller(tensor.dtype, numbers)
    width = max(len(spell(number)) for number in numbers)
    return _lay_out(values, lambda number: spell(number).rjust(width), len(_PREFIX))


def _edges(tensor: Tensor) -> Any:
    if tensor.dim() == 0:
        return tensor.item()
    if len(tensor) <= 2 * _EDGE_ITEMS:
        return [_edges(row) for row in tensor]
    return [*_edges(tensor[:_EDGE_ITEMS]), ..., *_edges(tensor[-_EDGE_ITEMS:])]


def _numbers_in(values: Any) -> Iterator[Any]:
    if isinstance(values, list):
        for item in values:
            yield from _numbers_in(item)
    elif values is not ...:
        yield values


def _speller(dtype: dtypes.dtype, numbers: list[Any]) -> Callable[[Any], str]:
    if dtype.is_floating_point:
        return _real_speller(numbers)
    if not dtype.is_complex:
        return str
    real = _real_speller([number.real for number in numbers])
    imaginary = _real_speller([number.imag for number in numbers])
    return lambda z: f"{real(z.real)}+{imaginary(z.imag)}j".replace("+-", "-")


def _real_speller(numbers: list[float]) -> Callable[[float], str]:
    sizes = [abs(number) for number in numbers if number and math.isfinite(number)] or [1.0]
    if max(sizes) > 1e8 or min(sizes) < 1e-4 or max(sizes) / min(sizes) > 1000:
        return "{:.4e}".format
    return ("{:#.0f}" if all(size.is_integer() for size in sizes) else "{:.4f}").format


def _lay_out(values: Any, spell: Callable[[Any], str], indent: int) -> str:
    if not isinstance(values, list):
        return spell(values)
    margin = " " * (indent + 1)
    if isinstance(values[0], list):
        rows = ["..." if row is ... else _lay_out(row, spell, indent + 1) for row in values]
        depth = len(rows[0]) - len(rows[0].lstrip("["))
        return "[" + ("," + "\n" * depth + margin).join(rows) + "]"
    words = [" ..." if number is ... else spell(number) for number in values]
    per_line = max(1, (_LINE_WIDTH - indent) // (len(words[0]) + 2))
    lines = [", ".join(words[start : start + per_line]) for start in range(0, len(words), per_line)]
    return "[" + f",\n{margin}".join(lines) + "]"
