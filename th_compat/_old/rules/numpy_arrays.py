"""What NumPy 1 took as an index, as a number and as an element, and how it printed scalars."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Iterable
from types import ModuleType
from typing import Any

from th_compat import _native
from th_compat._old.conditions import Kind, argument, omits
from th_compat._old.releases import any_release, until
from th_compat._old.rule import Function, Rule, each
from th_compat._old.today import np

rule = Rule(__name__)
indices = rule.change(
    until("1.13", "NumPy 1.23"),
    "A list of lists, arrays or slices indexed as a tuple does.",
    silent=True,
)
numbers = rule.change(
    any_release("NumPy 2.0 to 2.5"),
    "An array of one element passed for a number, and an integer that did not fit wrapped around.",
).by_result()
truths = rule.change(
    any_release("NumPy 1.25 and 2.2"),
    "An empty array was false, as was `==` between arrays whose shapes did not fit.",
)
ragged = rule.change(
    any_release("NumPy 1.24"), "`np.array` took rows of several lengths."
).by_result()
tensors = rule.change(
    until("1.7", "NumPy 1.20"), "In `np.array`, a tensor of one element was a number.", silent=True
).by_result()
printing = rule.change(
    until("1.13", "NumPy 2.0"), "NumPy's scalars printed as bare numbers in a list.", silent=True
)

Operands = tuple[Any, ...]


def _old_index(key: list[object]) -> object:
    def is_index(item: object) -> bool:
        is_sequence = isinstance(item, list | tuple | range | np.ndarray)
        return is_sequence or isinstance(item, slice) or item is None or item is Ellipsis

    if not any(map(is_index, key)):
        return key
    indices.note()
    return tuple(key)


@indices.prepares("numpy")
def index_by_lists(numpy: ModuleType) -> None:
    _native.take_over(np.ndarray, "index", _old_index)


def _converting(kind: Function) -> Function:
    def convert(error: Exception, operands: Operands) -> object:
        [array] = operands
        if array.size != 1 or not array.ndim:
            return NotImplemented
        numbers.note()
        return kind(array.reshape(()))

    return convert


def _single(values: Any) -> Any:
    """Nested lists, with a number in the place of each array of one element."""
    if isinstance(values, list | tuple):
        return [*map(_single, values)]
    return values.item() if isinstance(values, np.ndarray) and values.size == 1 else values


def _elements(error: Exception, values: object, dtype: Any) -> Any:
    """What NumPy 1 made of the values that raised this error, or NotImplemented."""
    with contextlib.suppress(ValueError, TypeError, OverflowError):
        kind = np.dtype(dtype).kind
        is_number = isinstance(error, OverflowError) or "with a sequence" in str(error)
        if is_number and kind in "biufc":
            wide = np.array(_single(values), np.int64 if kind in "iu" else dtype)
            numbers.note()
            return wide.astype(dtype)
    return NotImplemented


def _assign(error: Exception, operands: Operands) -> object:
    array, key, value = operands
    if (elements := _elements(error, value, array.dtype)) is NotImplemented:
        return NotImplemented
    array[key] = elements
    return None


def _new_scalar(error: Exception, operands: Operands) -> object:
    kind, arguments = operands
    elements = _elements(error, arguments[0], kind) if len(arguments) == 1 else NotImplemented
    return elements if elements is NotImplemented else elements[()]


@numbers.prepares("numpy")
def take_numbers(numpy: ModuleType) -> None:
    _native.take_over(np.ndarray, "float", _converting(float))
    _native.take_over(np.ndarray, "int", _converting(int))
    _native.take_over(np.ndarray, "assign", _assign)
    for code in "bBhHiIL":
        _native.take_over(np.dtype(code).type, "new", _new_scalar)


@numbers.wraps(
    each("numpy", "array asarray"),
    when=argument(0, Kind.SEQUENCE | Kind.INT) & ~omits("dtype", 1),
)
def of_type(today: Function, values: object, dtype: Any, *rest: object, **named: object) -> object:
    try:
        return today(values, dtype, *rest, **named)
    except (ValueError, OverflowError) as error:
        if (elements := _elements(error, values, dtype)) is NotImplemented:
            raise
    return today(elements, dtype, *rest, **named)


@numbers.wraps(each("numpy", "full full_like"), when=argument(1, Kind.INT, "fill_value"))
def filled(today: Function, *arguments: Any, **keywords: Any) -> object:
    try:
        return today(*arguments, **keywords)
    except OverflowError:
        numbers.note()
    value = np.int64(keywords.pop("fill_value") if len(arguments) < 2 else arguments[1])
    return today(*arguments[:1], value, *arguments[2:], **keywords)


def _truth(error: Exception, operands: Operands) -> object:
    if operands[0].size:
        return NotImplemented
    truths.note()
    return False


def _compare(error: Exception, operands: Operands) -> object:
    if "could not be broadcast" not in str(error):
        return NotImplemented
    truths.note()
    return not operands[2]


@truths.prepares("numpy")
def answer_false(numpy: ModuleType) -> None:
    _native.take_over(np.ndarray, "truth", _truth)
    _native.take_over(np.ndarray, "compare", _compare)


_OF_A_LIST = argument(0, Kind.SEQUENCE)


@ragged.wraps(each("numpy", "array asarray"), when=_OF_A_LIST & omits("dtype", 1))
def of_objects(today: Function, values: object, dtype: None = None, **keywords: object) -> object:
    try:
        return today(values, **keywords)
    except ValueError as error:
        if "inhomogeneous" not in str(error):
            raise
    ragged.note()
    return today(values, object, **keywords)


def _without_tensors(values: Iterable[Any], tensor: type[Any]) -> list[object]:
    return [
        _without_tensors(each, tensor)
        if isinstance(each, list | tuple)
        else each.detach().cpu().numpy().reshape(())
        if isinstance(each, tensor) and each.numel() == 1
        else each
        for each in values
    ]


@tensors.wraps(each("numpy", "array asarray"), when=_OF_A_LIST)
def of_tensors(today: Function, values: Any, *rest: object, **keywords: object) -> object:
    first = values
    while type(first) in (list, tuple) and first:
        first = first[0]
    tensor = getattr(sys.modules.get("torch"), "Tensor", None)
    if tensor and isinstance(first, tensor) and first.dim() and first.numel() == 1:
        tensors.note()
        values = _without_tensors(values, tensor)
    return today(values, *rest, **keywords)


@printing.prepares("numpy")
def print_plainly(numpy: ModuleType) -> None:
    if not numpy.__version__.startswith("1."):
        numpy.set_printoptions(legacy="1.25")
    # From NumPy 2.1 that holds for one thread, and the others start from these defaults.
    if options := sys.modules.get("numpy._core.printoptions"):
        options.default_format_options_dict["legacy"] = options.format_options.get()["legacy"]
