"""What running/ asks of the old torch: each helper here is given a tensor, or a part of torch."""

from __future__ import annotations

import functools
import importlib
import pkgutil
from types import (
    BuiltinFunctionType,
    FunctionType,
    MethodDescriptorType,
    MethodType,
    SimpleNamespace,
)
from types import MethodWrapperType as BoundSlot
from types import WrapperDescriptorType as Slot
from typing import Any

import torch
from torch import Tensor

from th_compat._bridge import patches
from th_compat._old import journal, settings
from th_compat._old.reading import patterns as rules
from th_compat._old.tensors import (
    classes,
    devices,
    functions,
    gradients,
    indexing,
    integer_gradients,
    kinds,
    linear_algebra,
    modules,
)
from th_compat._old.tensors.arithmetic import OPERATORS
from th_compat._old.tensors.classes import old_form as old_class
from th_compat._old.tensors.classes import packed_pair
from th_compat._old.tensors.indexing import Items, rows
from th_compat._old.tensors.kinds import HAS_VARIABLES, PLAIN, VARIABLE, VOLATILE
from th_compat._old.tensors.modules import enter_forward
from th_compat._old.tensors.operations import Function, Operation, mended

__all__ = ["Items", "enter_forward", "old_class", "packed_pair", "rows"]

# These register their mends and classes as they are imported.
for _name in (
    "checkpoints",
    "custom_functions",
    "data",
    "layers",
    "losses",
    "optimizers",
    "processes",
):
    importlib.import_module(f"{__package__}.{_name}")

_VERSION = f"{settings.current().era}.1"
_FUNCTIONAL = "torch.nn.functional"
_OPERATION_HOMES = ("torch", "torch.functional", _FUNCTIONAL, "torch.nn.init", "torch.nn.utils")
_PYTHON_OPERATIONS = ("torch.functional", "torch.nn.", linear_algebra.__name__)
# The rest of nn.functional made Variables even of plain tensors.
_KEEP_THE_KIND = (
    "tanh", "sigmoid", "softsign", "tanhshrink", "linear", "normalize", "pairwise_distance",
    "cosine_similarity", "pixel_shuffle", "binary_cross_entropy_with_logits", "triplet_margin_loss",
)  # fmt: skip
_ONLY_ON_VARIABLES = ("requires_grad", "volatile", "grad", "grad_fn", "backward", "detach", "data")
_QUERIES = ("size", "dim", "ndimension", "numel", "nelement", "stride", "item", "numpy", "tolist")
_RENAMED_METHODS = {"masked_copy": "masked_scatter", "masked_copy_": "masked_scatter_"}
_METHOD_NAMES = modules.METHOD_NAMES | {
    name for name, each in vars(Tensor).items() if type(each) is FunctionType and name[0] != "_"
}


def install() -> None:
    patches.install()


def substitutes() -> dict[Any, Any]:
    """What the program calls in place of these builtins."""
    found: dict[Any, Any] = {
        type: classes.old_type,
        isinstance: classes.old_isinstance,
        issubclass: classes.old_issubclass,
    }
    for each in vars(torch.distributions).values():  # which checked no arguments or samples
        if isinstance(each, type) and issubclass(each, torch.distributions.Distribution):
            found[each] = functools.partial(each, validate_args=False)
    return found | ({torch.device: devices.device} if devices.ON_CPU else {})


# Modules


@functools.cache
def _function(dotted: str, today: Function) -> Operation:
    home, _, name = dotted.rpartition(".")
    least = VARIABLE if home == _FUNCTIONAL and name not in _KEEP_THE_KIND else PLAIN
    prefix = {_FUNCTIONAL: "F.", "torch.nn.init": "init."}.get(home, "")
    if home == "torch.nn.init" and not name.endswith("_"):  # today's would warn at each call
        today = getattr(torch.nn.init, f"{name}_", today)
    return Operation(prefix + name, today, least, reference=dotted.replace(".", ":"))


def old_member(dotted: str, value: Any) -> tuple[Any, bool]:
    """Return the old form of a member of a module of torch, and whether it can be kept."""
    home, _, name = dotted.rpartition(".")
    if (old := classes.old_form(value)) is not value:
        return old, True
    if dotted == "torch.__version__":
        return _VERSION, False
    if dotted == "torch.autograd.variable":  # a function now hides the module
        return SimpleNamespace(Variable=classes.Variable), True
    if dotted == "torch.tensor":  # and so it does here
        vars(_function(dotted, value))["_TensorBase"] = Tensor
    if dotted == "torch.Tensor" and HAS_VARIABLES:
        return classes.default_tensor_class(), False
    if type(value) is classes.TENSOR_TYPE and devices.ON_CPU:
        return devices.on_cpu(value), False
    is_operation = isinstance(value, BuiltinFunctionType) or (
        isinstance(value, FunctionType) and value.__module__.startswith(_PYTHON_OPERATIONS)
    )
    if is_operation and name[0] != "_" and home.removesuffix(".rnn") in _OPERATION_HOMES:
        return _function(dotted, value), True
    return value, isinstance(value, type)


def __getattr__(reference: str) -> Operation:
    """A pickle names an old function as `torch:nn:functional:relu`."""
    if not reference.startswith("torch:"):
        raise AttributeError(reference)
    dotted = reference.replace(":", ".")
    source = rules.ALIASES[dotted][1] if dotted in rules.ALIASES else dotted
    return _function(dotted, pkgutil.resolve_name(source))


# Operators and methods

_operators = {sign: Operation(*entry) for sign, entry in OPERATORS.items()}


def operate(sign: str, left: Any, *right: Any) -> Any:
    if sign[0] == "i" and right and not isinstance(left, Tensor):
        if not isinstance(left, int | float):  # an array, say, which is changed in place
            return OPERATORS[sign][1](left, rows(*right) if isinstance(left, list) else right[0])
        sign = sign[1:]
    return _operators[sign](left, *right)


@functools.cache
def _method(name: str) -> Function:
    sign = name.strip("_").replace("div", "truediv").replace("truetrue", "true")
    if name.startswith("__") and sign != "floortruediv":
        if sign in _operators:
            return _operators[sign]
        if sign[0] == "r" and sign[1:] in _operators:
            return lambda tensor, other: _operators[sign[1:]](other, tensor)
    special: dict[str, Function] = {
        "backward": gradients.backward_method,
        "__floordiv__": _operators["floordiv"],
        "__getitem__": indexing.get_item,
        "__setitem__": indexing.set_item,
        "__iter__": lambda tensor: iter(rows(tensor)),
        "__bool__": lambda tensor: bool(tensor.numel() and tensor),
        "__nonzero__": lambda tensor: bool(tensor.numel() and tensor),
    }
    if name in _QUERIES:
        return mended(name, getattr(Tensor, name))
    return special.get(name) or Operation(name, getattr(Tensor, name))


def method(tensor: Tensor, name: str) -> Function:
    return functools.partial(_method(name), tensor)


def _adapt_bound(bound: Any) -> Any:
    tensor = bound.__self__
    if not isinstance(tensor, Tensor):
        return modules.for_method(bound) if type(bound) is MethodType else bound
    name = getattr(bound, "__name__", "")
    is_torchs = type(bound) is BoundSlot or bound.__func__ is getattr(Tensor, name, None)
    return method(tensor, name) if is_torchs and not modules.is_own(bound) else bound


def _adapt_unbound(descriptor: Any) -> Any:
    """`torch.Tensor.div`, or `torch.LongTensor.div`."""
    is_torchs = descriptor.__objclass__ is torch._C.TensorBase
    return _method(descriptor.__name__) if is_torchs else descriptor


def _adapt_function(function: Any) -> Any:
    """A method that is written in Python and taken from its class, as in `nn.Linear.forward`."""
    name = function.__name__
    if name not in _METHOD_NAMES or modules.is_own(function):
        return function
    if vars(Tensor).get(name) is function:
        return _method(name)
    return functools.partial(modules.call_unbound, function)


def _adapt_tensor_class(cls: Any) -> Any:
    return functools.partial(_construct, devices.on_cpu(cls) if devices.ON_CPU else cls)


def _construct(cls: Any, *arguments: Any, **keywords: Any) -> Any:
    if devices.ON_CPU:
        keywords.pop("device", None)
    return cls(*arguments, **keywords)


def adapter_for(kind: type) -> Any:
    """Return what turns a callable of this type into its old form, or None if it needs nothing."""
    if issubclass(kind, torch.nn.Module):
        return None if modules.is_own(kind.forward) else modules.library_call
    if kind in (MethodType, BoundSlot):
        return _adapt_bound
    if kind is FunctionType:
        return _adapt_function
    if kind in (MethodDescriptorType, Slot):
        return _adapt_unbound
    return _adapt_tensor_class if kind is classes.TENSOR_TYPE and devices.ON_CPU else None


# Attributes


def attribute(tensor: Tensor, name: str) -> Any:
    if name == "shape":
        return functions.size(Tensor.size, tensor) if HAS_VARIABLES else tensor.shape
    if name == "grad":
        return gradients.gradient_of(tensor)
    if name == "requires_grad":
        return tensor.requires_grad or integer_gradients.twin_of(tensor) is not None
    if name == "volatile":
        return kinds.kind_of(tensor) == VOLATILE
    if name == "__class__":
        return classes.class_of(tensor)
    return _removed_attribute(tensor, name)


def _removed_attribute(tensor: Tensor, name: str) -> Any:
    if name == "reinforce":
        rule = rules.REINFORCE
        raise journal.OldIdiomError(
            f"{journal.here()}reinforce went with {rule.ended}. {rule.advice}"
        )
    if name == "creator":
        return tensor.grad_fn
    if name in _RENAMED_METHODS:
        return method(tensor, _RENAMED_METHODS[name])
    if name in rules.REMOVED_METHODS.split():
        journal.note(rules.REMOVED_FUNCTIONS)
        return functools.partial(_function(f"torch.{name}", getattr(linear_algebra, name)), tensor)
    return getattr(tensor, name)


def has_attribute(tensor: Tensor, name: str) -> bool:
    if HAS_VARIABLES and name in _ONLY_ON_VARIABLES:
        return bool(kinds.kind_of(tensor))
    return name in rules.REMOVED_METHODS.split() or name == "volatile" or hasattr(tensor, name)


class Settable:
    """Stands for a tensor whose `volatile` or `requires_grad` the program sets."""

    _tensor: Tensor

    def __init__(self, tensor: Tensor) -> None:
        vars(self)["_tensor"] = tensor

    def __setattr__(self, name: str, value: bool) -> None:
        tensor = self._tensor
        if name == "volatile":
            kinds.mark(tensor, VOLATILE if value else VARIABLE)
        elif integer_gradients.is_integer(tensor):
            integer_gradients.require(tensor, value)
        else:
            tensor.requires_grad = value
