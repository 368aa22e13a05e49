"""`.cuda()` and its kin: their old arguments, and what `--cpu` makes of them."""

from __future__ import annotations

import contextlib
from typing import Any

import torch
from torch import Tensor

from th_compat._old import settings
from th_compat._old.journal import note
from th_compat._old.reading import patterns as rules
from th_compat._old.tensors.classes import TENSOR_TYPE, replaces
from th_compat._old.tensors.operations import Function, is_cuda_device, mends

ON_CPU = settings.current().cpu


@mends("cuda", not ON_CPU)
def _cuda(today: Function, tensor: Tensor, *rest: Any, device_id: Any = None, **named: Any) -> Any:
    return today(tensor, *rest, **named) if device_id is None else today(tensor, device_id, **named)


@mends("cuda pin_memory", ON_CPU)
def _stay(today: Function, tensor: Tensor, *arguments: Any, **keywords: Any) -> Tensor:
    note(rules.ON_CPU)
    return tensor


def on_cpu(value: Any) -> Any:
    """The CPU's form of a device, a tensor class or its name. Other values stay as they are."""
    if is_cuda_device(value):
        moved: Any = torch.device("cpu")
    elif isinstance(value, str) and value.startswith("torch.cuda."):
        moved = value.replace(".cuda", "", 1)
    elif type(value) is TENSOR_TYPE and value.is_cuda:
        moved = getattr(torch.sparse if value.is_sparse else torch, value.__name__)
    else:
        return value
    note(rules.ON_CPU)
    return moved


@mends("to type", ON_CPU)
def _convert(today: Function, *arguments: Any, **keywords: Any) -> Any:
    moved = ("cpu" if type(each) is int else on_cpu(each) for each in arguments)
    return today(*moved, **{name: on_cpu(each) for name, each in keywords.items()})


def device(*arguments: Any, **keywords: Any) -> torch.device:
    """`torch.device(...)`."""
    is_index = len(arguments) == 1 and type(arguments[0]) is int
    return on_cpu("cuda" if is_index else torch.device(*arguments, **keywords))  # type: ignore[no-any-return]


def _answering(answer: Any) -> Function:
    def function(*arguments: Any, **keywords: Any) -> Any:
        note(rules.ON_CPU)
        return answer

    return function


_ANSWERS = {
    "is_available": False, "device_count": 0, "current_device": 0, "get_device_name": "cpu",
    "memory_allocated": 0, "max_memory_allocated": 0, "memory_cached": 0, "max_memory_cached": 0,
    "device": contextlib.nullcontext(), "device_of": contextlib.nullcontext(),
    "stream": contextlib.nullcontext(),
    **dict.fromkeys(["set_device", "synchronize", "init", "set_rng_state", "get_rng_state"]),
}  # fmt: skip
for _name, _answer in _ANSWERS.items():
    if hasattr(torch.cuda, _name):
        replaces(getattr(torch.cuda, _name), ON_CPU)(_answering(_answer))


@replaces(torch.set_default_tensor_type, ON_CPU)
def set_default_tensor_type(t: Any) -> None:
    torch.set_default_tensor_type(on_cpu(t))


@replaces(torch.nn.parallel.data_parallel, ON_CPU)
def data_parallel(module: Any, inputs: Any, *rest: Any, module_kwargs: Any = None, **k: Any) -> Any:
    return module(*(inputs if isinstance(inputs, tuple) else (inputs,)), **(module_kwargs or {}))
