"""torch._thnn: kernels that fill the tensors which their caller gives."""

from __future__ import annotations

import functools
from collections.abc import Callable

import torch
from torch import Tensor

from th_compat._nn.fields import gradient_name
from th_compat._nn.module import Kept, Value
from th_compat._old.torch_then import names
from th_compat._old.torch_then.thnn import operations
from th_compat._old.torch_then.thnn.fields import Function, call, gradients, leaves

Fields = dict[str, Value]


@torch.no_grad()
def _fill(buffer: Tensor, values: Tensor) -> None:
    values = values if values.dim() else values[None]
    if buffer.shape != values.shape:
        buffer.resize_(values.shape)
    buffer.data.copy_(values)


@torch.no_grad()
def _forward(function: Function, fields: Fields) -> None:
    kept: Kept = {name: fields[name] for name in ("randomSamples",) if name in fields}
    result = call(function, fields["input"], fields | {"kept": kept})
    if fields.get("inplace"):
        _fill(fields["input"], result)
        fields["output"].set_(fields["input"])
    else:
        _fill(fields["output"], result)
    for name in kept.keys() & fields.keys():
        _fill(fields[name], kept[name])


@torch.enable_grad()
def _backward(function: Function, fields: Fields) -> None:
    """Run the layer again, and let autograd give what the kernel has a buffer for."""
    grad_output = fields.get("gradOutput")
    if "input" not in fields:  # the function is linear, so any input of the right size serves
        sizes = [fields[f"i{axis}"] for axis in "NCTHW" if f"i{axis}" in fields]
        fields["input"] = fields["gradOutput"].new_zeros(sizes or fields["gradOutput"].shape)
    wanted = [
        name for name in ("input", "weight", "bias") if fields.get(gradient_name(name)) is not None
    ]
    for name in wanted:
        given = fields.get(name)
        fields[name] = leaves(
            torch.zeros_like(fields[gradient_name(name)]) if given is None else given
        )
    kept = {name: fields[name] for name in ("noise",) if name in fields}
    output = call(function, fields["input"], {"momentum": 0} | fields | {"kept": kept})
    slopes = gradients(
        output,
        output.new_ones(()) if grad_output is None else grad_output,
        [fields[name] for name in wanted],
    )
    for name, slope in zip(wanted, slopes, strict=True):
        if name == "input":
            _fill(fields["gradInput"], slope)
        else:
            fields[gradient_name(name)].data.add_(slope, alpha=fields["scale"])


class Backend:
    """One backend serves every type of tensor."""

    library_state = 0

    def __getattr__(self, kernel: str) -> Callable[..., None]:
        if kernel in operations.KERNELS:
            return functools.partial(self._run, kernel)
        raise AttributeError(f"th_compat does not have the THNN kernel {kernel}")

    def __reduce__(self) -> tuple[object, ...]:
        return names.blank, ("thnn", "Backend")

    def _run(self, kernel: str, state: object, *values: Value) -> None:
        function, fields = operations.named(kernel, values)
        is_backward = any(name.startswith("grad") for name in fields)
        (_backward if is_backward else _forward)(function, fields)

    def LookupTable_renorm(
        self, state: object, rows: Tensor, weight: Tensor, max_norm: float, norm_type: float
    ) -> None:
        torch.embedding_renorm_(weight.detach(), rows, max_norm, norm_type)


class Backends:
    def __getitem__(self, tensor_type: object) -> Backend:
        return Backend()

    def __getattr__(self, name: str) -> Backend:
        if not name.startswith("THNN"):
            raise AttributeError(name)
        return Backend()


type2backend = Backends()
SAVED = {"Backend": Backend}
