"""The methods that lend a tensor's memory to NumPy and to DLPack's consumers."""

from __future__ import annotations

from th_compat import _exchange
from th_compat._methods.data import Data

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Export(Data):
    __slots__ = ()

    def numpy(self, *, force: bool = False) -> Any:
        """Return a NumPy view of the elements. The storage cannot be resized while one lives.

        With `force`, a cuda tensor is copied to the cpu instead of being refused.
        """
        source = self.cpu() if force else self
        return _exchange.lend_array(source._ptr)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        array = self.numpy()
        if dtype is None or array.dtype == dtype:
            return array.copy(order="K") if copy else array
        if copy is False:
            raise ValueError(f"cannot convert {self.dtype} to {dtype} without a copy")
        return array.astype(dtype)

    def __dlpack_device__(self) -> tuple[int, int]:
        device = self.device
        if device.type == "meta":
            raise BufferError("a meta tensor has no data to export")
        if self.is_sparse:
            raise BufferError("a sparse tensor cannot be exported: call to_dense() first")
        kind = _exchange.DLPACK_CPU if device.type == "cpu" else _exchange.DLPACK_CUDA
        return kind, device.index or 0

    def __dlpack__(
        self,
        *,
        stream: Any = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        here = self.__dlpack_device__()
        if dl_device is not None and tuple(dl_device) != here:
            raise BufferError(f"cannot export from {self.device} to DLPack device {dl_device}")
        if stream not in (None, -1) and not self.is_cuda:
            raise BufferError("a cpu tensor is exported without a stream")
        source = self.clone() if copy else self
        versioned = max_version is not None and max_version[0] >= _exchange.DLPACK_VERSION[0]
        return _exchange.lend_capsule(source._ptr, versioned, bool(copy))
