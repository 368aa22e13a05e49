"""FloatTensor and its like: constructors that also serve isinstance."""

from __future__ import annotations

from th_compat._tensor import dtype as dtypes
from th_compat._tensor.tensor import Tensor, construct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from th_compat._tensor.device import DeviceLike


class TensorType(type):
    """The class of the legacy types. Calling one gives a plain Tensor."""

    dtype: dtypes.dtype

    def __call__(cls, *args: Any, device: DeviceLike | None = None) -> Tensor:
        return construct(args, cls.dtype, device)

    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, Tensor) and instance.toString() == f"torch.{cls.__name__}"


def _tensor_type(dtype: dtypes.dtype) -> TensorType:
    members = {
        "__doc__": f"Makes a {dtype._name} tensor from sizes, data, a storage or a tensor.",
        "__module__": "th_compat",
        "dtype": dtype,
    }
    return TensorType(f"{dtype._th_name}Tensor", (), members)


TENSOR_TYPES = {dtype: _tensor_type(dtype) for dtype in dtypes.BY_CODE.values()}
