"""Results as fresh tensors or in `out=`: clone_arg, resize_out_helper and copy_arg."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from typing import Any

from th_compat._layout import contiguous_format
from th_compat._lib import lib
from th_compat._methods import names as naming
from th_compat._methods.state import pointer_of
from th_compat._tensor import Tensor


def clone_arg(result: Any) -> Any:
    """Return a contiguous copy of a tensor, or of each tensor in a tuple."""
    if isinstance(result, tuple):
        return tuple(map(clone_arg, result))
    return result.clone(memory_format=contiguous_format)


def resize_out_helper(out: Tensor, result: Tensor) -> None:
    if out.shape != result.shape:
        out.resize_(result.shape)


def copy_arg(out: Tensor, result: Tensor) -> None:
    out.copy_(result)


def _check_out(out: Tensor, result: Tensor) -> None:
    pointer_of(out, "out")
    if out.dtype is not result.dtype:
        raise RuntimeError(
            f"Expected out tensor to have dtype {result.dtype._c_name}, "
            f"but got {out.dtype._c_name} instead"
        )
    if out.device != result.device:
        raise RuntimeError(
            f"Expected out tensor to have device {result.device}, but got {out.device} instead"
        )
    if out._names:
        naming.check_resize(out._names, out.shape, result.shape, None)
        if result._names:
            naming.check_output(out._names, result._names)


def _warn_of_resize(out: Tensor, result: Tensor) -> None:
    if out.shape != result.shape and out.numel():
        warnings.warn(
            "An output with one or more elements was resized since it had shape "
            f"{list(out.shape)}, which does not match the required output shape "
            f"{list(result.shape)}. To reuse an out tensor quietly, call resize_(0) on it first.",
            stacklevel=4,
        )


class _Undo:
    """What it takes to put an output back as it was."""

    def __init__(self, out: Tensor) -> None:
        self.out, self.names, self.view = out, out._names, out.rename(None)
        self.storage = out.untyped_storage() if out.has_storage() else None
        self.nbytes = self.storage.nbytes() if self.storage is not None else 0
        self.values: Tensor | None = None

    def restore_values(self) -> None:
        if self.values is not None:
            self.out.copy_(self.values)

    def restore_geometry(self) -> None:
        self.out._names = None
        self.out.set_(self.view)
        self.out._names = self.names
        if self.storage is not None and self.storage.nbytes() != self.nbytes:
            self.storage.resize_(self.nbytes)


def _write_all(outs: Sequence[Tensor], results: Sequence[Tensor]) -> None:
    undos = [_Undo(out) for out in outs]
    try:
        for out, result in zip(outs, results, strict=True):
            resize_out_helper(out, result)
        for undo, result in zip(undos, results, strict=True):
            # A copy that fails writes nothing, so the last output needs no backup.
            backup = None if undo is undos[-1] else undo.out.clone()
            copy_arg(undo.out, result)
            undo.values = backup
    except Exception:
        for undo in reversed(undos):
            undo.restore_values()
        for undo in reversed(undos):
            undo.restore_geometry()
        raise


def write_out(out: Any, result: Any) -> Tensor | None:
    """Resize and fill `out`, a tensor or a list of them. A refusal changes none of them.

    `result` may be a view, even of `out` itself.
    """
    if type(result) is not tuple:
        if (
            type(out) is Tensor
            and not (out._names or result._names)
            and lib.thx_glue_copy_if_alike(out._ptr, result._ptr)
        ):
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
