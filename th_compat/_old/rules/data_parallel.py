"""One process on several GPUs."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Sequence
from types import ModuleType

from th_compat._old.conditions import holds
from th_compat._old.releases import until
from th_compat._old.rule import Function, Rule
from th_compat._old.today import nn, torch
from th_compat._old.torch_then import kinds

rule = Rule(__name__)
replicas = rule.change(
    until("1.4"), "A replica had `parameters()`, for a weight penalty in `forward`.", silent=True
)
variables = rule.change(until("0.3"), "A replica's weights were Variables.", silent=True)
scattering = rule.change(
    until("1.8"), "DistributedDataParallel spread its input over all GPUs of its process."
).by_result()

_DISTRIBUTED = "torch.nn.parallel.DistributedDataParallel"


def _after_replication(finish: Callable[[nn.Module], None]) -> None:
    """For the whole process, because it is DataParallel that replicates the program's modules."""
    today = sys.modules["torch.nn.parallel"].replicate

    @functools.wraps(today)
    def replicate(*arguments: object, **keywords: object) -> object:
        copies: list[nn.Module] = today(*arguments, **keywords)
        for copy in copies:
            for module in copy.modules():
                finish(module)
        return copies

    for name in ("", ".replicate", ".data_parallel"):
        vars(sys.modules[f"torch.nn.parallel{name}"])["replicate"] = replicate


@replicas.prepares("torch.nn.parallel")
def with_parameters(parallel: ModuleType) -> None:
    def restore(replica: nn.Module) -> None:
        for name, weight in vars(replica)["_former_parameters"].items():
            vars(replica).pop(name, None)
            replica._parameters[name] = weight

    _after_replication(restore)


@variables.prepares("torch.nn.parallel")
def with_variables(parallel: ModuleType) -> None:
    def mark(replica: nn.Module) -> None:
        for weight in vars(replica)["_former_parameters"].values():
            kinds.mark(weight, kinds.VARIABLE)

    _after_replication(mark)


def _only_gpu_of(module: nn.Module) -> int | None:
    devices = {weight.device for weight in module.parameters()}
    return next(iter(devices)).index if len(devices) == 1 else None


@scattering.extends(f"{_DISTRIBUTED}.__init__")
def on_several_devices(
    today: Function,
    wrapper: nn.Module,
    module: nn.Module,
    device_ids: Sequence[object] | None = None,
    *rest: object,
    **keywords: object,
) -> None:
    """Today's wrapper reduces the gradients on the first GPU, after DataParallel has added them."""
    if device_ids is None and (home := _only_gpu_of(module)) is not None:
        # On any GPU but the first, and with SyncBatchNorm, a program had to name its one device.
        is_alone = home or any(isinstance(each, nn.SyncBatchNorm) for each in module.modules())
        device_ids = [home] if is_alone else range(torch.cuda.device_count())
    today(wrapper, module, device_ids and list(device_ids[:1]), *rest, **keywords)
    if device_ids and len(device_ids) > 1:
        scattering.note()
        vars(wrapper)["device_ids"] = [torch._utils._get_device_index(x) for x in device_ids]


@scattering.extends(
    f"{_DISTRIBUTED}._run_ddp_forward",
    when=holds(lambda wrapper, /, *inputs, **keywords: len(wrapper.device_ids or ()) > 1),
)
def on_replicas(
    today: Function,
    wrapper: nn.parallel.DistributedDataParallel,
    /,
    *inputs: object,
    **keywords: object,
) -> object:
    return nn.parallel.data_parallel(
        wrapper.module, inputs, wrapper.device_ids, wrapper.output_device, wrapper.dim, keywords
    )
