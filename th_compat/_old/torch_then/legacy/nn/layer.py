"""A legacy module around a layer's function.

A backward runs the function again on the input that it is given, now with autograd. So a forward
keeps no graph, and layers may overwrite each other's outputs, as they did.
"""

from __future__ import annotations

import inspect
import math
from typing import ClassVar

import torch
from torch import Tensor

from th_compat._nn.fields import definition, gradient_name
from th_compat._nn.module import Kept, Value
from th_compat._old.torch_then.legacy.nn.base import Module, Number
from th_compat._old.torch_then.thnn.fields import (
    Function,
    call,
    field_names,
    gradients,
    leaves,
)

# Fields of Torch7's files that torch.legacy never read. Programs made up for that themselves.
_UNREAD = {"nInputDims", "numInputDims", "ndim", "squeeze", "v2", "stochastic_inference", "groups"}
# A constructor's argument that is None takes the value of another.
_SAME_AS = {
    "dT": "kT", "dW": "kW", "dH": "kH", "padW": "padT", "padH": "padW", "dilationW": "dilationH",
    **dict.fromkeys(("pad_r", "pad_t", "pad_b"), "pad_l"),
    **dict.fromkeys(("pright", "ptop", "pbottom", "pfront", "pback"), "pleft"),
}  # fmt: skip


def bound_fields(
    function: Function,
    skipped: int,
    extra: dict[str, Value],
    args: tuple[Value, ...],
    kwargs: dict[str, Value],
) -> dict[str, Value]:
    """Match a constructor's arguments to the parameters of a function, and then to `extra`."""
    parameters = list(inspect.signature(function).parameters.values())[skipped:]
    taken = [
        each.replace(default=None)
        if each.name in _SAME_AS and each.default is each.empty and each.name[0] == "p"
        else each
        for each in parameters
        if each.kind is not each.KEYWORD_ONLY
    ]
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    taken += [inspect.Parameter(name, kind, default=value) for name, value in extra.items()]
    bound = inspect.Signature(taken).bind(*args, **kwargs)
    bound.apply_defaults()
    defaults = {each.name: each.default for each in parameters if each.default is not each.empty}
    return defaults | bound.arguments


def stored(buffer: Value, result: Value) -> Value:
    """Put a result in the tensor that held the last one. Programs may be holding on to that."""
    if not isinstance(result, Tensor):
        return result
    fits = isinstance(buffer, Tensor) and buffer.type() == result.type()
    with torch.no_grad():
        return buffer.set_(result.contiguous()) if fits else result.contiguous()


class Layer(Module):
    """A subclass gets the function of its name. Its constructor takes that function's fields."""

    _function: ClassVar[Function]
    _implied: ClassVar[dict[str, Value]] = {}
    _extra: ClassVar[dict[str, Value]] = {}  # further arguments of the constructor
    _reuses_output = True
    inplace, train = False, True

    def __init_subclass__(cls) -> None:
        is_ours = cls.__module__.startswith(__package__)
        if is_ours and "_function" not in vars(cls) and (found := definition(f"nn.{cls.__name__}")):
            cls._function, cls._implied = found

    def __init__(self, *args: Value, **kwargs: Value) -> None:
        self._start(bound_fields(type(self)._function, 1, self._extra, args, kwargs))

    def _start(self, fields: dict[str, Value], **sizes: tuple[int, ...] | None) -> None:
        """Take the fields, which may be `locals()`, and make weights of the given sizes."""
        Module.__init__(self)
        vars(self).update({name: each for name, each in fields.items() if name != "self"})
        for name, other in _SAME_AS.items():
            if name in fields and fields[name] is None:
                setattr(self, name, getattr(self, other))
        for name, size in sizes.items():
            for each in (name, gradient_name(name)):
                setattr(self, each, None if size is None else torch.zeros(size))
        if sizes:
            self.reset()

    def _fan_in(self) -> int:
        return int(self.weight[0].numel())

    def reset(self, stdv: Number | None = None) -> Value:
        for name in self._learned():
            bound = 1 / math.sqrt(self._fan_in()) if stdv is None else stdv * math.sqrt(3)
            getattr(self, name).uniform_(-bound, bound)
        return self

    def _fields(self) -> dict[str, Value]:
        names = (name for name in field_names(type(self)._function) if name not in _UNREAD)
        fields = {name: getattr(self, name, None) for name in names}
        return {name: each for name, each in fields.items() if each is not None} | self._implied

    def _run(self, input: Value, kept: Kept, **changed: Value) -> Value:
        return call(type(self)._function, input, self._fields() | {"kept": kept} | changed)

    def updateOutput(self, input: Value) -> Value:
        self.kept: Kept = {}
        with torch.no_grad():
            result = self._run(input, self.kept)
            vars(self).update(self.kept)
            if self.inplace:
                result = (input if isinstance(input, Tensor) else input[0]).copy_(result)
        self.output = stored(self.output, result) if self._reuses_output else result
        return self.output

    def _differentiate(
        self, input: Value, gradOutput: Value, to_input: bool, scale: Number | None
    ) -> None:
        """Set the input's gradient if asked, and add to the weights' if there is a scale."""
        names = [] if scale is None else self._learned()
        to_input = to_input and not (self.gradInput is None and self._learned())
        if not (to_input or names):
            return
        weights = {name: leaves(getattr(self, name)) for name in names}
        input = leaves(input) if to_input else input
        with torch.enable_grad():
            # With no momentum, batch normalization leaves its running statistics alone.
            output = self._run(input, dict(getattr(self, "kept", {})), momentum=0, **weights)
        slopes = gradients(output, gradOutput, [*weights.values(), *[input] * to_input])
        for name, slope in zip(names, slopes, strict=False):
            total = getattr(self, gradient_name(name))
            self._accumulate(total.data, slope.reshape(total.shape), scale or 0)
        if to_input:
            self.gradInput = stored(self.gradInput, slopes[-1])

    def _accumulate(self, total: Tensor, slope: Tensor, scale: Number) -> None:
        total.add_(slope, alpha=scale)

    def updateGradInput(self, input: Value, gradOutput: Value) -> Value:
        self._differentiate(input, gradOutput, True, None)
        return self.gradInput

    def accGradParameters(self, input: Value, gradOutput: Value, scale: Number = 1) -> None:
        self._differentiate(input, gradOutput, False, scale)

    def backward(self, input: Value, gradOutput: Value, scale: Number = 1) -> Value:
        halves = ("updateGradInput", "accGradParameters")
        if any(
            getattr(getattr(self, name), "__func__", None) is not vars(Layer)[name]
            for name in halves
        ):
            return super().backward(input, gradOutput, scale)
        self._differentiate(input, gradOutput, True, scale)  # both halves from one run
        return self.gradInput

    def clearState(self) -> Value:
        for name in vars(self).pop("kept", ()):
            setattr(self, name, None)
        return super().clearState()

    def __repr__(self) -> str:
        shown = (
            f"{name}={list(each.shape) if isinstance(each, Tensor) else each}"
            for name, each in self._fields().items()
            if name not in ("kept", "train", "modules", *self._implied)
        )
        return f"{super().__repr__()}({', '.join(shown)})".removesuffix("()")
