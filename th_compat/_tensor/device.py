"""Devices: cpu, meta and cuda:N."""

from __future__ import annotations

import operator

from th_compat import _native
from th_compat._tensor import cuda

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Protocol, TypeAlias

    class _ForeignDevice(Protocol):
        @property
        def type(self) -> str: ...

    # Ours or torch's, a name such as "cuda:0", or the number of a cuda device.
    DeviceLike: TypeAlias = "device | _ForeignDevice | str | int"

CPU: int = _native.DEVICE_CPU
META: int = _native.DEVICE_META

_CODES: dict[object, int] = {None: CPU, "cpu": CPU, "meta": META}
_MAX_INDEX = 127


class device:
    """Where a tensor's memory is: `device("cpu")`, `device("meta")` or `device("cuda", 0)`."""

    __module__ = "th_compat"
    __slots__ = ("_index", "_type")

    _index: int | None
    _type: str

    def __init__(self, type: Any, index: int | None = None) -> None:
        self._type, self._index = _parse(type)
        if index is not None:
            if self._index is not None:
                raise RuntimeError(f"the device {type!r} has an index already")
            self._index = operator.index(index)
        if self._index is not None and not 0 <= self._index <= _MAX_INDEX:
            raise RuntimeError(f"a device index is from 0 to {_MAX_INDEX}, not {self._index}")

    @property
    def type(self) -> str:
        """The kind of device: cpu, meta or cuda."""
        return self._type

    @property
    def index(self) -> int | None:
        """The device's number, if one was given."""
        return self._index

    def __str__(self) -> str:
        return self._type if self._index is None else f"{self._type}:{self._index}"

    def __repr__(self) -> str:
        index = "" if self._index is None else f", index={self._index}"
        return f"device(type={self._type!r}{index})"

    def __eq__(self, other: object) -> bool:
        return str(self) == str(other) if isinstance(other, device) else NotImplemented

    def __hash__(self) -> int:
        return hash(str(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return device, (str(self),)


def _parse(spelling: Any) -> tuple[str, int | None]:
    if hasattr(spelling, "__index__") and not isinstance(spelling, bool):
        return "cuda", operator.index(spelling)
    if not isinstance(spelling, str) and type(spelling).__name__ != "device":  # ours or torch's
        raise TypeError(f"expected a device, a string or an index, not {type(spelling).__name__}")
    kind, colon, index = str(spelling).partition(":")
    if kind not in ("cpu", "meta", "cuda") or (colon and not index.isdecimal()):
        raise RuntimeError(f"Invalid device string: '{spelling}'; expected cpu, meta or cuda:N")
    return kind, int(index) if colon else None


def device_code(spelling: object) -> int:
    """Return the C library's number for a device in any spelling. None is the cpu."""
    try:
        return _CODES[spelling]
    except (KeyError, TypeError):
        parsed = spelling if isinstance(spelling, device) else device(spelling)
    return cuda.device_number(parsed.index) if parsed.type == "cuda" else _CODES[parsed.type]


_HOST_DEVICES = {CPU: device("cpu"), META: device("meta")}


def device_of(code: int) -> device:
    return _HOST_DEVICES.get(code) or device("cuda", code)


_native.register(device_codes=_CODES, device_code=device_code)
