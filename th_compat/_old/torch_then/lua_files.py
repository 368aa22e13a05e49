"""torch.utils.serialization, whose `load_lua` read the files of Torch7."""

from __future__ import annotations

from typing import Any

import torch
from torch.utils.dlpack import from_dlpack

import th_compat
from th_compat._old.rule import OldIdiomError
from th_compat._old.scope import here

__all__ = ["TorchObject", "load_lua"]


class Table(dict[Any, Any]):
    """A Lua table. Its fields are attributes too, and one that it lacks is None."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return self.get(name)


class TorchObject(Table):
    """An object of a Lua class. A layer has its weights, but cannot be run."""

    def __init__(self, typename: str) -> None:
        self._typename = typename

    def torch_typename(self) -> str:
        return self._typename

    def forward(self, *inputs: Any) -> None:
        raise OldIdiomError(f"{here()}running {self._typename} needs torch.legacy, which is gone.")

    updateOutput = __call__ = forward


def _shallow_form(value: Any) -> Any:
    """The torch form of a value. A container is still empty."""
    if isinstance(value, th_compat.Tensor):
        return from_dlpack(value)
    if isinstance(value, th_compat.TypedStorage):
        return getattr(torch, type(value).__name__)(value.tolist())
    if isinstance(value, th_compat.T7Object):
        return TorchObject(value.class_name)
    return Table() if isinstance(value, dict) else [] if isinstance(value, list) else value


def load_lua(filename: str, long_size: int | None = None, **ignored: Any) -> Any:
    # Not by recursion: the tables of a file may form a circle, or nest deeply.
    forms: dict[int, Any] = {}
    unfilled: list[Any] = []

    def form(value: Any) -> Any:
        if id(value) not in forms:
            forms[id(value)] = _shallow_form(value)
            unfilled.append(value)
        return forms[id(value)]

    loaded = th_compat.load_t7(filename, long_size=long_size or 8)
    result = form(loaded)
    while unfilled:
        value = unfilled.pop()
        if isinstance(value, dict):
            form(value).update({key: form(each) for key, each in value.items()})
        elif isinstance(value, list):
            form(value).extend(map(form, value))
    return result
