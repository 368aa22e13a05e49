"""`x[key]` and loops over a tensor."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from th_compat._old.journal import note
from th_compat._old.reading import patterns as rules
from th_compat._old.tensors import kinds
from th_compat._old.tensors.arithmetic import (
    apart_from,
    as_mask,
    broadcasts,
    expands_to,
    paired_with,
)
from th_compat._old.tensors.kinds import HAS_VARIABLES
from th_compat._old.tensors.operations import Operation


def _todays_key(tensor: Tensor, key: Any) -> Any:
    if type(key) is int:
        if not tensor.dim() and key == 0:
            note(rules.SCALAR_INDEX)
            return ...
        return key
    if isinstance(key, list) and any(isinstance(each, slice | list | Tensor) for each in key):
        is_numbers = all(isinstance(each, Tensor) and not each.dim() for each in key)
        key = [int(each) for each in key] if is_numbers and len(key) >= 32 else tuple(key)
    return tuple(map(_todays_index, key)) if type(key) is tuple else _todays_index(key)


def _todays_index(index: Any) -> Any:
    """A tensor of bytes was a mask, but an array of them held positions."""
    if isinstance(index, np.ndarray) and index.dtype == np.uint8:
        return index.astype(np.int64)
    return as_mask(index)


def _is_whole_mask(key: Any) -> bool:
    """In torch 0.3, a mask that stood alone chose elements, never rows."""
    return HAS_VARIABLES and isinstance(key, Tensor) and key.dtype is torch.bool


def _fitted(tensor: Tensor, mask: Tensor) -> Tensor:
    if mask.shape == tensor.shape:
        return mask
    if mask.numel() == tensor.numel():
        return paired_with(tensor, mask)
    is_broadcast = kinds.kind_of(tensor) and broadcasts(tensor, mask)
    return mask.expand_as(tensor) if is_broadcast else mask


def _get(tensor: Tensor, key: Any) -> Any:
    key = _todays_key(tensor, key)
    return tensor[_fitted(tensor, key) if _is_whole_mask(key) else key]


def _fill(tensor: Tensor, mask: Tensor, value: Any) -> Tensor:
    """The elements of an expanded tensor share a place, which any one of them fills."""
    place = tensor
    for axis, stride in enumerate(tensor.stride()):
        if not stride and tensor.size(axis) > 1:
            place, mask = place.narrow(axis, 0, 1), mask.any(axis, keepdim=True)
    place.masked_fill_(mask, value)
    return tensor


def _set(tensor: Tensor, key: Any, value: Any) -> Tensor:
    key = _todays_key(tensor, key)
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, np.ndarray):
        value = torch.tensor(value.copy(), dtype=tensor.dtype, device=tensor.device)
    if _is_whole_mask(key):
        key = _fitted(tensor, key)
        if isinstance(value, Tensor) and value.numel() > 1 and key.shape == tensor.shape:
            return tensor.masked_scatter_(key, value)
    elif HAS_VARIABLES and isinstance(value, Tensor) and value.dim():
        place = tensor.detach()[key]
        if not expands_to(place.shape, value):
            value = paired_with(place, value)
    is_fill = isinstance(key, Tensor) and key.dtype is torch.bool and not isinstance(value, Tensor)
    if is_fill and key.shape == tensor.shape:
        return _fill(tensor, key, value)
    tensor[key] = apart_from(tensor, value)
    return tensor


get_item = Operation("getitem", _get)
set_item = Operation("setitem", _set)


class Items:
    """Stands for a tensor between the program's square brackets."""

    __slots__ = ("_tensor",)

    def __init__(self, tensor: Tensor) -> None:
        self._tensor = tensor

    def __getitem__(self, key: Any) -> Any:
        return get_item(self._tensor, key)

    def __setitem__(self, key: Any, value: Any) -> None:
        set_item(self._tensor, key, value)


class Elements(Items, Sequence[Any]):
    """Stands for a tensor in a library that treats it as a list."""

    def __len__(self) -> int:
        return len(self._tensor)


def rows(tensor: Tensor) -> Iterable[Any]:
    """What a loop over the tensor sees. Each is read when its turn comes, as it was."""
    if not tensor.dim() or not (HAS_VARIABLES or tensor.requires_grad):
        return tensor
    return (get_item(tensor, index) for index in range(len(tensor) if tensor.numel() else 0))
