"""The first `spectral_norm` kept one vector, and the weight that it had last computed."""

from __future__ import annotations

from typing import TYPE_CHECKING

from th_compat._old.releases import until
from th_compat._old.rule import Function, Rule
from th_compat._old.today import nn, torch

if TYPE_CHECKING:
    from torch.nn.utils.spectral_norm import SpectralNorm

rule = Rule(__name__)
buffers = rule.change(
    until("0.4"), "`spectral_norm` drew one vector, and saved it with the weight.", silent=True
).by_result()
resting = rule.change(
    until("0.4"), "In eval mode, `spectral_norm` kept the last weight.", silent=True
).by_result()


@buffers.wraps("torch.nn.utils.spectral_norm")
def with_one_vector(
    today: Function, module: nn.Module, name: str = "weight", *rest: object, **keywords: object
) -> nn.Module:
    buffers.note()
    with torch.random.fork_rng(devices=[]):
        today(module, name, *rest, **keywords)
    torch.randn_like(module.get_buffer(f"{name}_u"))
    module._state_dict_hooks.popitem()  # these two convert to today's keys
    module._load_state_dict_pre_hooks.popitem()
    module._non_persistent_buffers_set.add(f"{name}_v")
    module._buffers = {name: vars(module).pop(name), **module._buffers}
    return module


@resting.wraps("torch.nn.utils.spectral_norm.SpectralNorm.__call__", through="torch")
def with_the_last_weight(
    today: Function, hook: SpectralNorm, module: nn.Module, inputs: object
) -> None:
    name = hook.name
    if module.training or name not in module._buffers:
        if not hasattr(module, f"{name}_v"):  # in a model that torch 0.4 saved
            row = hook.reshape_weight_to_matrix(getattr(module, f"{name}_orig"))[0]
            module.register_buffer(f"{name}_v", torch.zeros_like(row), persistent=False)
        today(hook, module, inputs)
        return
    resting.note()
    learns = getattr(module, f"{name}_orig").requires_grad
    module._buffers[name] = module.get_buffer(name).detach().requires_grad_(learns)


@resting.wraps("torch.nn.utils.remove_spectral_norm")
def remove(today: Function, module: nn.Module, name: str = "weight") -> nn.Module:
    last = module.get_buffer(name).detach()
    today(module, name)
    setattr(module, name, nn.Parameter(last))
    return module
