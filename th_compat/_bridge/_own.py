"""th_compat's own tensors and storages, which C gets as they are."""

from typing import Any

from th_compat._bridge._kind import (
    Description,
    Kind,
    View,
    lender_of,
    private_copy,
    whole_storage,
)
from th_compat._bridge._parameter import Parameter
from th_compat._lib import Pointer, address, check, ffi, lib
from th_compat._storage import Storage
from th_compat._tensor import Tensor, tensor_from_pointer


def describe_tensor(tensor: Tensor, parameter: Parameter) -> Description:
    try:
        pointer = tensor._foreign_pointer()
    except RuntimeError as error:  # freed, or sparse
        parameter.refuse(str(error))
    parameter.check(False, lib.thx_tensor_dtype(pointer), lib.thx_tensor_device(pointer))
    return KIND, address(pointer), False


def describe_storage(storage: Storage, parameter: Parameter) -> Description:
    pointer = storage._foreign_pointer()
    parameter.check(True, lib.thx_storage_dtype(pointer), lib.thx_storage_device(pointer))
    return KIND, address(pointer), True


class _Own(Kind):
    def write_back(self, argument: Any, parameter: Parameter, tensor: int) -> None:
        """C has put the tensor on another library's memory."""
        view = View.left_in(parameter, tensor)
        check(lib.thx_tensor_set(view.pointer, private_copy(view)))

    def write_back_storage(self, argument: Any, parameter: Parameter, storage: int) -> None:
        """There is nothing to do: C changed the object itself."""

    def new_tensor(self, view: View) -> Tensor:
        pointer = view.pointer if lender_of(view.storage) is None else private_copy(view)
        lib.thx_tensor_retain(pointer)
        tensor = tensor_from_pointer(ffi.cast("thx_tensor *", pointer))
        tensor._foreign_pointer()  # C may have kept it
        return tensor

    def new_storage(self, storage: Pointer) -> Storage:
        whole = whole_storage(storage)
        typed: Storage = self.new_tensor(View.at(whole)).storage()
        return typed


KIND = _Own()
