"""What a module's state held, and how it was loaded."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from th_compat._old.conditions import holds, omits
from th_compat._old.releases import until
from th_compat._old.rule import Function, Rule
from th_compat._old.today import F, Tensor, Today, nn

rule = Rule(__name__)
counters = rule.change(until("0.4.0"), "`state_dict` had no `num_batches_tracked`.", silent=True)
loading = rule.change(until("0.3"), "`load_state_dict` took any shape that had as many elements.")
statistics = rule.change(
    until("0.3"), "InstanceNorm kept running statistics, but did not use them."
)

modes = rule.change(
    until("0.1"), "InstanceNorm used its running statistics in eval mode.", silent=True
)

_INSTANCE_NORM = "torch.nn.modules.instancenorm._InstanceNorm"


def _without_counters(state: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {k: each for k, each in state.items() if k.rpartition(".")[2] != "num_batches_tracked"}


@counters.wraps("torch.nn.Module.state_dict")
def state_dict(
    today: Callable[..., dict[str, Tensor]], *arguments: object, **named: object
) -> object:
    state = today(*arguments, **named)
    for key in state.keys() - _without_counters(state).keys():
        del state[key]
    getattr(state, "__dict__", {}).pop("_metadata", None)  # with it, torch would demand them
    return state


@loading.wraps("torch.nn.Module.load_state_dict")
def load_state_dict(
    today: Function, module: nn.Module, state_dict: Mapping[str, Tensor], strict: bool = True
) -> None:
    """It also raised KeyError."""
    own, given = _without_counters(module.state_dict()), _without_counters(state_dict)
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
        target.data.copy_(value.reshape(target.shape if value.numel() > 1 else ()).clone())


@statistics.extends(f"{_INSTANCE_NORM}.__init__", when=omits("track_running_stats", 5))
def keep_statistics(
    today: Function, layer: nn.InstanceNorm1d, *rest: object, **named: object
) -> None:
    today(layer, *rest, track_running_stats=True, **named)
    vars(layer)["use_running_stats"] = False


@statistics.extends(
    f"{_INSTANCE_NORM}.forward", when=holds(lambda layer, input: "use_running_stats" in vars(layer))
)
def of_the_input(today: Today, layer: nn.InstanceNorm1d, input: Tensor) -> Tensor:
    kept = (layer.running_mean, layer.running_var, layer.weight, layer.bias)
    return F.instance_norm(
        input, *kept, not layer.use_running_stats, layer.momentum or 0, layer.eps
    )


@modes.extends(f"{_INSTANCE_NORM}.train")
def follow_the_mode(today: Function, layer: nn.InstanceNorm1d, mode: bool = True) -> object:
    vars(layer)["use_running_stats"] = not mode
    return today(layer, bool(mode))
