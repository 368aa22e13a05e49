"""Shapes, memory formats and layouts."""

from __future__ import annotations

import math
from collections.abc import Iterable

from th_compat import _native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, SupportsIndex, TypeAlias, TypeVar, overload

    _Kind = TypeVar("_Kind", bound="_Constant")
    # One integer or a sequence of them, of Python's or NumPy's types.
    Shape: TypeAlias = Any
    # Ours or torch's, or its name.
    FormatLike: TypeAlias = "memory_format | str | Any"
else:
    Shape = object


def integers(values: Shape, what: str = "size") -> list[int]:
    """Return a shape in any spelling as plain ints."""
    return list(_native.integers(values, what))


class Size(tuple[int, ...]):
    """A tensor's shape: a tuple of ints."""

    __module__ = "th_compat"
    __slots__ = ()

    def __new__(cls, sizes: Iterable[SupportsIndex] = ()) -> Size:
        return tuple.__new__(cls, integers(tuple(sizes)))

    def numel(self) -> int:
        """Return the number of elements in a tensor of this shape."""
        return math.prod(self)

    if TYPE_CHECKING:

        @overload
        def __getitem__(self, index: SupportsIndex) -> int: ...
        @overload
        def __getitem__(self, index: slice) -> Size: ...

    def __getitem__(self, index: Any) -> Any:
        found = tuple.__getitem__(self, index)
        return tuple.__new__(Size, found) if isinstance(found, tuple) else found

    def __add__(self, other: tuple[Any, ...]) -> Size:
        return Size(tuple.__add__(self, other))

    def __repr__(self) -> str:
        return f"th_compat.Size({list(self)})"


class _Constant:
    __slots__ = ("_name",)

    _name: str

    def __init__(self) -> None:
        raise TypeError(f"{type(self).__name__} objects cannot be created")

    def __repr__(self) -> str:
        return f"th_compat.{self._name}"

    def __reduce__(self) -> str:
        return self._name


class memory_format(_Constant):
    """An order of dimensions in memory, such as `th_compat.channels_last`."""

    __module__ = "th_compat"
    __slots__ = ()


class layout(_Constant):
    """How elements are stored: `th_compat.strided` or `th_compat.sparse_coo`."""

    __module__ = "th_compat"
    __slots__ = ()


_BY_NAME: dict[str, _Constant] = {}


def _define(kind: type[_Kind], name: str) -> _Kind:
    made = _BY_NAME[name] = object.__new__(kind)
    made._name = name
    return made


contiguous_format = _define(memory_format, "contiguous_format")
channels_last = _define(memory_format, "channels_last")
channels_last_3d = _define(memory_format, "channels_last_3d")
preserve_format = _define(memory_format, "preserve_format")
strided = _define(layout, "strided")
sparse_coo = _define(layout, "sparse_coo")

_FORMAT_CODES: dict[object, int] = {
    None: _native.FORMAT_NONE,
    contiguous_format: _native.FORMAT_CONTIGUOUS,
    channels_last: _native.FORMAT_CHANNELS_LAST,
    channels_last_3d: _native.FORMAT_CHANNELS_LAST_3D,
    preserve_format: _native.FORMAT_PRESERVE,
}


def _find(kind: type[_Kind], spelling: object) -> _Kind:
    """Accept our constants, torch's, and their names."""
    found = _BY_NAME.get(str(spelling).rpartition(".")[2])
    if not isinstance(found, kind):
        raise TypeError(f"expected a {kind.__name__}, not {spelling!r}")
    return found


def format_code(spelling: object) -> int:
    """Return the C library's number for a memory format. None is the function's default."""
    try:
        return _FORMAT_CODES[spelling]
    except (KeyError, TypeError):
        pass
    return _FORMAT_CODES[_find(memory_format, spelling)]


def format_label(spelling: object) -> str:
    """Return a memory format as PyTorch's messages spell it, such as ChannelsLast3d."""
    words = _find(memory_format, spelling)._name.removesuffix("_format").split("_")
    return "".join(word.capitalize() for word in words)


def is_strided(spelling: object) -> bool:
    """Say whether a layout, of ours or any of torch's, is the strided one."""
    if type(spelling).__name__ == "layout":
        return str(spelling).endswith(".strided")
    return spelling is None or _find(layout, spelling) is strided


def as_layout(spelling: object) -> layout:
    return _find(layout, spelling)


def check_layout(layout: object, device: int) -> None:
    """Refuse a layout that `device` does not have."""
    if device == _native.DEVICE_META and not is_strided(layout):
        raise NotImplementedError("strided meta tensors not supported yet")  # sic


_native.register(Size=Size, format_codes=_FORMAT_CODES, format_code=format_code)
