"""The table of view operators, and the `*_copy` functions derived from it."""

from __future__ import annotations

import operator
from collections.abc import Callable

from th_compat import _native
from th_compat._native import require_tensor
from th_compat._ops import quirks
from th_compat._ops.out import clone_arg, write_out
from th_compat._tensor.tensor import Tensor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


_INT64_MAX = (1 << 63) - 1


def view_as_real(input: Tensor) -> Tensor:
    """Return a view of a complex tensor, with the two parts along a new last dimension."""
    return require_tensor(input, "input")._view_as_real()


def view_as_complex(input: Tensor) -> Tensor:
    """Return a complex view of a real tensor whose last dimension holds the two parts."""
    return require_tensor(input, "input")._view_as_complex()


def _clamped(bound: Any, default: int) -> int:
    return default if bound is None else max(-_INT64_MAX, min(operator.index(bound), _INT64_MAX))


def _slice(
    self: Tensor, dim: int = 0, start: int | None = None, end: int | None = None, step: int = 1
) -> Tensor:
    return self._range(dim, _clamped(start, 0), _clamped(end, _INT64_MAX), _clamped(step, 1))


def split(tensor: Tensor, split_size_or_sections: Any, dim: int | str = 0) -> tuple[Tensor, ...]:
    """Return `tensor.split(...)`. As in torch, the parameters have names of their own."""
    require_tensor(tensor, "tensor")
    return tensor.split(split_size_or_sections, dim)


# Each view, and what follows its name in the schema of each overload.
VIEWS: dict[str, tuple[Any, ...]] = {
    "alias": (Tensor.detach, "()"),
    "as_strided": (Tensor.as_strided, "(int[] size, int[] stride, int? storage_offset=None)"),
    "detach": (Tensor.detach, "()"),
    "diagonal": (Tensor.diagonal, "(int offset=0, int dim1=0, int dim2=1)"),
    "expand": (Tensor.expand, "(int[] size, *, bool implicit=False)"),
    "narrow": (Tensor.narrow, "(int dim, int start, int length)"),
    "permute": (Tensor.permute, "(int[] dims)"),
    "select": (Tensor.select, ".int(int dim, int index)"),
    "slice": (_slice, ".Tensor(int dim=0, int? start=None, int? end=None, int step=1)"),
    "split": (Tensor.split, ".Tensor(int split_size, int dim=0)[]"),
    "split_with_sizes": (Tensor.split_with_sizes, "(int[] split_sizes, int dim=0)[]"),
    "squeeze": (Tensor.squeeze, "()", ".dim(int dim)", ".dims(int[] dim)"),
    "t": (Tensor.t, "()"),
    "transpose": (Tensor.transpose, ".int(int dim0, int dim1)"),
    "unbind": (Tensor.unbind, ".int(int dim=0)[]"),
    "unfold": (Tensor.unfold, "(int dimension, int size, int step)"),
    "unsqueeze": (Tensor.unsqueeze, "(int dim)"),
    "view": (Tensor.view, "(int[] size)", ".dtype(ScalarType dtype)"),
    "view_as_complex": (view_as_complex, "()"),
    "view_as_real": (view_as_real, "()"),
}
_VIEWS_TO_COPY: dict[str, Callable[..., Any]] = {
    "narrow": quirks.narrow_to_copy,
    "view": quirks.view_to_copy,
}


def _derive_copy(name: str) -> Callable[..., Any]:
    view_to_write: Callable[..., Any] = _VIEWS_TO_COPY.get(name) or VIEWS[name][0]
    view_to_clone: Callable[..., Any] = view_to_write
    if name == "as_strided":
        view_to_clone = quirks.as_strided_to_clone

    def view_copy(input: Tensor, *args: Any, out: Any = None, **kwargs: Any) -> Any:
        if type(input) is not Tensor:
            require_tensor(input, "input")
        if out is None:
            return clone_arg(view_to_clone(input, *args, **kwargs))
        return write_out(out, view_to_write(input, *args, **kwargs))

    view_copy.__name__ = view_copy.__qualname__ = f"{name}_copy"
    view_copy.__module__ = "th_compat"
    view_copy.__doc__ = (
        f"Return what the view `{name}` shows, as contiguous copies or written to `out`.\n\n"
        f"The arguments after `input` are those of th_compat.ops.aten.{name}."
    )
    return view_copy


VIEW_COPIES = {name: _derive_copy(name) for name in VIEWS}
# C has quicker forms of a few. They fall back on the ones above.
_native.register(view_copies=dict(VIEW_COPIES))
VIEW_COPIES.update(
    {name: getattr(_native, f"{name}_copy") for name in ("expand", "permute", "view")}
)


def as_function(method: Callable[..., Any]) -> Callable[..., Any]:
    """Return a method of Tensor as a function of the package, as torch has it."""
    name = method.__name__

    def function(input: Tensor, *args: Any, **kwargs: Any) -> Any:
        if not isinstance(input, Tensor):
            require_tensor(input, "input")
        return getattr(input, name)(*args, **kwargs)

    function.__name__ = function.__qualname__ = name
    function.__module__ = "th_compat"
    function.__doc__ = f"Return `input.{name}(...)`."
    return function
