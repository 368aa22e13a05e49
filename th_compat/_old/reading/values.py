"""What the source alone tells of a value, such as that `argmax` gives integers."""

from __future__ import annotations

import ast
from typing import NamedTuple

from th_compat._old.conditions import Kind


class Value(NamedTuple):
    kind: Kind = Kind.UNKNOWN
    name: str = ""  # the dotted name that it has, or `name()` for what a class has made
    items: tuple[Value, ...] = ()  # of a tuple or a list

    def either(self, other: Value) -> Value:
        return self if self == other else Value(self.kind | other.kind)


UNKNOWN, TENSOR, INT = Value(), Value(Kind.TENSOR), Value(Kind.INT)
FLOATS, INTEGERS = Value(Kind.FLOAT_TENSOR), Value(Kind.SIGNED_TENSOR)
MASK = Value(Kind.BOOL_TENSOR | Kind.BYTE_TENSOR)
DICT = Value(Kind.OTHER, "builtins.dict()")
CONSTANTS = {
    bool: Kind.BOOL,
    int: Kind.INT,
    float: Kind.FLOAT,
    str: Kind.TEXT,
    type(None): Kind.NONE,
}


def _table(*rows: tuple[Value, str]) -> dict[str, Value]:
    return {name: value for value, names in rows for name in names.split()}


# By the name of a function, a method or a dtype of torch.
_RESULTS = _table(
    (FLOATS, "ones zeros rand randn empty eye linspace Tensor FloatTensor DoubleTensor HalfTensor "
     "float double half float16 float32 float64 mean std var norm exp log sqrt sigmoid tanh"),
    (INTEGERS, "LongTensor IntTensor ShortTensor long int short int16 int32 int64 argmax argmin "
     "argsort nonzero randperm multinomial"),
    (Value(Kind.BYTE_TENSOR), "ByteTensor byte uint8"),
    (Value(Kind.BOOL_TENSOR), "BoolTensor bool"),
    (MASK, "eq ne lt le gt ge isnan isfinite"),
    (TENSOR, "tensor as_tensor from_numpy arange full randint cat stack where to type type_as new "
     "add sub mul div pow clamp"),
    (INT, "dim numel nelement ndimension"),
    (Value(Kind.NUMBER), "item"),
    (Value(Kind.ARRAY), "numpy"),
)  # fmt: skip
_KEEP_KIND = _table(
    (TENSOR, "view reshape view_as t transpose permute squeeze unsqueeze expand expand_as repeat "
     "flatten contiguous clone detach cpu cuda abs neg mm bmm matmul gather index_select narrow "
     "masked_fill masked_select zeros_like ones_like Parameter Variable max min"),
)  # fmt: skip
# An object that has one of these is a tensor, or a module whose method is as old as the tensor's.
ONLY_IN_TORCH = _table(
    (TENSOR, "long float half double byte unsqueeze permute contiguous expand_as view_as type_as "
     "topk masked_fill index_select reinforce requires_grad_ new_zeros new_ones new_full "
     "new_tensor"),
)  # fmt: skip
_OTHERS = _table(
    (INT, "builtins.len builtins.int"),
    (Value(Kind.FLOAT), "builtins.float"),
    (Value(Kind.TEXT), "builtins.str builtins.open.read builtins.open.readline"),
    (Value(Kind.LIST), "builtins.list builtins.sorted"),
    (DICT, "builtins.dict builtins.vars collections.OrderedDict collections.defaultdict"),
    (Value(Kind.OTHER, "builtins.open()"), "builtins.open"),
    (Value(Kind.ARRAY), "numpy.array numpy.asarray numpy.zeros numpy.ones numpy.arange numpy.full"),
)
_LOSSES_AND_LAYERS = ("Loss", "Linear", "Sequential", "1d", "2d", "3d", "ReLU", "Embedding")


def result_of(name: str, given: list[Value], named: dict[str, Value]) -> Value:
    """What a call gives. The object of a tensor's method comes first among the arguments."""
    owner, _, last = name.rpartition(".")
    if name.startswith("torch.nn.") and name.removesuffix("()").endswith(_LOSSES_AND_LAYERS):
        return FLOATS if name.endswith("()") else Value(Kind.OTHER, f"{name}()")
    if owner == "torch.nn.functional":
        return TENSOR if last in ("pad", "one_hot") else FLOATS
    if owner not in ("torch", "torch.Tensor", "torch.cuda", "torch.autograd", "torch.nn"):
        return _OTHERS.get(name, UNKNOWN)
    first = given[0] if given else UNKNOWN
    has_dim = "dim" in named or (len(given) > 1 and given[1].kind is Kind.INT)
    kept = Value(first.kind) if first.kind in Kind.TENSOR else TENSOR
    if last in ("topk", "sort") or (last in ("max", "min") and has_dim):
        return Value(Kind.TUPLE, items=(kept, INTEGERS))
    if "dtype" in named:
        return _RESULTS.get(named["dtype"].name.removeprefix("torch."), TENSOR)
    if last == "size":
        return INT if has_dim else UNKNOWN
    if last == "sum":
        return INTEGERS if not kept.kind & Kind.FLOAT_TENSOR else kept
    if last == "tensor":
        while first.items:
            first = max(first.items, key=lambda each: each.kind is not Kind.INT)
        return {Kind.INT: INTEGERS, Kind.FLOAT: FLOATS}.get(first.kind, TENSOR)
    is_in_place = owner == "torch.Tensor" and last.endswith("_")
    return kept if last in _KEEP_KIND or is_in_place else _RESULTS.get(last, UNKNOWN)


def arithmetic(sign: ast.operator, left: Kind, right: Kind) -> Value:
    both, divides = left | right, isinstance(sign, ast.Div)
    if left in Kind.TENSOR or right in Kind.TENSOR:
        if Kind.FLOAT_TENSOR in (left, right):
            return FLOATS
        return INTEGERS if both in Kind.SIGNED_TENSOR | Kind.INT and not divides else TENSOR
    if both in Kind.INT | Kind.FLOAT:
        exact = (
            Kind.FLOAT if Kind.FLOAT in (left, right) else both | Kind.FLOAT if divides else both
        )
        return Value(exact)
    return Value(left) if left is Kind.TEXT else UNKNOWN
