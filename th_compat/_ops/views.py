"""The table of view operators, and the `*_copy` functions derived from it."""

from __future__ import annotations

from collections.abc import Callable

from th_compat._lib import lib
from th_compat._methods import names as naming
from th_compat._methods.state import pointer_of
from th_compat._ops import quirks
from th_compat._ops.out import clone_arg, write_out
from th_compat._tensor import Tensor, tensor_from_pointer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _unnamed(input: Tensor, operation: str) -> Any:
    pointer = pointer_of(input, "input")
    if input.has_names():
        raise naming.unsupported(operation)
    return pointer


def view_as_real(input: Tensor) -> Tensor:
    """Return a view of a complex tensor, with the two parts along a new last dimension."""
    return tensor_from_pointer(lib.thx_tensor_view_as_real(_unnamed(input, "view_as_real")))


def view_as_complex(input: Tensor) -> Tensor:
    """Return a complex view of a real tensor whose last dimension holds the two parts."""
    return tensor_from_pointer(lib.thx_tensor_view_as_complex(_unnamed(input, "view_as_complex")))


def split(tensor: Tensor, split_size_or_sections: Any, dim: int | str = 0) -> tuple[Tensor, ...]:
    """Return `tensor.split(...)`. As in torch, the parameters have names of their own."""
    pointer_of(tensor, "tensor")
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
    "slice": (Tensor._slice, ".Tensor(int dim=0, int? start=None, int? end=None, int step=1)"),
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
# The views of one shape, as C functions. They spare a well-formed `out` the making of a Tensor.
_SHAPE_VIEWS = {
    "expand": lib.thx_glue_expand,
    "permute": lib.thx_glue_permute,
    "view": lib.thx_glue_view,
}
_move_if_alike = lib.thx_glue_move_if_alike


def _derive_copy(name: str) -> Callable[..., Any]:
    view_to_write: Callable[..., Any] = _VIEWS_TO_COPY.get(name) or VIEWS[name][0]
    view_to_clone: Callable[..., Any] = view_to_write
    if name == "as_strided":
        view_to_clone = quirks.as_strided_to_clone
    shape_view = _SHAPE_VIEWS.get(name)

    def view_copy(input: Tensor, *args: Any, out: Any = None, **kwargs: Any) -> Any:
        if type(input) is not Tensor:
            pointer_of(input, "input")
        if out is None:
            return clone_arg(view_to_clone(input, *args, **kwargs))
        if (
            shape_view
            and len(args) == 1
            and type(args[0]) is tuple
            and type(out) is Tensor
            and not (kwargs or input._names or out._names)
            and _move_if_alike(out._ptr, shape_view(input._ptr, args[0]))
        ):
            return out
        return write_out(out, view_to_write(input, *args, **kwargs))

    view_copy.__name__ = view_copy.__qualname__ = f"{name}_copy"
    view_copy.__module__ = "th_compat"
    view_copy.__doc__ = (
        f"Return what the view `{name}` shows, as contiguous copies or written to `out`.\n\n"
        f"The arguments after `input` are those of th_compat.ops.aten.{name}."
    )
    return view_copy


VIEW_COPIES = {name: _derive_copy(name) for name in VIEWS}


def as_function(method: Callable[..., Any]) -> Callable[..., Any]:
    """Return a method of Tensor as a function of the package, as torch has it."""
    name = method.__name__

    def function(input: Tensor, *args: Any, **kwargs: Any) -> Any:
        if not isinstance(input, Tensor):
            pointer_of(input, "input")
        return getattr(input, name)(*args, **kwargs)

    function.__name__ = function.__qualname__ = name
    function.__module__ = "th_compat"
    function.__doc__ = f"Return `input.{name}(...)`."
    return function
