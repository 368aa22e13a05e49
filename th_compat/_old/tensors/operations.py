"""Runs one of torch's functions, methods or operators as it ran then.

What holds for all of them is here: results are contiguous and, in torch 0.3, have a dimension
and are Variables if an argument was. What is particular to one is a mend, which wraps it.
"""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn import Parameter
from torch.nn.utils.rnn import PackedSequence

from th_compat._old import settings
from th_compat._old.journal import note
from th_compat._old.reading import patterns as rules
from th_compat._old.tensors import kinds
from th_compat._old.tensors.kinds import HAS_VARIABLES, PLAIN, VOLATILE

Function = Callable[..., Any]

_mends: dict[str, list[Function]] = defaultdict(list)

# These gave a number for a plain tensor, when called with at most so many arguments.
_GIVE_NUMBERS = {
    **dict.fromkeys(["sum", "mean", "prod", "max", "min", "median", "any", "all", "trace"], 1),
    **dict.fromkeys(["var", "std", "norm", "dot", "matmul"], 2),
    **dict.fromkeys(["dist", "select"], 3),
    **dict.fromkeys(["F.binary_cross_entropy_with_logits", "F.triplet_margin_loss"], 7),
}
_TRUTHS = ("any", "all")  # these gave a bool, even for a Variable
_FOLLOW_FIRST = ("type_as", "view_as", "expand_as", "resize_as_", "getitem", "new")
_RENAMED_KEYWORDS = {"async": "non_blocking", "means": "mean"}
_FIRST_KEYWORDS = ("input", "tensor", "tensors", "seq", "sequence", "mat", "tensor1")
_ON_CPU = settings.current().cpu


def mends(names: str, only_if: bool = True) -> Callable[[Function], Function]:
    """Register a function that is called in place of these, with today's as its first argument.

    A name stands for the function, the method and the operator. `F.name` is in nn.functional.
    """

    def register(mend: Function) -> Function:
        for name in names.split() if only_if else ():
            _mends[name].append(mend)
        return mend

    return register


def with_in_place(names: str) -> str:
    return " ".join(f"{name} {name}_" for name in names.split())


def mended(name: str, function: Function) -> Function:
    for mend in _mends.get(name, ()):
        function = functools.partial(mend, function)
    return function


def is_cuda_device(value: Any) -> bool:
    return isinstance(value, str | torch.device) and str(value).startswith("cuda")


def _owns_memory(result: Tensor, arguments: tuple[Any, ...]) -> bool:
    """Whether an operation on tensors made a new one, not a view."""
    sources = [
        each
        for value in arguments
        for each in (value if kinds.holds_tensors(value) else [value])
        if isinstance(each, Tensor) and each.layout is torch.strided
    ]
    memory = result.untyped_storage().data_ptr()
    return bool(sources) and all(each.untyped_storage().data_ptr() != memory for each in sources)


def finish(result: Any, arguments: tuple[Any, ...], kind: int) -> Any:
    """Give a result, or each tensor in it, the layout and the kind that it had."""
    if not isinstance(result, Tensor):
        return _finish_each(result, arguments, kind) if kinds.holds_tensors(result) else result
    if arguments and result is arguments[0] and (not kind or not kinds.kind_of(result)):
        return result
    is_scattered = not result.is_contiguous() and result.layout is torch.strided
    if is_scattered and _owns_memory(result, arguments):
        note(rules.CONTIGUOUS_RESULTS)
        result = result.contiguous()
    if HAS_VARIABLES:
        if not result.dim():
            result = result.unsqueeze(0)
        if kind and type(result) is not Parameter:
            setattr(result, kinds.MARK, kind)
    return result


def _finish_each(results: Any, arguments: tuple[Any, ...], kind: int) -> Any:
    if isinstance(results, PackedSequence):
        kinds.mark(results.data, kind)
        return results
    finished = [finish(each, arguments, kind) for each in results]
    if all(new is old for new, old in zip(finished, results, strict=True)):
        return results
    return getattr(type(results), "_make", type(results))(finished)


def run_as_variables(function: Function, arguments: Any, keywords: Any, least: int) -> Any:
    """Call a function whose results are of at least a given kind."""
    if not HAS_VARIABLES:
        return finish(function(*arguments, **keywords), arguments, PLAIN)
    kind = kinds.highest_kind((*arguments, *keywords.values()) if keywords else arguments, least)
    if kind != VOLATILE:
        return finish(function(*arguments, **keywords), arguments, kind)
    note(rules.VOLATILE)
    with torch.no_grad():
        return finish(function(*arguments, **keywords), arguments, kind)


class Operation:
    """The old form of a function. `reference` is its name in a pickle."""

    def __init__(self, name: str, today: Function, least: int = PLAIN, reference: str = "") -> None:
        self._name, self._least, self._reference = name, least, reference
        self._run = mended(name, today)
        self._most_for_number = _GIVE_NUMBERS.get(name, 0) if HAS_VARIABLES else 0
        self._follows_first = HAS_VARIABLES and name in _FOLLOW_FIRST
        self.__name__ = self.__qualname__ = name.rpartition(".")[2]
        self.__wrapped__, self.__doc__ = today, today.__doc__
        self.__module__ = "th_compat._old.tensors.api"

    def __repr__(self) -> str:
        return repr(self.__wrapped__)

    def __reduce__(self) -> str:
        return self._reference

    def __eq__(self, other: object) -> bool:
        return self.__wrapped__ is getattr(other, "__wrapped__", other)

    def __hash__(self) -> int:
        return hash(self.__wrapped__)

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        if keywords:
            arguments = _respell(arguments, keywords)
            if keywords.get("out") is not None and any(map(_is_operand, arguments)):
                return self._into(keywords.pop("out"), arguments, keywords)
        if self._follows_first and arguments:
            kind = kinds.highest_kind(arguments[:1])
            if self._name != "getitem":
                return finish(self._run(*arguments, **keywords), arguments, kind)
            if kind == PLAIN:
                return self._number(self._run(*arguments), arguments)
        is_total = 0 < len(arguments) <= self._most_for_number and "dim" not in keywords
        if is_total and self._name in ("var", "std"):  # the second was `unbiased`, or `dim`
            is_total = isinstance(arguments[-1], Tensor | bool)
        if is_total and (
            self._name in _TRUTHS or not kinds.highest_kind((*arguments, *keywords.values()))
        ):
            return self._number(self._run(*arguments, **keywords), arguments)
        return run_as_variables(self._run, arguments, keywords, self._least)

    def _number(self, result: Any, arguments: tuple[Any, ...]) -> Any:
        if not isinstance(result, Tensor) or result.dim():
            return finish(result, arguments, PLAIN)
        note(rules.NUMBERS)
        return bool(result) if self._name in _TRUTHS else result.item()

    def _into(self, out: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        """`out=` was open to methods too, and resized its tensor without a word."""
        results = self(*arguments, **keywords)
        pairs = (
            zip(out, results, strict=True) if isinstance(out, tuple | list) else [(out, results)]
        )
        for target, result in pairs:
            values = torch.as_tensor(result)
            (target if target.shape == values.shape else target.resize_(values.shape)).copy_(values)
        return out


def _is_operand(value: Any) -> bool:
    return isinstance(value, Tensor) or kinds.holds_tensors(value)


def _respell(arguments: tuple[Any, ...], keywords: dict[str, Any]) -> tuple[Any, ...]:
    """Give keywords today's names, and pass the first tensor by position."""
    for old in _RENAMED_KEYWORDS.keys() & keywords.keys():
        note(rules.ASYNC_ARGUMENT if old == "async" else rules.REMOVED_FUNCTIONS)
        keywords[_RENAMED_KEYWORDS[old]] = keywords.pop(old)
    if _ON_CPU and (is_cuda_device(keywords.get("device")) or type(keywords.get("device")) is int):
        note(rules.ON_CPU)
        keywords["device"] = "cpu"
    for name in () if arguments else _FIRST_KEYWORDS:
        if name in keywords:
            return (keywords.pop(name),)
    return arguments
