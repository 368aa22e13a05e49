"""A tensor without dimensions took the index 0."""

from __future__ import annotations

from th_compat._old.conditions import Kind, argument
from th_compat._old.releases import between
from th_compat._old.rule import Function, Rule
from th_compat._old.today import Tensor

rule = Rule(__name__)
scalars = rule.change(
    between("0.4.0", "0.4", "torch 1.0"),
    "`loss.data[0]` gave the value of a loss.",
    shown_by="*.data[0]",
).by_result()


@scalars.wraps("torch.Tensor.__getitem__", when=argument(1, Kind.INT))
def first(today: Function, tensor: Tensor, key: int) -> object:
    if key or tensor.dim():
        return today(tensor, key)
    scalars.note()
    return today(tensor, ...)
