"""The program's calls of a library's modules, of optimizers, and of their methods."""

from __future__ import annotations

import functools
import sys
from collections import OrderedDict
from types import MethodType
from typing import Any

import torch
from torch import Tensor, nn

from th_compat._old import journal, settings
from th_compat._old.journal import note
from th_compat._old.reading import patterns as rules
from th_compat._old.tensors import gradients, kinds
from th_compat._old.tensors.indexing import Elements
from th_compat._old.tensors.kinds import HAS_VARIABLES, VARIABLE
from th_compat._old.tensors.layers import COUNTER
from th_compat._old.tensors.operations import Function, is_cuda_device, run_as_variables

_MODULE_FILE = nn.Module.train.__code__.co_filename


def is_own(function: Any) -> bool:
    return getattr(getattr(function, "__code__", None), "co_filename", "") in journal.own_files


def _giving_variables(function: Function, /, *arguments: Any, **keywords: Any) -> Any:
    return run_as_variables(function, arguments, keywords, VARIABLE)


def library_call(function: Function) -> Function:
    return functools.partial(_giving_variables, function)


def _call_by_name(method: Any, /, *arguments: Any, **keywords: Any) -> Any:
    """`module.__call__(x)`."""
    run = method if is_own(type(method.__self__).forward) else library_call(method)
    return run(*arguments, **keywords)


def enter_forward(module: Any, inputs: tuple[Any, ...]) -> None:
    """What a container such as Sequential passes to the program's module is a Variable."""
    if kinds.highest_kind(inputs[:1]) or not isinstance(module, nn.Module):
        return
    caller = sys._getframe(3)  # past the helper, and `forward` itself
    while caller.f_back and caller.f_code.co_filename == _MODULE_FILE:
        caller = caller.f_back
    if caller.f_code.co_filename not in journal.own_files:
        _mark_all(inputs, gradients.present_kind())


def _mark_all(values: Any, kind: int) -> None:
    for value in values:
        if isinstance(value, Tensor) and not kinds.kind_of(value):
            kinds.mark(value, kind)
        elif kinds.holds_tensors(value):
            _mark_all(value, kind)


def _zero_grad(method: Any, set_to_none: bool = False) -> None:
    note(rules.OPTIMIZERS)
    if set_to_none or isinstance(method.__self__, nn.Module):
        return method(set_to_none)  # type: ignore[no-any-return]
    parameters = [each for group in method.__self__.param_groups for each in group["params"]]
    if found := [gradient for each in parameters if (gradient := each.grad) is not None]:
        torch._foreach_zero_([each.detach_() if each.requires_grad else each for each in found])


def _step(method: Any, *arguments: Any, **keywords: Any) -> Any:
    """A step wrote to `.data`, so a graph that used the parameters could still be run."""
    optimizer = method.__self__
    parameters = tuple(each for group in optimizer.param_groups for each in group["params"])
    with gradients.unnoticed_changes(parameters):
        return method(*arguments, **keywords)


def _state_dict(method: Any, *arguments: Any, **keywords: Any) -> Any:
    state = method(*arguments, **keywords)
    for key in [key for key in state if key.rpartition(".")[2] == COUNTER]:
        note(rules.STATE_KEYS)
        del state[key]
    if isinstance(state, OrderedDict):
        vars(state).pop("_metadata", None)  # with it, today's torch would demand the counters
    return state


def _load_state_dict(method: Any, state_dict: Any, strict: bool = True) -> None:
    """It copied by name, into any shape with as many elements, and raised KeyError."""
    own = _state_dict(method.__self__.state_dict)
    given = {k: each for k, each in state_dict.items() if k.rpartition(".")[2] != COUNTER}
    if strict and (unexpected := [name for name in given if name not in own]):
        raise KeyError(f'unexpected key "{unexpected[0]}" in state_dict')
    if strict and (missing := own.keys() - given.keys()):
        raise KeyError(f'missing keys in state_dict: "{missing}"')
    pairs = [(name, own[name], value.detach()) for name, value in given.items() if name in own]
    for name, target, value in pairs:
        if value.numel() not in (1, target.numel()):
            raise RuntimeError(
                f"{name} has the shape {tuple(target.shape)} in the model, "
                f"but {tuple(value.shape)} in the checkpoint"
            )
    for _, target, value in pairs:
        target.data.copy_(value.reshape(target.shape if value.numel() > 1 else ()))


def _add_module(method: Any, name: str, module: Any) -> None:
    """A name could have dots in it."""
    if "." in name and isinstance(module, nn.Module):
        method.__self__._modules[name] = module
    else:
        method(name, module)


def _train(method: Any, /, *arguments: Any, **keywords: Any) -> Any:
    """Any truth value would do."""
    if method.__func__ is not nn.Module.train:
        return method(*arguments, **keywords)
    return method(*map(bool, arguments), **{name: bool(each) for name, each in keywords.items()})


def _add_hook(method: Any, hook: Function, **keywords: Any) -> Any:
    return method(gradients.handed_variables(hook), **keywords)


def _stay_on_cpu(method: Any, *arguments: Any, **keywords: Any) -> Any:
    note(rules.ON_CPU)
    return method.__self__


def _cuda(method: Any, device: Any = None, device_id: Any = None) -> Any:
    return method(device_id if device is None else device)


def _to_cpu(method: Any, *arguments: Any, **keywords: Any) -> Any:
    def moved(value: Any) -> Any:
        return "cpu" if is_cuda_device(value) or type(value) is int else value

    return method(*map(moved, arguments), **{k: moved(v) for k, v in keywords.items()})


_MODULE_METHODS: dict[str, Function] = {
    "forward": _giving_variables,
    nn.Module.__call__.__name__: _call_by_name,
    "zero_grad": _zero_grad,
    "train": _train,
    "cuda": _cuda,
}
if HAS_VARIABLES:
    _MODULE_METHODS |= {
        "state_dict": _state_dict,
        "load_state_dict": _load_state_dict,
        "add_module": _add_module,
        **{f"register_{when}_hook": _add_hook for when in ("forward", "forward_pre", "backward")},
    }
if settings.current().cpu:
    _MODULE_METHODS |= {"cuda": _stay_on_cpu, "to": _to_cpu}
_OPTIMIZER_METHODS: dict[str, Function] = {"zero_grad": _zero_grad, "step": _step}
METHOD_NAMES = frozenset(_MODULE_METHODS | _OPTIMIZER_METHODS)

# These methods of Python's and NumPy's objects read or swap the elements of their argument.
_TAKE_SEQUENCES = {
    ("Random", "shuffle"), ("Random", "choice"), ("Random", "sample"), ("RandomState", "shuffle"),
    ("Counter", "update"),
}  # fmt: skip
_NAMES_THAT_TAKE_SEQUENCES = frozenset(name for _, name in _TAKE_SEQUENCES)


def _on_elements(method: Any, /, *arguments: Any, **keywords: Any) -> Any:
    given = (Elements(each) if isinstance(each, Tensor) else each for each in arguments)
    return method(*given, **keywords)


def call_unbound(function: Function, /, *arguments: Any, **keywords: Any) -> Any:
    if arguments and isinstance(arguments[0], nn.Module | torch.optim.Optimizer):
        is_method = any(
            vars(cls).get(name) is function
            for cls in type(arguments[0]).__mro__
            for name in (function.__name__, "__call__")
        )
        if is_method:
            return for_method(MethodType(function, arguments[0]))(*arguments[1:], **keywords)
    return function(*arguments, **keywords)


def for_method(method: MethodType) -> Any:
    owner, name = method.__self__, getattr(method.__func__, "__name__", "")
    if isinstance(owner, nn.Module):
        mend = _MODULE_METHODS.get(name)
    elif isinstance(owner, torch.optim.Optimizer):
        mend = _OPTIMIZER_METHODS.get(name)
    elif HAS_VARIABLES and isinstance(owner, torch.distributions.Distribution):
        mend = _of_distribution if name[0] != "_" else None
    elif HAS_VARIABLES and name in _NAMES_THAT_TAKE_SEQUENCES:
        mend = _on_elements if (type(owner).__name__, name) in _TAKE_SEQUENCES else None
    else:
        return method
    return method if mend is None or is_own(method.__func__) else functools.partial(mend, method)


def _of_distribution(method: Any, *arguments: Any, **keywords: Any) -> Any:
    kind = kinds.highest_kind(vars(method.__self__).values())
    return run_as_variables(method, arguments, keywords, kind)
