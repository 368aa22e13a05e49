"""Indices and assigned values that today's torch refuses, or reads in another way."""

from __future__ import annotations

from th_compat._old.conditions import Kind, any_argument, argument, holds
from th_compat._old.releases import until
from th_compat._old.rule import Function, Rule, each, operations
from th_compat._old.today import Tensor, Today, np, torch

rule = Rule(__name__)
arrays = rule.change(
    until("1.0"), "An array of bytes held positions, and was no mask.", silent=True
)
types = rule.change(until("1.2"), "An assigned number of another type was converted.")
overlaps = rule.change(until("1.2"), "`x[:-1] = x[1:]` moved a stretch of memory along itself.")
sources = rule.change(until("1.4"), "`scatter` took a tensor without dimensions for a number.")

_INDEXING = each("torch.Tensor", "__getitem__ __setitem__")


def _positions(index: object) -> object:
    is_bytes = isinstance(index, np.ndarray) and index.dtype == np.uint8
    return np.asarray(index, np.int64) if is_bytes else index


@arrays.by_result().wraps(_INDEXING, when=any_argument(Kind.ARRAY))
def by_position(today: Function, tensor: Tensor, key: object, *value: object) -> object:
    return today(
        tensor, tuple(map(_positions, key)) if type(key) is tuple else _positions(key), *value
    )


@types.wraps(
    "torch.Tensor.__setitem__",
    when=argument(2, Kind.TENSOR) & holds(lambda x, key, value: x.dtype != value.dtype),
)
def converted(today: Function, tensor: Tensor, key: object, value: Tensor) -> None:
    today(tensor, key, value.to(tensor.dtype))


def _apart(target: Tensor, source: Tensor) -> Tensor:
    is_dense = source.layout is target.layout is torch.strided and source.is_contiguous()
    if is_dense and source.untyped_storage().data_ptr() == target.untyped_storage().data_ptr():
        return source.clone()
    return source


@overlaps.by_result().wraps("torch.Tensor.__setitem__", when=argument(2, Kind.TENSOR))
def assign_apart(today: Function, tensor: Tensor, key: object, value: Tensor) -> None:
    today(tensor, key, _apart(tensor, value))


@overlaps.wraps("torch.Tensor.copy_", when=argument(1, Kind.TENSOR))
def copy_apart(
    today: Today, target: Tensor, source: Tensor, *rest: object, **named: object
) -> Tensor:
    return today(target, _apart(target, source), *rest, **named)


@sources.wraps(
    operations("scatter"),
    when=argument(3, Kind.TENSOR) & holds(lambda *given, **_: not given[3].dim()),
)
def scatter_one(today: Today, input: Tensor, dim: int, index: Tensor, source: Tensor) -> Tensor:
    return today(input, dim, index, source.to(input).expand(index.shape))
