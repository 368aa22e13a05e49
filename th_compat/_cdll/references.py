"""Keeps C from dropping the reference that a Python object holds."""

from __future__ import annotations

import contextlib
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from th_compat._lib import Pointer, address, lib
from th_compat._storage import Storage
from th_compat._tensor import Tensor
from th_compat._untyped import THTensor_free

Call = Callable[[], Any]

# The references that calls such as THFloatTensor_retain(tensor) added, by address.
_added: Counter[int] = Counter()


def _retain(value: Tensor | Storage) -> tuple[Pointer, Callable[[Pointer], None]]:
    if isinstance(value, Tensor):
        lib.thx_tensor_retain(value._ptr)
        return value._ptr, lib.thx_tensor_free
    lib.thx_storage_retain(value._ptr)
    return value._ptr, lib.thx_storage_free


def _count_retain(call: Call, value: Tensor | Storage) -> Any:
    result = call()
    _added[address(value._ptr)] += 1
    return result


def _lend(call: Call, value: Tensor | Storage) -> Any:
    """Give the call a reference of its own to consume."""
    pointer, free = _retain(value)
    with contextlib.ExitStack() as undo:
        undo.callback(free, pointer)
        result = call()
        if not result:  # a thx_ function fails by its status
            undo.pop_all()
    return result


def _free(call: Call, value: Tensor | Storage) -> Any:
    key = address(value._ptr)
    if isinstance(value, Tensor) and lib.thx_tensor_use_count(value._ptr) == 1:
        _added.pop(key, None)  # C, or a call by address, has dropped those references already
    if key in _added:
        result = call()
        _added[key] -= 1
        if not _added[key]:
            del _added[key]
        return result
    if isinstance(value, Storage):
        raise TypeError("Python owns this storage's reference: `del` the object to drop it")
    _lend(call, value)
    return THTensor_free(value)


_RULES = {
    "retain": _count_retain,
    "free": _free,
    "freeCopyTo": _free,
    "stealAndSetStoragePtr": _lend,
    "steal_storage": _lend,
}


def call_safely(name: str, call: Call, args: Sequence[Any]) -> Any:
    """Make the call to TH's function `name`, minding any reference that it adds or consumes."""
    owner, _, verb = name.partition("Tensor_" if "Tensor_" in name else "Storage_")
    if name.startswith(("thx_tensor_", "thx_storage_")):
        verb = name.split("_", 2)[2]
    rule = _RULES.get(verb)
    if rule is None:
        return call()
    value = args[1 if rule is _lend or owner.startswith("THCuda") else 0]  # after THC's state
    return rule(call, value) if isinstance(value, (Tensor, Storage)) else call()
