"""What the bridge needs to know about one library's tensors: torch's, NumPy's or our own."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from th_compat import _native
from th_compat._bridge._parameter import Parameter
from th_compat._tensor.tensor import Tensor


class Library(ABC):
    """c_src/python/bridge calls these methods. C's tensors and storages come as our objects."""

    @abstractmethod
    def write_back(self, subject: Any, parameter: Parameter, changed: Any) -> None:
        """Show on `subject` the shape or the storage that C gave it."""

    @abstractmethod
    def new_tensor(self, returned: Tensor) -> Any:
        """Make this library's object for a tensor that C returned."""

    def new_storage(self, whole: Tensor) -> Any:
        """Make the object for a storage that C returned, given a tensor over all of it."""
        return private(whole).storage()


class Lender(Library):
    """A library whose memory C only borrows."""

    @abstractmethod
    def grow(self, memory: Any, nbytes: int) -> None:
        """Make room for `nbytes`, or raise Refusal."""


# The arguments of a call. A reader may append one object, whose `finish(result)` ends the call.
Call = list[Any]


class Offer(NamedTuple):
    """How an argument reaches C. argument.c reads the fields by position."""

    library: Library
    subject: Any  # the object that takes C's changes
    memory: Any = None  # has data_ptr() and nbytes(); None if there is nothing to lend
    key: int = 0  # the same for all objects on one block of memory
    dtype: int | None = None  # None for our own objects, which C gets as they are
    device: int = _native.DEVICE_CPU
    offset: int = 0
    sizes: Sequence[int] | None = None  # None for a storage
    strides: Sequence[int] | None = None
    finish: Callable[[], None] | None = None  # runs once the subject has C's changes


_native.register(Offer=Offer)


def check_fit(changed: Tensor, parameter: Parameter) -> None:
    """Raise if C has left a tensor reaching outside its storage."""
    try:
        changed.data_ptr()
    except RuntimeError as error:
        parameter.refuse_change(str(error))


def private(tensor: Tensor) -> Tensor:
    """Return the tensor, or a copy if another library lent its memory, and may move it."""
    return tensor if _native.memory_of(tensor) is None else tensor.clone()
