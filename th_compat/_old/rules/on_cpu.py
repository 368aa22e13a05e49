"""What `--cpu` makes of `.cuda()` and its kin."""

from __future__ import annotations

import contextlib
from types import ModuleType

from th_compat._old.conditions import passes
from th_compat._old.releases import ON_CPU
from th_compat._old.rule import Function, Rule, each
from th_compat._old.today import body, nn, torch
from th_compat._old.torch_then.results import EVERY_OPERATION

rule = Rule(__name__)
stays = rule.change(ON_CPU, "With `--cpu`, `.cuda()` and its kin stay on the CPU.")

_TYPES = "Byte Char Short Int Long Half Float Double Bool"
_CLASSES = " ".join(f"{name}Tensor" for name in _TYPES.split())
# The CPU counts as one device, since programs divide by the count, or start a process for each.
_ANSWERS = {
    "is_available": False, "device_count": 1, "current_device": 0, "get_device_name": "cpu",
    "memory_allocated": 0, "max_memory_allocated": 0, "memory_cached": 0, "max_memory_cached": 0,
    "memory_reserved": 0, "max_memory_reserved": 0, "reset_peak_memory_stats": None,
    "reset_max_memory_allocated": None,
    **dict.fromkeys(["device", "device_of", "stream"], contextlib.nullcontext()),
    **dict.fromkeys(["set_device", "synchronize", "init", "set_rng_state", "get_rng_state"]),
}  # fmt: skip

stays.alias("torch", ".torch_then.cpu", "device")
stays.alias(
    "torch.cuda", ".torch_then.cpu", "Stream Event current_stream=Stream default_stream=Stream"
)
stays.alias("torch.cuda", "torch", _CLASSES)
for _name, _answer in _ANSWERS.items():
    stays.wraps(f"torch.cuda.{_name}")(lambda today, *given, answer=_answer, **named: answer)


@stays.wraps(each("torch", "Tensor.cuda Tensor.pin_memory Tensor.record_stream nn.Module.cuda"))
def itself(today: Function, owner: object, *arguments: object, **keywords: object) -> object:
    return owner


def _on_cpu(value: object) -> object:
    """The CPU's form of a device, or of the name of a tensor class. Other values stay as is."""
    if isinstance(value, str) and value.startswith("torch.cuda."):
        return value.replace(".cuda", "", 1)
    is_cuda = isinstance(value, str | torch.device) and str(value).startswith("cuda")
    return "cpu" if is_cuda or type(value) is int else value


@stays.wraps(each("torch", "Tensor.to Tensor.type nn.Module.to set_default_tensor_type"))
def converted(today: Function, *arguments: object, **keywords: object) -> object:
    return today(*map(_on_cpu, arguments), **{k: _on_cpu(each) for k, each in keywords.items()})


@stays.wraps(EVERY_OPERATION, when=passes("device"))
def made(today: Function, *arguments: object, device: object, **keywords: object) -> object:
    return today(*arguments, device=_on_cpu(device), **keywords)


@stays.wraps("torch.nn.parallel.data_parallel")
def data_parallel(
    today: Function,
    module: nn.Module,
    inputs: object,
    device_ids: object = None,
    output_device: object = None,
    dim: int = 0,
    module_kwargs: dict[str, object] | None = None,
) -> object:
    return module(*(inputs if isinstance(inputs, tuple) else (inputs,)), **(module_kwargs or {}))


@stays.extends("torch.nn.parallel.DistributedDataParallel.__init__")
def without_devices(
    today: Function,
    wrapper: nn.Module,
    module: nn.Module,
    device_ids: object = None,
    output_device: object = None,
    *rest: object,
    **keywords: object,
) -> None:
    today(wrapper, module, None, None, *rest, **keywords)


@stays.extends("torch.nn.parallel.DistributedDataParallel._passing_sync_batchnorm_handle")
def without_refusal(today: Function, wrapper: nn.Module, module: nn.Module) -> None:
    """All that it does today is to refuse SyncBatchNorm on the CPU."""


@stays.prepares("torch.nn")
def share_statistics(module: ModuleType) -> None:
    """For the whole process, since `convert_sync_batchnorm` makes today's class."""
    module.SyncBatchNorm.forward = body("torch_then.shared_norm").forward


@stays.wraps("torch.distributed.new_group", when=passes("backend"))
def group_without_nccl(today: Function, *rest: object, backend: str, **named: object) -> object:
    return today(*rest, backend="gloo" if backend == "nccl" else backend, **named)


@stays.wraps("torch.distributed.init_process_group")
def without_nccl(
    today: Function, backend: str | None = None, *rest: object, **named: object
) -> None:
    today("gloo" if backend == "nccl" else backend, *rest, **named)
