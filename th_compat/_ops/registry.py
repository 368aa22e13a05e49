"""The `aten` operators. The copying, functional and out= forms are derived from two tables."""

from __future__ import annotations

import types
from collections.abc import Callable
from typing import Any

from th_compat import _native
from th_compat._ops import quirks
from th_compat._ops.out import is_expanded, undo_growth, write_out
from th_compat._ops.schema import Operator, Overload
from th_compat._ops.views import VIEW_COPIES, VIEWS
from th_compat._tensor.storage import Storage
from th_compat._tensor.tensor import Tensor

aten: Any = types.SimpleNamespace()


def _clone_with_storage(self: Tensor) -> Tensor:
    """Copy the whole storage, so as to keep the strides and the offset."""
    if is_expanded(self):
        return self.clone()
    storage = self.storage().clone()
    offset = self.storage_offset() if storage.size() or self.is_meta else 0
    result = self.new().set_(storage, offset, self.shape, self.stride())
    result._names = self._names
    return result


_FORMAT = "*, MemoryFormat? memory_format=None"
_GEOMETRY = "int storage_offset, int[] size, int[] stride=[]"
_OPTIONS = "ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None"

# Each in-place method, how its functional form makes the tensor to change, and its overloads.
_IN_PLACE: dict[str, tuple[Any, ...]] = {
    "resize": (Tensor.clone, f"(int[] size, {_FORMAT})"),
    "resize_as": (quirks.clone_to_resize_as, f"(Tensor the_template, {_FORMAT})"),
    "set": (
        Tensor.clone,
        "()",
        ".source_Storage(Storage source)",
        f".source_Storage_storage_offset(Storage source, {_GEOMETRY})",
        ".source_Tensor(Tensor source)",
        f".source_Tensor_storage_offset(Tensor source, {_GEOMETRY})",
    ),
    "copy": (_clone_with_storage, "(Tensor src, bool non_blocking=False)"),
    "fill": (quirks.blank_like, ".Scalar(Scalar value)", ".Tensor(Tensor value)"),
    "zero": (quirks.blank_like, "()"),
}


def _register(schema: str, kernel: Callable[..., Any]) -> None:
    name = schema.partition("(")[0].partition(".")[0]
    vars(aten).setdefault(name, Operator())._add(Overload(f"aten::{schema}", kernel))


def _schema(name: str, entry: str, self_type: str, out_type: str = "") -> str:
    """Complete a table's entry. A trailing [] marks a list of results."""
    overload, _, rest = entry.partition("(")
    parameters, _, many = rest.partition(")")
    listed = [f"{self_type} self", *filter(None, parameters.split(", "))]
    returns = self_type.replace(" -> *", "") + many
    if out_type:
        overload = f"{overload}_out" if overload else ".out"
        listed += [*["*"] * ("*" not in listed), f"{out_type}{many} out"]
        returns = "()" if many else out_type
    return f"{name}{overload}({', '.join(listed)}) -> {returns}"


def _register_with_out(name: str, entry: str, kernel: Callable[..., Any]) -> None:
    _register(_schema(name, entry, "Tensor"), kernel)
    _register(_schema(name, entry, "Tensor", "Tensor(a!)"), kernel)


def _derive_functional(method: str, prepare: Callable[[Tensor], Tensor]) -> Callable[..., Any]:
    def functional(self: Tensor, *args: Any, out: Tensor | None = None, **kwargs: Any) -> Any:
        sources = [arg for arg in args if isinstance(arg, (Tensor, Storage)) and method == "set_"]
        with undo_growth(sources):
            result = getattr(prepare(self), method)(*args, **kwargs)
            return result if out is None else write_out(out, result)

    return functional


def _method(name: str) -> Callable[..., Any]:
    return lambda self, *args, **kwargs: getattr(self, name)(*args, **kwargs)


def _register_all() -> None:
    for name, (view, *entries) in VIEWS.items():
        for entry in entries:
            self_type = "Tensor(a -> *)" if entry.endswith("[]") else "Tensor(a)"
            _register(_schema(name, entry, self_type), view)
            _register_with_out(f"{name}_copy", entry, VIEW_COPIES[name])
    for name, (prepare, *entries) in _IN_PLACE.items():
        for entry in entries:
            _register(_schema(f"{name}_", entry, "Tensor(a!)"), _method(f"{name}_"))
            _register_with_out(name, entry, _derive_functional(f"{name}_", prepare))
    _register_with_out("clone", f"({_FORMAT})", _derive_functional("clone", _method("detach")))
    _register(
        f"empty.memory_format(int[] size, *, {_OPTIONS}, {_FORMAT[3:]}) -> Tensor",
        _native.empty,
    )
    _register(
        f"empty_strided(int[] size, int[] stride, *, {_OPTIONS}) -> Tensor", _native.empty_strided
    )


_register_all()
