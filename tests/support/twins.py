"""Runs one call on th_compat's tensors and on torch's copies of them, and compares the outcomes."""

from __future__ import annotations

import functools
import warnings
from dataclasses import dataclass

import torch
from support.random_calls import FORMATS, Constant, Ref

import th_compat as th


@dataclass
class Outcome:
    error: Exception | None
    result: object  # numbers as they are, and tensors as their positions in `tensors`
    warned: bool
    tensors: list


def dtype_name(tensor):
    return str(tensor.dtype).rpartition(".")[2]


def storage_owner(tensor, tensors):
    storage = tensor.untyped_storage()
    return next(i for i, other in enumerate(tensors) if other.untyped_storage() is storage)


def torch_twins(tensors):
    """Return torch tensors with the same geometry, bytes and sharing."""
    twins = []
    for tensor in tensors:
        owner, device = storage_owner(tensor, tensors), str(tensor.device)
        if owner < len(twins):
            storage = twins[owner].untyped_storage()
        elif tensor.is_meta:
            storage = torch.UntypedStorage(tensor.untyped_storage().nbytes(), device=device)
        else:
            storage = torch.tensor(tensor.untyped_storage().tolist(), dtype=torch.uint8)
            storage = storage.untyped_storage()
        twin = torch.empty(0, dtype=getattr(torch, dtype_name(tensor)), device=device)
        twin.set_(storage, 0, [0], [1])
        twins.append(twin.as_strided_(tensor.shape, tensor.stride(), tensor.storage_offset()))
    return twins


def run(library, tensors, call):
    def resolve(value):
        if isinstance(value, Ref):
            return tensors[value.index].untyped_storage() if value.storage else tensors[value.index]
        if isinstance(value, list):
            return [resolve(item) for item in value]
        return getattr(library, value.name) if isinstance(value, Constant) else value

    def place(result):
        if isinstance(result, (list, tuple)):
            return [place(item) for item in result]
        if not isinstance(result, library.Tensor):
            return result
        if not any(result is known for known in tensors):
            tensors.append(result)
        return Ref(next(i for i, known in enumerate(tensors) if known is result))

    path, args, kwargs = call
    tensors = list(tensors)
    is_method = hasattr(th.Tensor, path)
    function = functools.reduce(getattr, path.split("."), library.Tensor if is_method else library)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = function(*resolve(args), **{k: resolve(v) for k, v in kwargs.items()})
        except (RuntimeError, IndexError, ValueError, TypeError, AssertionError) as error:
            return Outcome(error, None, False, tensors)
    warned = any("was resized" in str(warning.message) for warning in caught)
    return Outcome(None, place(result), warned, tensors)


def layouts(library, tensors):
    return [
        {
            "dtype": dtype_name(tensor),
            "device": tensor.device.type,
            "shape": tuple(tensor.shape),
            "stride": tensor.stride(),
            "offset": tensor.storage_offset(),
            "nbytes": tensor.untyped_storage().nbytes(),
            "owner": storage_owner(tensor, tensors),
            "formats": [tensor.is_contiguous(memory_format=getattr(library, f)) for f in FORMATS],
        }
        for tensor in tensors
    ]


def storage_bytes(tensor):
    if tensor.is_meta:
        return b""
    if isinstance(tensor, th.Tensor):
        return bytes(tensor.untyped_storage().tolist())
    return bytes(torch.empty(0, dtype=torch.uint8).set_(tensor.untyped_storage()).tolist())


def is_corrupt(tensor):
    numbers = (*tensor.shape, *tensor.stride())
    if min(numbers, default=0) < 0:
        return True
    last = sum((n - 1) * step for n, step in zip(tensor.shape, tensor.stride(), strict=True))
    needed = (tensor.storage_offset() + last + 1) * tensor.element_size()
    return 0 not in tensor.shape and needed > tensor.untyped_storage().nbytes()


def builtin_class(error):
    return next(kind for kind in type(error).__mro__ if kind.__module__ == "builtins")


def settle(tensors):
    """Give every element a small value, so that no later cast is out of range or reads garbage."""
    for tensor in tensors:
        if not tensor.is_meta:
            whole = tensor.new().set_(tensor.untyped_storage().fill_(0))
            whole.copy_(th.tensor([(7 * i + 3) % 100 for i in range(len(whole))]))


def overlaps_itself(tensor):
    """Say whether two elements may share an address, so that a write depends on its order."""
    reach = 0
    for step, size in sorted(zip(tensor.stride(), tensor.shape, strict=True)):
        if size > 1 and 0 < step <= reach:
            return True
        reach += step * max(size - 1, 0)
    return False
