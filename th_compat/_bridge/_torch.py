"""Torch tensors and storages as TH ones."""

import contextlib
from typing import Any

import torch

from th_compat import _dtype
from th_compat._bridge import _placement
from th_compat._bridge._errors import Refusal
from th_compat._bridge._kind import (
    Description,
    Lender,
    View,
    lender_of,
    private_copy,
    whole_storage,
)
from th_compat._bridge._parameter import Parameter
from th_compat._bridge._torch_storage import (
    count_tensors,
    storage_of,
    try_resize,
    typed_storage_of,
    untyped,
)
from th_compat._lib import Pointer, check, ffi, lib
from th_compat._old.patches import data_aliases

DTYPES: dict[int, torch.dtype] = {
    code: getattr(torch, dtype._name) for code, dtype in _dtype.BY_CODE.items()
}
_CODES = {dtype: code for code, dtype in DTYPES.items()}
_FIRST_COMPLEX: int = lib.THX_DTYPE_ComplexFloat
_CPU: int = lib.THX_DEVICE_CPU


def describe_tensor(tensor: torch.Tensor, parameter: Parameter) -> Description:
    """Every call runs this for each tensor, so it asks torch as little as it can."""
    dtype = _CODES.get(tensor.dtype)
    device = _placement.current.device_of(tensor)
    if dtype is None or dtype != parameter.tensor_dtype or device != _CPU or parameter.on_cuda:
        dtype = _check(tensor, parameter, device, is_storage=False)
    if tensor.is_neg() or (dtype >= _FIRST_COMPLEX and tensor.is_conj()):
        parameter.refuse("its sign is applied lazily. Pass x.resolve_conj().resolve_neg()")
    try:
        storage = storage_of(tensor)
        # The storage's address, unlike the tensor's, also ends any copy-on-write sharing.
        return (
            KIND, storage, storage._cdata, storage.data_ptr(), storage.nbytes(), dtype, device,
            tensor.storage_offset(), tensor.shape, tensor.stride(),
        )  # fmt: skip
    except RuntimeError as error:
        parameter.refuse(f"it is not a dense tensor with memory of its own ({error})")


def describe_subclass(tensor: torch.Tensor, parameter: Parameter) -> Description:
    if type(tensor).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
        parameter.refuse(f"the values of a {type(tensor).__name__} are not in its storage")
    return describe_tensor(tensor, parameter)


def describe_storage(storage: Any, parameter: Parameter) -> Description:
    owner = untyped(storage)
    dtype = DTYPES[parameter.storage_dtype()] if storage is owner else storage.dtype
    probe = torch.empty(0, dtype=dtype, device=owner.device).set_(owner, 0, (0,), (1,))
    device = _placement.current.device_of(probe)
    code = _check(probe, parameter, device, is_storage=True)
    return KIND, owner, owner._cdata, *KIND.locate(owner), code, device, 0, None, None


def _check(tensor: torch.Tensor, parameter: Parameter, device: int | None, is_storage: bool) -> int:
    dtype = _CODES.get(tensor.dtype)
    if dtype is None:
        parameter.refuse(f"TH has no type for {tensor.dtype}")
    if device is None:
        parameter.refuse(f"it is on {tensor.device}, and TH knows only the CPU and CUDA")
    parameter.check(is_storage, dtype, device)
    if device >= 0:
        _placement.current.backend  # noqa: B018
    return dtype


def _export(view: View) -> Any:
    """Return a torch storage on C's memory, which stays pinned for as long as torch has it."""
    storage, device, nbytes = view.storage, view.device, lib.thx_storage_nbytes(view.storage)
    if nbytes == 0:
        return torch.UntypedStorage(device=_placement.current.torch_device(device))  # type: ignore[no-untyped-call]
    check(lib.thx_storage_pin(storage))
    unpin = lib.thx_storage_unpin
    memory = ffi.gc(lib.thx_storage_data(storage), lambda _: unpin(storage))
    return storage_of(_placement.current.adopt(device, memory, nbytes))


def _placed(view: View) -> tuple[Any, ...]:
    """Return the arguments of `set_` that make a torch tensor this view."""
    if view.device == lib.THX_DEVICE_META:
        raise TypeError("C gave back a tensor on the meta device")
    storage = lender_of(view.storage)
    if storage is None and not lib.thx_storage_is_read_only(view.storage):
        storage = _export(view)
    elif not isinstance(storage, torch.UntypedStorage):
        copy = private_copy(view)
        view = View.at(copy)
        storage = _export(view)
    return storage, view.offset, view.sizes, view.strides


def _permission_to_change(tensor: torch.Tensor) -> contextlib.AbstractContextManager[Any]:
    if tensor.is_inference():
        return torch.inference_mode()
    return torch.no_grad() if tensor.requires_grad else contextlib.nullcontext()


class _Torch(Lender):
    def locate(self, owner: Any) -> tuple[int, int]:
        return owner.data_ptr(), owner.nbytes()

    def is_shared(self, owner: Any) -> bool:
        return count_tensors(owner) != 0

    def grow(self, owner: Any, nbytes: int) -> None:
        # Never Tensor.resize_, which keeps the new shape when it fails. And never shrink here,
        # under tensors that torch would go on to read.
        if nbytes > owner.nbytes():
            self._resize(owner, nbytes)

    def _resize(self, owner: Any, nbytes: int) -> None:
        if not try_resize(owner, nbytes):
            raise Refusal(
                "Trying to resize storage that is not resizable: its memory is shared with NumPy, "
                "C or another process. Pass x.clone(), or a new empty tensor"
            )

    def write_back(self, argument: Any, parameter: Parameter, tensor: int) -> None:
        view = View.left_in(parameter, tensor)
        if argument.requires_grad and view.sizes != argument.shape:
            parameter.refuse_change(
                f"it requires grad, so its shape cannot go from {tuple(argument.shape)} to "
                f"{view.sizes}. Pass a tensor that does not"
            )
        twins = data_aliases.twins(argument)
        was_blank = argument.shape == (0,)
        is_left_behind = was_blank and (count_tensors(storage_of(argument)) or 0) > 1 + len(twins)
        with _permission_to_change(argument):
            argument.set_(*_placed(view))
            data_aliases.follow(twins, argument)
        if is_left_behind:
            parameter.warn_once(
                "was resized, but another tensor on its storage stays empty: detach() and "
                "Parameter(x) no longer share their shape with x. Use the tensor that you passed"
            )

    def write_back_storage(self, argument: Any, parameter: Parameter, storage: int) -> None:
        pointer, owner = ffi.cast("thx_storage *", storage), untyped(argument)
        lender = lender_of(pointer)
        if not isinstance(lender, torch.UntypedStorage) or lender._cdata != owner._cdata:
            parameter.refuse_change("a torch storage cannot swap its memory")
        nbytes = lib.thx_storage_nbytes(pointer)
        if nbytes < owner.nbytes():
            try:
                self._resize(owner, nbytes)
            except Refusal as refusal:
                parameter.refuse_change(str(refusal))

    def new_tensor(self, view: View) -> torch.Tensor:
        placed = _placed(view)
        return torch.empty(0, dtype=DTYPES[view.dtype], device=placed[0].device).set_(*placed)

    def new_storage(self, storage: Pointer) -> Any:
        whole = whole_storage(storage)
        return typed_storage_of(self.new_tensor(View.at(whole)))


KIND = _Torch()
