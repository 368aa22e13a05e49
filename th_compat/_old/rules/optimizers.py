"""Optimizers, and the zeroing of gradients."""

from __future__ import annotations

import math
from collections import OrderedDict, defaultdict
from collections.abc import Callable

from th_compat._old.conditions import holds, omits, passes
from th_compat._old.releases import any_release, between, until
from th_compat._old.rule import Function, Rule, each
from th_compat._old.today import torch

rule = Rule(__name__)
epsilon = rule.change(until("1.2"), "Adam added `eps` before its bias correction.", silent=True)
unseen = rule.change(until("1.4"), "A `step` could come between two backward passes.").by_result()
decay = rule.change(until("1.4"), "SGD added its weight decay into `.grad`.", silent=True)
adams_decay = rule.change(
    between("1.0", "1.4"), "Adam added its weight decay into `.grad`.", silent=True
)
tolerance = rule.change(until("1.2"), "LBFGS stopped at a gradient of 1e-5.", silent=True)
nadam = rule.change(
    between("1.10", "1.13"), "NAdam counted its latest momentum twice in the product.", silent=True
)
wrappers = rule.change(until("1.13", "torch 2.1"), "A subclass of Optimizer could skip `__init__`.")
counts = rule.change(until("1.11"), "An optimizer counted its steps in an int.").by_result()
zeros = rule.change(until("1.13"), "`zero_grad` left zeros, and not None.", silent=True)
betas = rule.change(any_release("torch 2.13"), "Adam took an int among its `betas`.").by_result()

Closure = Callable[[], object] | None


@epsilon.extends("torch.optim.Adam.step")
def early_epsilon(today: Function, adam: torch.optim.Adam, closure: Closure = None) -> object:
    """That is today's step with a larger `eps`, which depends on each parameter's count."""
    with torch.enable_grad():
        loss = closure and closure()
    groups, split = adam.param_groups, []
    for group in groups:
        by_count = defaultdict(list)
        for parameter in group["params"]:
            by_count[int(adam.state.get(parameter, {}).get("step", 0)) + 1].append(parameter)
        for count, parameters in by_count.items():
            eps = group["eps"] / math.sqrt(1 - group["betas"][1] ** count)
            split.append(group | {"params": parameters, "eps": eps})
    adam.param_groups = split
    try:
        today(adam)
    finally:
        adam.param_groups = groups
    return loss


@unseen.extends("torch.optim.Optimizer.step")
def through_data(
    today: Function, optimizer: torch.optim.Optimizer, *rest: Closure, **named: Closure
) -> object:
    parameters = tuple(each for group in optimizer.param_groups for each in group["params"])
    with torch.autograd.grad_mode._unsafe_preserve_version_counter(parameters):
        return today(optimizer, *rest, **named)


@counts.extends(
    each("torch.optim", "Adam.step Adamax.step Adagrad.step Adadelta.step RMSprop.step")
)
def counting_in_ints(
    today: Function, optimizer: torch.optim.Optimizer, *rest: Closure, **named: Closure
) -> object:
    for state in optimizer.state.values():
        if isinstance(state.get("step"), int):
            state["step"] = torch.scalar_tensor(state["step"], dtype=torch.float64, device="cpu")
    try:
        return today(optimizer, *rest, **named)
    finally:
        for state in optimizer.state.values():
            if isinstance(count := state.get("step"), torch.Tensor) and not count.dim():
                state["step"] = int(count)


@zeros.wraps(
    "torch.nn.Module.zero_grad torch.optim.Optimizer.zero_grad", when=omits("set_to_none", 1)
)
def leave_zeros(today: Function, owner: object) -> None:
    today(owner, set_to_none=False)


@betas.wraps(each("torch.optim", "Adam.__init__ AdamW.__init__"), when=passes("betas", position=3))
def as_floats(
    today: Function, *arguments: tuple[float, ...], **keywords: tuple[float, ...]
) -> None:
    def floats(pair: tuple[float, ...]) -> tuple[float, ...]:
        return tuple(float(beta) if isinstance(beta, int) else beta for beta in pair)

    named = {name: floats(keywords[name]) for name in keywords.keys() & {"betas"}}
    today(*arguments[:3], *map(floats, arguments[3:4]), *arguments[4:], **keywords | named)


def _decays(optimizer: torch.optim.Optimizer, *rest: Closure, **named: Closure) -> bool:
    groups = optimizer.param_groups
    is_plain = not any(
        each.get("maximize") or each.get("decoupled_weight_decay") for each in groups
    )
    return is_plain and any(each["weight_decay"] for each in groups)


@decay.extends("torch.optim.SGD.step", when=holds(_decays))
@adams_decay.extends("torch.optim.Adam.step", when=holds(_decays))
def into_the_gradient(
    today: Function, optimizer: torch.optim.Optimizer, closure: Closure = None
) -> object:
    with torch.enable_grad():
        loss = closure and closure()
    groups = optimizer.param_groups
    with torch.no_grad():
        for group in groups:
            for parameter in group["params"] if group["weight_decay"] else ():
                if parameter.grad is not None:
                    parameter.grad.data.add_(parameter, alpha=group["weight_decay"])
    optimizer.param_groups = [group | {"weight_decay": 0} for group in groups]
    try:
        today(optimizer)
    finally:
        optimizer.param_groups = groups
    return loss


@tolerance.extends("torch.optim.LBFGS.__init__", when=omits("tolerance_grad", 5))
def looser(today: Function, *arguments: object, **keywords: object) -> None:
    today(*arguments, tolerance_grad=1e-5, **keywords)


@nadam.extends("torch.optim.NAdam.step")
def with_its_fault(
    today: Function, optimizer: torch.optim.Optimizer, *rest: Closure, **named: Closure
) -> object:
    """Today's step, and then the difference to the old one."""
    loss = today(optimizer, *rest, **named)
    for group in optimizer.param_groups:
        (first, second), decay = group["betas"], group["momentum_decay"]
        for parameter in (p for p in group["params"] if p.grad is not None):
            state = optimizer.state[parameter]
            count, product = float(state["step"]), float(state["mu_product"])
            mu, later = (first * (1 - 0.5 * 0.96 ** (n * decay)) for n in (count, count + 1))
            spread = (state["exp_avg_sq"] / (1 - second**count)).sqrt() + group["eps"]
            excess = later / (1 - product * later) - later / (1 - product * mu * later)
            parameter.data.addcdiv_(state["exp_avg"], spread, value=group["lr"] * excess)
    return loss


@wrappers.wraps(
    each("torch.optim.Optimizer", "state_dict load_state_dict zero_grad"),
    when=holds(lambda optimizer, *_, **__: "_optimizer_step_pre_hooks" not in vars(optimizer)),
)
def with_hooks(today: Function, optimizer: object, *rest: object, **keywords: object) -> object:
    for event in ("step", "state_dict", "load_state_dict"):
        for when in ("pre", "post"):
            vars(optimizer).setdefault(f"_optimizer_{event}_{when}_hooks", OrderedDict())
    if not hasattr(optimizer, "defaults"):
        vars(optimizer)["defaults"] = {}
    return today(optimizer, *rest, **keywords)
