"""The old forms of torch's classes, and the tests of type that the program makes with them."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any, TypeVar

import torch
from torch import Tensor, nn
from torch.nn.utils import rnn

from th_compat._old.journal import note
from th_compat._old.reading import patterns as rules
from th_compat._old.tensors import integer_gradients, kinds
from th_compat._old.tensors.kinds import HAS_VARIABLES

_Old = TypeVar("_Old")

_old_forms: dict[int, Any] = {}  # by the id of today's class or function
_todays_classes: dict[int, Any] = {}  # by the id of the old class
TENSOR_TYPE: Any = type(torch.FloatTensor)


def replaces(today: Any, only_if: bool = True) -> Callable[[_Old], _Old]:
    """Register what the program gets, wherever in torch it finds `today`."""

    def register(old: _Old) -> _Old:
        if only_if:
            _old_forms[id(today)], _todays_classes[id(old)] = old, today
        return old

    return register


def derive(today: Any, mixin: type, only_if: bool = True) -> Any:
    """Replace a class by a subclass of the same name. It lives beside the mixin, for pickle."""
    old = type(today)(today.__name__, (mixin, today), {"__module__": mixin.__module__})
    setattr(sys.modules[mixin.__module__], today.__name__, old)
    return replaces(today, only_if)(old)


def old_form(value: Any) -> Any:
    return _old_forms.get(id(value), value)


def _tensor_class(tensor: Tensor) -> Any:
    """torch.FloatTensor or one of its kin."""
    found: Any = torch
    for name in tensor.type().split(".")[1:]:
        found = getattr(found, name)
    return found


def default_tensor_class() -> Any:
    """What `torch.Tensor` named in torch 0.3."""
    return _tensor_class(Tensor())


def class_of(value: Any) -> Any:
    if HAS_VARIABLES and type(value) is Tensor:
        note(rules.TYPE_TESTS)
        return Variable if kinds.kind_of(value) else _tensor_class(value)
    return old_form(type(value))


def old_type(*arguments: Any, **keywords: Any) -> Any:
    """The builtin `type`."""
    if len(arguments) != 3:
        return class_of(*arguments)
    name, bases, members = arguments
    module = sys._getframe(1).f_globals.get("__name__")
    return type(name, bases, {"__module__": module, **members}, **keywords)


def _today(classes: Any) -> Any:
    if type(classes) is tuple:
        return tuple(map(_today, classes))
    return (classes, _todays_classes[id(classes)]) if id(classes) in _todays_classes else classes


def old_isinstance(value: Any, classes: Any, /) -> bool:
    if not (HAS_VARIABLES and isinstance(value, Tensor)):
        return isinstance(value, _today(classes))
    if type(classes) is tuple:
        return any(old_isinstance(value, each) for each in classes)
    if classes is Variable or classes is Tensor or type(classes) is TENSOR_TYPE:
        note(rules.TYPE_TESTS)
        is_variable = bool(kinds.kind_of(value))
        return (
            is_variable if classes is Variable else not is_variable and isinstance(value, classes)
        )
    return isinstance(value, _today(classes))


def old_issubclass(cls: Any, classes: Any, /) -> bool:
    is_parameter = classes is Variable and issubclass(cls, nn.Parameter)
    return is_parameter or issubclass(cls, _today(classes))


@replaces(torch.is_tensor, HAS_VARIABLES)
def is_tensor(obj: Any) -> bool:
    return old_isinstance(obj, Tensor)


@replaces(torch.typename, HAS_VARIABLES)
def typename(value: Any) -> str:
    if type(value) is Tensor and kinds.kind_of(value):
        return "torch.autograd.variable.Variable"
    return torch.typename(value)


_TodaysVariable: Any = torch.autograd.Variable


class _VariableMeta(type(Tensor)):  # type: ignore[misc]
    def __instancecheck__(cls, value: Any) -> bool:
        if cls is not Variable:
            return type.__instancecheck__(cls, value)
        return isinstance(value, Tensor) and (not HAS_VARIABLES or bool(kinds.kind_of(value)))

    def __repr__(cls) -> str:
        is_old = cls is Variable and HAS_VARIABLES
        return "<class 'torch.autograd.variable.Variable'>" if is_old else type.__repr__(cls)

    def __getattr__(cls, name: str) -> Any:
        return getattr(_TodaysVariable, name)


class Variable(Tensor, metaclass=_VariableMeta):
    """Calling it gives an ordinary tensor, which counts as an instance."""

    def __new__(
        cls, data: Any = None, requires_grad: bool = False, volatile: bool = False, **rest: Any
    ) -> Any:
        if volatile and requires_grad and HAS_VARIABLES:
            raise ValueError("a Variable cannot both be volatile and require a gradient")
        data = Tensor() if data is None else data
        if not isinstance(data, Tensor):
            raise RuntimeError(f"Variable data has to be a tensor, but got {type(data).__name__}")
        variable = _TodaysVariable(kinds.as_plain(data), **rest)
        if cls is not Variable:
            variable = Tensor._make_subclass(cls, variable)
        if requires_grad:
            integer_gradients.require(variable, True)
        return kinds.mark(variable, kinds.VOLATILE if volatile else kinds.VARIABLE)

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        """`__new__` has done it all."""


_old_forms[id(_TodaysVariable)] = Variable


@replaces(nn.Parameter)
class Parameter(nn.Parameter):
    def __new__(cls, data: Any = None, requires_grad: bool = True) -> Any:
        if requires_grad and integer_gradients.is_integer(data):
            note(rules.INTEGER_GRADIENT)
            requires_grad = False
        return nn.Parameter.__new__(nn.Parameter if cls is Parameter else cls, data, requires_grad)


@replaces(rnn.PackedSequence)
class PackedSequence(rnn.PackedSequence):
    def __new__(cls, data: Any, batch_sizes: Any = None, *rest: Any) -> Any:
        if batch_sizes is None:
            data, batch_sizes = data
        return rnn.PackedSequence(data, torch.as_tensor(batch_sizes), *rest)


def packed_pair(packed: rnn.PackedSequence) -> tuple[Tensor, Any]:
    note(rules.PACKED_PAIRS)
    return packed.data, packed.batch_sizes.tolist() if HAS_VARIABLES else packed.batch_sizes
