"""Torch's storages, whose interface has changed from 1.13 on."""

from collections.abc import Callable
from typing import Any

import torch

storage_of: Callable[[torch.Tensor], Any] = (
    getattr(torch.Tensor, "untyped_storage", None) or torch.Tensor._storage  # type: ignore[attr-defined]
)
# Tensor.storage warns from 2.0 on.
typed_storage_of: Callable[[torch.Tensor], Any] = getattr(
    torch.Tensor, "_typed_storage", torch.Tensor.storage
)


def untyped(storage: Any) -> Any:
    """Like TypedStorage.untyped, which warns."""
    if not isinstance(storage, torch.TypedStorage):
        return storage
    members = vars(storage)
    return members["_untyped_storage" if "_untyped_storage" in members else "_storage"]


def count_tensors(storage: Any) -> int | None:
    """How many tensors are on a storage, or None where torch cannot tell."""
    if not hasattr(torch._C, "_storage_Use_Count"):
        return None
    return int(torch._C._storage_Use_Count(storage._cdata)) - 1  # one is the Python object


def try_resize(storage: Any, nbytes: int) -> bool:
    """Return False if the storage is fixed."""
    # One in shared memory claims to be resizable, and then crashes.
    if storage.is_shared() and storage.device.type == "cpu":
        return False
    try:
        storage.resize_(nbytes)
    except RuntimeError as error:
        if "not resizable" in str(error):
            return False
        raise
    return True
