"""Turns a cffi function into one that takes tensors and raises TH errors."""

import functools
import sys
from collections.abc import Callable
from typing import Any

from th_compat._bridge import _native, _own
from th_compat._bridge._errors import th_error
from th_compat._bridge._kind import Description, Kind, View
from th_compat._bridge._parameter import Parameter, struct_of
from th_compat._lib import address, ffi, lib
from th_compat._storage import Storage
from th_compat._tensor import Tensor

Describer = Callable[[Any, Parameter], Description]


def _pass_through(argument: object, parameter: Parameter) -> Description:
    return None


class _Describers(dict[type, Describer]):
    """By the type of an argument. It cannot come from a library that nobody has imported."""

    def __missing__(self, cls: type) -> Describer:
        return self.setdefault(cls, self._find(cls))

    def _find(self, cls: type) -> Describer:
        if issubclass(cls, Tensor):
            return _own.describe_tensor
        if issubclass(cls, Storage):
            return _own.describe_storage
        torch, numpy = sys.modules.get("torch"), sys.modules.get("numpy")
        if torch and issubclass(cls, (torch.Tensor, torch.UntypedStorage, torch.TypedStorage)):
            from th_compat._bridge import _torch

            if cls in (torch.Tensor, torch.nn.Parameter):
                return _torch.describe_tensor
            is_tensor = issubclass(cls, torch.Tensor)
            return _torch.describe_subclass if is_tensor else _torch.describe_storage
        if numpy and issubclass(cls, numpy.ndarray):
            from th_compat._bridge import _numpy

            masked = sys.modules.get("numpy.ma")
            is_masked = masked and issubclass(cls, masked.MaskedArray)
            return _numpy.describe_masked if is_masked else _numpy.describe
        return _pass_through


_DESCRIBERS = _Describers()
# cffi takes a void pointer for any pointer, also from another FFI. Parameter checks the type.
_as_pointer = functools.partial(ffi.cast, ffi.typeof("void *"))


class _Site:
    """The uncommon endings of a call, for which the C side comes back to Python."""

    address_of = staticmethod(address)

    def __init__(self, returns_storage: bool) -> None:
        self.returns_storage = returns_storage

    def refine(self, error: BaseException) -> BaseException:
        """The guards raise a plain RuntimeError, which cffi itself never does."""
        return th_error(str(error)) if type(error) is RuntimeError else error

    def receive(self, kind: Kind | None, returned: int) -> Any:
        """Take over a returned reference. `kind` is that of the first tensor argument."""
        if not returned:
            return None
        kind = kind or _default_kind()
        pointer = ffi.cast("thx_storage *" if self.returns_storage else "thx_tensor *", returned)
        try:
            if self.returns_storage:
                return kind.new_storage(pointer)
            return kind.new_tensor(View.at(pointer))
        finally:
            (lib.thx_storage_free if self.returns_storage else lib.thx_tensor_free)(pointer)


def _default_kind() -> Kind:
    if not sys.modules.get("torch"):
        return _own.KIND
    from th_compat._bridge import _torch

    return _torch.KIND


def bridged(function: Any, name: str, signature: Any) -> Callable[..., Any]:
    """Wrap a function of cffi's, whose type is `signature`."""
    parameters = (
        *(
            Parameter(f"{name}(): argument {position}", ctype)
            for position, ctype in enumerate(signature.args, 1)
        ),
        Parameter(f"{name}(): a further argument", None),
    )
    result = struct_of(signature.result)
    site, returns_struct = _Site(bool(result and result.is_storage)), result is not None
    invoke = _native.invoke

    def call(*arguments: Any) -> Any:
        return invoke(
            site, function, parameters, returns_struct, _DESCRIBERS, _as_pointer, arguments
        )

    return call
