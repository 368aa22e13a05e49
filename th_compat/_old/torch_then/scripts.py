"""torch.jit on top of Python itself. Only saving needs the compiler of today's torch."""

from __future__ import annotations

import contextlib
import copy
import functools
import inspect
import textwrap
import typing
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any, TypeVar

import torch
from torch import nn

from th_compat._old import scope, settings
from th_compat._old.releases import until
from th_compat._old.rule import Function, OldIdiomError

_Value = TypeVar("_Value")

# Operations whose result the compiler would change, and the last release in which they differed.
_CHANGED = {
    "aten::div": "1.5", "aten::floor_divide": "1.12", "aten::full": "1.5",
    "aten::grid_sampler": "1.3", "aten::affine_grid_generator": "1.3", "aten::__interpolate": "1.5",
    **{f"aten::{name}": "1.1" for name in ("eq", "ne", "lt", "le", "gt", "ge")},
}  # fmt: skip


def unchanged(value: _Value, *arguments: object, **keywords: object) -> _Value:
    return value


def _todays(name: str) -> Any:
    if not hasattr(torch.jit, name):
        raise OldIdiomError(
            f"{scope.here()}torch {torch.__version__} has no torch.jit.{name}, so TorchScript "
            "files can be neither written nor read. Use torch 2.13, or a state_dict."
        )
    return getattr(torch.jit, name)


def _savable(value: Any) -> Any:
    if not isinstance(value, nn.Module) and not inspect.isfunction(value):
        return value
    # A shallow copy, since the original could still be pickled.
    result = copy.copy(value)
    if not hasattr(result, "save"):
        vars(result)["save"] = functools.partial(save, value)
    return result


def script(obj: object, *options: object, **keywords: object) -> object:
    if isinstance(obj, nn.Module):
        for module in obj.modules():
            found = vars(module).items()
            vars(module).update(
                {k: v.value for k, v in found if isinstance(v, torch.jit.Attribute)}
            )
    return _savable(obj)


def trace(func: object, *arguments: object, **keywords: object) -> object:
    """A real trace records what the changes do, so it has the old meaning."""
    if not callable(func):  # before torch 0.4.1, the inputs came first and it was a decorator
        return unchanged
    keywords.pop("optimize", None)
    return getattr(torch.jit, "trace", lambda f, *_, **__: _savable(f))(
        func, *arguments, **keywords
    )


def trace_module(mod: object, *arguments: object, **keywords: object) -> object:
    today = getattr(torch.jit, "trace_module", lambda m, *_, **__: _savable(m))
    return today(mod, *arguments, **keywords)


def _defined(source: str) -> dict[str, Any]:
    names = {**vars(typing), "torch": torch, "Tensor": torch.Tensor}
    exec(scope.as_program(compile, textwrap.dedent(source), "<TorchScript>", "exec"), names)
    return {k: v for k, v in names.items() if getattr(v, "__globals__", None) is names}


class CompilationUnit(SimpleNamespace):
    def __init__(self, lang: str = "", *options: object, **keywords: object) -> None:
        self.define(lang)

    def define(self, lang: str) -> None:
        vars(self).update(_defined(lang))


class _ScriptModuleClass(type):
    def __instancecheck__(cls, value: object) -> bool:
        is_todays = cls is ScriptModule and isinstance(value, torch.jit.ScriptModule)
        return is_todays or super().__instancecheck__(value)


class ScriptModule(nn.Module, metaclass=_ScriptModuleClass):
    def __init__(self, optimize: bool = True) -> None:
        super().__init__()

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value.value if isinstance(value, torch.jit.Attribute) else value)

    def define(self, lang: str) -> None:
        vars(self).update({name: each.__get__(self) for name, each in _defined(lang).items()})

    def save(self, f: object, **keywords: object) -> None:
        save(self, f, **keywords)


@contextlib.contextmanager
def _with_todays_layers(model: object) -> Iterator[None]:
    layers = [(m, type(m)) for m in model.modules()] if isinstance(model, nn.Module) else []
    try:
        for layer, cls in layers:
            layer.__class__ = next(each for each in reversed(cls.__mro__) if each == cls)
        yield
    finally:
        for layer, cls in layers:
            layer.__class__ = cls


def _nodes(block: Any) -> Iterator[Any]:
    for node in block.nodes():
        yield node
        for inner in node.blocks():
            yield from _nodes(inner)


def _compiled(model: object) -> object:
    with _with_todays_layers(model):
        compiled = _todays("script")(model)
    release = settings.current().release
    for node in _nodes(compiled.inlined_graph):
        last = _CHANGED.get(node.kind().rstrip("_"))
        has_tensors = any("Tensor" in str(each.type()) for each in node.outputs())
        is_own = "site-packages" not in node.sourceRange() or "grid" in node.kind()
        if last and has_tensors and is_own and release in until(last).releases:
            raise OldIdiomError(
                f"{scope.here()}a TorchScript file would give {node.kind()} today's meaning, "
                f"and not that of torch {release}. Save a trace instead. It is used here:\n"
                + node.sourceRange()
            )
    return compiled


def save(m: object, f: object, *arguments: object, **keywords: object) -> None:
    is_compiled = isinstance(m, torch.jit.ScriptModule | torch.jit.ScriptFunction)
    _todays("save")(m if is_compiled else _compiled(m), f, *arguments, **keywords)


def load(f: object, map_location: object = None, *arguments: object, **keywords: object) -> object:
    return _todays("load")(
        f, "cpu" if settings.current().cpu else map_location, *arguments, **keywords
    )


def fork(func: Function, *arguments: object, **keywords: object) -> object:
    future: torch.futures.Future[object] = torch.futures.Future()
    future.set_result(func(*arguments, **keywords))
    return future


def wait(future: torch.futures.Future[object]) -> object:
    return future.wait()
