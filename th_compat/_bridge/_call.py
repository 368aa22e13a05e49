"""Turns a cffi function into one that takes tensors and raises TH errors."""

import functools
import sys
from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn

from th_compat import _native
from th_compat._bridge import _own
from th_compat._bridge._errors import th_error
from th_compat._bridge._library import Call, Library
from th_compat._bridge._parameter import Parameter, struct_of
from th_compat._bridge._structs import Struct
from th_compat._lib import address, ffi
from th_compat._tensor.dtype import BY_CODE
from th_compat._tensor.storage import Storage
from th_compat._tensor.tensor import Tensor

# Returns an Offer, or else what to give cffi in the argument's place.
Reader = Callable[[Any, Parameter, Call], Any]


def _read_pointer(pointer: Any, parameter: Parameter, call: Call) -> Any:
    if not (parameter.struct and sys.modules.get("torch")):
        return pointer
    from th_compat._bridge import _torch

    return _torch.read_pointer(pointer, parameter, call)


@functools.lru_cache(256)
def _reader_for(cls: type) -> Reader:
    """An argument cannot come from a library that nobody has imported."""
    if issubclass(cls, Tensor):
        return _own.read_tensor
    if issubclass(cls, Storage):
        return _own.read_storage
    if issubclass(cls, ffi.CData):
        return _read_pointer
    torch, numpy = sys.modules.get("torch"), sys.modules.get("numpy")
    if torch and issubclass(cls, (torch.Tensor, torch.UntypedStorage, torch.TypedStorage)):
        from th_compat._bridge import _torch

        return _torch.read_tensor if issubclass(cls, torch.Tensor) else _torch.read_storage
    if numpy and issubclass(cls, numpy.ndarray):
        from th_compat._bridge import _numpy

        return _numpy.read_array
    return lambda argument, parameter, call: argument


class _Parameter(Parameter):
    __slots__ = ()

    def offer(self, argument: object, call: Call) -> Any:
        """Read an argument that is not simply the tensor that this parameter expects."""
        return _reader_for(type(argument))(argument, self, call)  # type: ignore[arg-type]


def _default_library() -> Library:
    if not sys.modules.get("torch"):
        return _own.LIBRARY
    from th_compat._bridge import _torch

    return _torch.LIBRARY


class Function(NamedTuple):
    """A function of an extension. call.c reads the fields by position, and calls the methods."""

    cffi_function: Any
    parameters: tuple[Parameter, ...]
    expected: bytes
    result: Struct | None
    own_library: Library = _own.LIBRARY
    # cffi takes a void pointer for any pointer, also from another FFI. Parameter checks the type.
    cast: Any = functools.partial(ffi.cast, ffi.typeof("void *"))

    def address_of(self, pointer: Any) -> int:
        return address(pointer)

    def fail(self, message: object) -> NoReturn:
        raise th_error(str(message))

    def receive(self, library: Library | None, returned: int) -> Any:
        """Take over a returned reference. `library` is that of the first tensor argument."""
        if not returned:
            return None
        library = library or _default_library()
        if not (self.result and self.result.is_storage):
            tensor = _native.adopt_tensor(returned)
            tensor.data_ptr()  # raises if it reaches outside its storage
            return library.new_tensor(tensor)
        storage = _native.adopt_storage(_native.StorageBase, returned)
        dtype = BY_CODE[storage._dtype_code]
        return library.new_storage(storage._view(dtype, 0, storage.nbytes() // dtype.itemsize))


def bridged(cffi_function: Any, name: str, signature: Any) -> Callable[..., Any]:
    """Wrap a function of cffi's, whose type is `signature`."""
    parameters = (
        *(
            _Parameter(f"{name}(): argument {position}", ctype)
            for position, ctype in enumerate(signature.args, 1)
        ),
        _Parameter(f"{name}(): a further argument", None),
    )
    expected = bytes(parameter.expected() for parameter in parameters)
    function = Function(cffi_function, parameters, expected, struct_of(signature.result))
    invoke = _native.invoke

    def call(*arguments: Any) -> Any:
        return invoke(function, arguments)

    return call
