"""What the bridge needs to know about one library's tensors."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

from th_compat._bridge import _native
from th_compat._bridge._errors import fail_callback
from th_compat._bridge._parameter import Parameter
from th_compat._lib import NULL, Pointer, address, check, ffi, lib, owned

# What a kind's describe functions tell C about an argument. It is one of:
#   None, to give the argument to cffi as it is;
#   (kind, address, is_storage), for one of our own objects;
#   (kind, owner, key, data, nbytes, dtype, device, offset, sizes, strides), to lend memory as in
#   cdef/glue/bridge/loan.h. `sizes` is None for a storage, and `owner` if there is nothing to lend.
Description = tuple[Any, ...] | None


class View(NamedTuple):
    """A C tensor as Python reads it."""

    pointer: Pointer
    storage: Pointer
    dtype: int
    device: int
    offset: int
    sizes: tuple[int, ...]
    strides: tuple[int, ...]

    @classmethod
    def at(cls, tensor: int | Pointer) -> "View":
        """Read a tensor, and raise if C has left it reaching outside its storage."""
        pointer = ffi.cast("thx_tensor *", tensor)
        check(lib.thx_tensor_data(pointer, ffi.new("void **")))
        rank = lib.thx_tensor_rank(pointer)
        return cls(
            pointer,
            lib.thx_tensor_storage(pointer),
            lib.thx_tensor_dtype(pointer),
            lib.thx_tensor_device(pointer),
            lib.thx_tensor_offset(pointer),
            tuple(lib.thx_tensor_sizes(pointer)[0:rank]),
            tuple(lib.thx_tensor_strides(pointer)[0:rank]),
        )

    @classmethod
    def left_in(cls, parameter: Parameter, tensor: int) -> "View":
        try:
            return cls.at(tensor)
        except RuntimeError as error:
            parameter.refuse_change(str(error))


def lender_of(storage: Pointer) -> Any:
    """The torch storage or the array behind a C storage, or None if C has its own memory."""
    return _native.owner_of(address(storage))


def private_copy(view: View) -> Pointer:
    """A temporary copy, for memory that another library lent, and may move."""
    return owned(
        lib.thx_tensor_clone(view.pointer, view.dtype, view.device, lib.THX_FORMAT_NONE, NULL)
    )


def whole_storage(storage: Pointer) -> Pointer:
    """A temporary tensor over all the elements of a storage."""
    dtype = lib.thx_storage_dtype(storage)
    count = lib.thx_storage_nbytes(storage) // lib.thx_dtype_size(dtype)
    return owned(lib.thx_tensor_on_storage(dtype, storage, 0, 1, [count], NULL))


class Kind(ABC):
    """The C side calls these methods. Tensors and storages come as borrowed addresses."""

    @abstractmethod
    def write_back(self, argument: Any, parameter: Parameter, tensor: int) -> None:
        """Show on `argument` the shape or the storage that C gave it."""

    @abstractmethod
    def new_tensor(self, view: View) -> Any:
        """Make the Python object for a tensor that C returned."""

    @abstractmethod
    def new_storage(self, storage: Pointer) -> Any:
        """Make the Python object for a storage that C returned."""


class Lender(Kind):
    """A kind whose memory C only borrows."""

    @abstractmethod
    def locate(self, owner: Any) -> tuple[int, int]:
        """Return the address and the size of the memory."""

    @abstractmethod
    def grow(self, owner: Any, nbytes: int) -> None:
        """Make room for `nbytes`, or raise Refusal."""

    def is_shared(self, owner: Any) -> bool:
        """Whether the memory can be reached other than through the Python object `owner`."""
        return False

    def try_grow(self, owner: Any, nbytes: int) -> tuple[int, int] | None:
        try:
            self.grow(owner, nbytes)
            return self.locate(owner)
        except BaseException as error:
            fail_callback(error)
            return None
