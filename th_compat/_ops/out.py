"""Results as fresh tensors or in `out=`: clone_arg, resize_out_helper and copy_arg."""

from __future__ import annotations

import contextlib
import warnings
from collections.abc import Iterator, Sequence

from th_compat._native import copy_if_alike, require_tensor
from th_compat._tensor import names as naming
from th_compat._tensor.layout import contiguous_format
from th_compat._tensor.storage import Storage, TypedStorage, UntypedStorage
from th_compat._tensor.tensor import Tensor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def clone_arg(result: Any) -> Any:
    """Return a contiguous copy of a tensor, or of each tensor in a tuple."""
    if isinstance(result, tuple):
        return tuple(map(clone_arg, result))
    return result.clone(memory_format=contiguous_format)


def resize_out_helper(out: Tensor, result: Tensor) -> None:
    out.resize_(result.shape)


def copy_arg(out: Tensor, result: Tensor) -> None:
    out.copy_(result)


def is_expanded(tensor: Tensor) -> bool:
    """Say whether a stride of 0 repeats elements, so that a copy into the tensor is refused."""
    repeats = (
        size > 1 and not step for size, step in zip(tensor.shape, tensor.stride(), strict=True)
    )
    return any(repeats) and tensor.numel() > 0


def _check_out(out: Tensor, result: Tensor) -> None:
    require_tensor(out, "out")
    if out.dtype is not result.dtype:
        raise RuntimeError(
            f"Expected out tensor to have dtype {result.dtype._c_name}, "
            f"but got {out.dtype._c_name} instead"
        )
    if out.device != result.device:
        raise RuntimeError(
            f"Expected out tensor to have device {result.device}, but got {out.device} instead"
        )
    if out._names and out.has_names():
        naming.check_resize(out._names, out.shape, result.shape, None)
        if result._names:
            naming.check_output(out._names, result._names)
    if out.shape == result.shape and is_expanded(out):
        copy_arg(out, result.clone())  # for its refusal, ahead of any for the later outputs


def _warn_of_resize(out: Tensor, result: Tensor) -> None:
    if out.shape != result.shape and out.numel():
        warnings.warn(
            "An output with one or more elements was resized since it had shape "
            f"{list(out.shape)}, which does not match the required output shape "
            f"{list(result.shape)}. To reuse an out tensor quietly, call resize_(0) on it first.",
            stacklevel=4,
        )


@contextlib.contextmanager
def undo_growth(holders: Sequence[Tensor | Storage]) -> Iterator[None]:
    """Give the storages their sizes back if the block raises."""
    storages = [
        each.untyped() for each in holders if isinstance(each, TypedStorage | UntypedStorage)
    ]
    storages += [
        each.untyped_storage()
        for each in holders
        if isinstance(each, Tensor) and each.has_storage()
    ]
    sizes = [storage.nbytes() for storage in storages]
    try:
        yield
    except BaseException:
        for storage, nbytes in zip(storages, sizes, strict=True):
            if storage.nbytes() != nbytes:
                storage.resize_(nbytes)
        raise


def _write_all(outs: Sequence[Tensor], results: Sequence[Tensor]) -> None:
    with undo_growth(outs), contextlib.ExitStack() as undo:
        for out, result in zip(outs, results, strict=True):
            undo.callback(setattr, out, "_names", out._names)
            if out.shape != result.shape:
                before = out.detach()
                resize_out_helper(out, result)
                undo.callback(out.set_, before)
        for count, (out, result) in enumerate(zip(outs, results, strict=True), 1):
            # A copy that fails writes nothing, so the last output needs no backup.
            backup = out.clone() if count < len(outs) else None
            copy_arg(out, result)
            if backup is not None:
                undo.callback(out.copy_, backup)
        undo.pop_all()


def write_out(out: Any, result: Any) -> Any:
    """Resize and fill `out`, a tensor or a list of them. A refusal changes none of them.

    `result` may be a view, even of `out` itself.
    """
    if type(result) is not tuple:
        if copy_if_alike(out, result):
            return out
        outs, results = [out], [result]
    elif not isinstance(out, (list, tuple)):
        raise TypeError(f"out must be a list or tuple of tensors, not {type(out).__name__}")
    elif len(out) != len(result):
        raise RuntimeError(f"expected an out= argument of size {len(result)}, got size {len(out)}")
    else:
        outs, results = list(out), list(result)
    for each, wanted in zip(outs, results, strict=True):
        _check_out(each, wanted)
    for each, wanted in zip(outs, results, strict=True):
        _warn_of_resize(each, wanted)
    _write_all(outs, clone_arg(tuple(results)))
    return None if type(result) is tuple else outs[0]
