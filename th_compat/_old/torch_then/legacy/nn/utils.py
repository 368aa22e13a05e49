"""torch.legacy.nn.utils: helpers on tables of tensors, for the layers that programs wrote."""

from __future__ import annotations

import torch
from torch import Tensor

from th_compat._nn.layers.tables import FlattenTable
from th_compat._nn.module import Value
from th_compat._old.scope import as_program
from th_compat._old.torch_then.thnn.fields import each_tensor

Cache = dict[object, Tensor]


def whole_storage(tensor: Tensor) -> Tensor:
    return tensor.new_empty(0).set_(tensor.untyped_storage())


def recursiveType(param: Value, type: str, tensorCache: Cache | None = None) -> Value:
    """Convert tensors, and those in lists and layers. What shared a storage still does."""
    cache = {} if tensorCache is None else tensorCache
    if isinstance(param, list):
        return [recursiveType(each, type, cache) for each in param]
    if not isinstance(param, Tensor):
        if callable(getattr(param, "updateGradInput", None)):
            param.type(type, cache)
        return param
    like = as_program(getattr, torch.empty(0), "type")(type)  # `--cpu` may keep it on the cpu
    dtype = like.dtype if param.is_floating_point() else param.dtype
    if (dtype, like.device) == (param.dtype, param.device) or not param.numel():
        return param.to(like.device, dtype)
    if param not in cache:  # as a key, the tensor also keeps its storage's address taken
        if (address := param.untyped_storage().data_ptr()) not in cache:
            cache[address] = whole_storage(param).to(like.device, dtype)
        cache[param] = cache[address].as_strided(
            param.shape, param.stride(), param.storage_offset()
        )
    return cache[param]


def recursiveResizeAs(t1: Value, t2: Value) -> tuple[Value, Value]:
    if isinstance(t2, Tensor):
        return (t1 if isinstance(t1, Tensor) else t2.new_empty(0)).resize_(t2.shape), t2
    t1 = t1 if isinstance(t1, list) else [t1]
    padded = t1 + [None] * len(t2)
    t1[:] = [recursiveResizeAs(padded[at], each)[0] for at, each in enumerate(t2)]
    return t1, t2


def recursiveFill(t2: Value, val: float) -> Value:
    return each_tensor(lambda each: each.fill_(val), t2)


def recursiveAdd(t1: Value, val: Value = 1, t2: Value = None) -> tuple[Value, Value]:
    val, t2 = (1, val) if t2 is None else (val, t2)
    for total, each in zip(FlattenTable(t1), FlattenTable(t2), strict=False):
        total.add_(each, alpha=val)
    return t1, t2


def recursiveCopy(t1: Value, t2: Value) -> tuple[Value, Value]:
    t1 = recursiveResizeAs(t1, t2)[0]
    for copy, each in zip(FlattenTable(t1), FlattenTable(t2), strict=True):
        copy.copy_(each)
    return t1, t2


def addSingletondimension(*args: Value) -> Value:
    *view, tensor, dim = args
    return view[0].set_(tensor.unsqueeze(dim)) if view else tensor.unsqueeze(dim)


def contiguousView(output: Tensor | None, input: Tensor, *sizes: Value) -> Value:
    view: Value = input.contiguous().view(*sizes)
    return view if output is None else output.set_(view)


def clear(self: object, *names: Value) -> Value:
    for name in names[0] if names and isinstance(names[0], list) else names:
        if hasattr(self, name):
            value = getattr(self, name)
            empty = value.new_empty(0) if isinstance(value, Tensor) else None
            setattr(self, name, [] if isinstance(value, list) else empty)
    return self
