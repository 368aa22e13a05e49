"""The classes of torch 0.3: Variable, and one for the tensors of each element type."""

from __future__ import annotations

import copyreg
import functools
import pkgutil
from typing import Any

import torch
from torch import Tensor

from th_compat._old.scope import as_program
from th_compat._old.torch_then import kinds

_TodaysVariable = torch.autograd.Variable


class _VariableClass(type(Tensor)):  # type: ignore[misc]
    def __instancecheck__(cls, value: object) -> bool:
        if cls is not Variable:
            return type.__instancecheck__(cls, value)
        return isinstance(value, Tensor) and bool(kinds.kind_of(value))

    def __subclasscheck__(cls, other: type) -> bool:
        is_parameter = cls is Variable and issubclass(other, torch.nn.Parameter)
        return is_parameter or type.__subclasscheck__(cls, other)

    def __repr__(cls) -> str:
        old = "<class 'torch.autograd.variable.Variable'>"
        return old if cls is Variable else type.__repr__(cls)

    def __getattr__(cls, name: str) -> object:
        return getattr(_TodaysVariable, name)


class Variable(Tensor, metaclass=_VariableClass):
    """Calling it gives an ordinary tensor, which counts as an instance."""

    def __new__(
        cls,
        data: Tensor | None = None,
        requires_grad: bool = False,
        volatile: bool = False,
        **rest: object,
    ) -> Any:
        if volatile and requires_grad:
            raise ValueError("a Variable cannot both be volatile and require a gradient")
        data = Tensor() if data is None else data
        if not isinstance(data, Tensor):
            raise RuntimeError(f"Variable data has to be a tensor, but got {type(data).__name__}")
        plain = as_program(getattr, data, "data")
        variable: Tensor = as_program(_TodaysVariable, plain, bool(requires_grad), **rest)
        if cls is not Variable:
            variable = Tensor._make_subclass(cls, variable, bool(requires_grad))
        return kinds.mark(variable, kinds.VOLATILE if volatile else kinds.VARIABLE)

    def __init__(self, *arguments: object, **keywords: object) -> None:
        """`__new__` has done it all."""


class TensorClass(type):
    """Its real name has the module in it, which is how `x.type(torch.LongTensor)` reads it."""

    today: type

    def __call__(cls, *arguments: object, **keywords: object) -> object:
        return cls.today(*arguments, **keywords)

    def __instancecheck__(cls, value: object) -> bool:
        return (
            isinstance(value, Tensor) and isinstance(value, cls.today) and not kinds.kind_of(value)
        )

    def __getattr__(cls, name: str) -> object:
        found = getattr(cls.today, name, None)
        return as_program(getattr, Tensor, name) if found is None or callable(found) else found

    @property
    def __name__(cls) -> str:  # type: ignore[override]
        return cls.today.__name__


@functools.cache
def tensor_class(dotted: str) -> TensorClass:
    module, _, name = dotted.rpartition(".")
    members = {"today": pkgutil.resolve_name(dotted), "__module__": module, "__qualname__": name}
    return TensorClass(dotted, (), members)


copyreg.pickle(
    TensorClass, lambda cls: (pkgutil.resolve_name, (f"{cls.__module__}.{cls.__name__}",))
)
_TensorBase = tensor_class("torch.Tensor")
