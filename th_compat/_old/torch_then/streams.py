"""What the changes to random streams are written with.

torch's generator is the one it always was. Only what is made of its 32-bit words has changed.

Layers, `nn.init` and the distributions all draw through a few CPU kernels, and one draw that
differs shifts all later ones. So those kernels are replaced for the whole process. A replacement
must keep the distribution, since libraries get it too.
"""

from __future__ import annotations

import functools
import warnings
from collections.abc import Callable
from typing import TypeVar

from th_compat._old.conditions import Test
from th_compat._old.rule import Change, Function
from th_compat._old.today import Tensor, torch

_Function = TypeVar("_Function", bound=Function)
_Step = tuple[Change, Test, Function]

_steps: dict[str, list[_Step]] = {}  # by operator, in the order of `rules.changes`


def kernel(change: Change, operators: str, when: Test) -> Callable[[_Function], _Function]:
    """Like `wraps`, for the CPU kernels of these ATen operators."""

    def add(function: _Function) -> _Function:
        @change.prepares("torch")
        def prepare(module: object) -> None:
            for operator in operators.split():
                if operator not in _steps:
                    _take_over(operator)
                _steps[operator].append((change, when, function))

        return function

    return add


@functools.cache
def _library() -> torch.library.Library:
    return torch.library.Library("aten", "IMPL")  # type: ignore[no-untyped-call,unused-ignore]


def _take_over(operator: str) -> None:
    todays = torch.library.get_kernel(f"aten::{operator}", "CPU").call_boxed
    steps = _steps[operator] = []

    def run(
        first: int, keys: torch.DispatchKeySet, *arguments: object, **keywords: object
    ) -> object:
        for after, (change, applies, function) in enumerate(steps[first:], first + 1):
            if applies(*arguments, **keywords):
                change.note()
                return function(functools.partial(run, after, keys), *arguments, **keywords)
        return todays(keys, *arguments, **keywords)

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that a kernel is overridden
        _library().impl(operator, functools.partial(run, 0), "CPU", with_keyset=True)  # type: ignore[no-untyped-call,unused-ignore]


def is_strided(tensor: Tensor, *rest: object, **keywords: object) -> bool:
    return not tensor.is_contiguous()


def one_by_one(today: Function, tensor: Tensor, *rest: object, **keywords: object) -> Tensor:
    """Fill by index, and not in blocks. Today's kernels do that for memory with gaps."""
    with_gaps = tensor.new_empty((*tensor.shape, 2))[..., 0]
    today(with_gaps, *rest, **keywords)
    return tensor.copy_(with_gaps)


def doubles(shape: tuple[int, ...], generator: torch.Generator | None) -> Tensor:
    """From 0 to 1, as the release drew them."""
    return torch.rand(shape, dtype=torch.float64, device="cpu", generator=generator)


def words(count: int, generator: torch.Generator | None) -> Tensor:
    """The generator's next words. torch gives them whole only in pairs."""
    source = generator or torch.default_generator

    def pairs(number: int) -> Tensor:
        both = torch.empty(number, 1, dtype=torch.int64, device="cpu")
        both.random_(-(2**63), None, generator=source)
        return torch.cat([both >> 32, both], 1).view(-1) & 0xFFFFFFFF

    drawn = pairs(count // 2)
    if count % 2:
        state = source.get_state()
        drawn = torch.cat([drawn, pairs(1)[:1]])
        source.set_state(state)
        skip_words(1, source)
    return drawn


def skip_words(count: int, generator: torch.Generator | None = None) -> None:
    torch.empty(count, dtype=torch.int32, device="cpu").random_(generator=generator)
