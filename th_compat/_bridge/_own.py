"""th_compat's own tensors and storages, which C gets as they are."""

from typing import Any

from th_compat._bridge._library import Call, Library, Offer, check_fit, private
from th_compat._bridge._parameter import Parameter
from th_compat._tensor.storage import Storage
from th_compat._tensor.tensor import Tensor


def read_tensor(tensor: Tensor, parameter: Parameter, call: Call) -> Any:
    try:
        dtype, device = tensor._dtype_code, tensor._device_code
    except RuntimeError as error:  # freed, or sparse
        parameter.refuse(str(error))
    if parameter.takes_number and tensor.numel() == 1:
        return tensor.item()
    parameter.check(False, dtype, device)
    parameter.warn_of_layout(tensor.shape, tensor.stride())
    return Offer(LIBRARY, tensor)


def read_storage(storage: Storage, parameter: Parameter, call: Call) -> Offer:
    parameter.check(True, storage._dtype_code, storage._device_code)
    return Offer(LIBRARY, storage)


class _Own(Library):
    def write_back(self, subject: Any, parameter: Parameter, changed: Tensor) -> None:
        """C has put the tensor on another library's memory."""
        check_fit(changed, parameter)
        changed._set_to(private(changed))

    def new_tensor(self, returned: Tensor) -> Tensor:
        return private(returned)


LIBRARY = _Own()
