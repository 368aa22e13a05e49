"""Schedulers of the learning rate."""

from __future__ import annotations

import bisect
import math
import warnings
from typing import Any

from th_compat._old.conditions import at_least, passes
from th_compat._old.releases import any_release, until
from th_compat._old.rule import Function, Rule, each

rule = Rule(__name__)
order = rule.change(until("1.0"), "A scheduler's first `step` gave epoch 0.", silent=True)
formulas = rule.change(
    until("1.0").again("1.2", "1.3"), "Each rate was computed from the initial one.", silent=True
)
plateau = rule.change(
    until("1.6"), "ReduceLROnPlateau's fifth argument was `verbose`.", silent=True
)
verbose = rule.change(any_release("torch 2.7"), "Schedulers took `verbose`.")
base = rule.change(
    until("1.13"), "Schedulers were instances of `_LRScheduler`.", silent=True
).by_result()

_MODULE = "torch.optim.lr_scheduler"
_FORMULAS = {
    "StepLR": lambda s, rate: rate * s.gamma ** (s.last_epoch // s.step_size),
    "ExponentialLR": lambda s, rate: rate * s.gamma**s.last_epoch,
    "MultiStepLR": lambda s, rate: rate * s.gamma ** bisect.bisect(_milestones(s), s.last_epoch),
    "CosineAnnealingLR": lambda s, rate: (
        s.eta_min + (rate - s.eta_min) * (1 + math.cos(math.pi * s.last_epoch / s.T_max)) / 2
    ),
}

base.alias(_MODULE, _MODULE, "_LRScheduler=LRScheduler")


def _milestones(scheduler: Any) -> list[int]:
    given = scheduler.milestones
    return sorted(given.elements() if hasattr(given, "elements") else given)


@order.extends(f"{_MODULE}.LRScheduler.__init__")
def one_step_back(today: Function, scheduler: Any, *arguments: object, **keywords: object) -> None:
    today(scheduler, *arguments, **keywords)
    scheduler.last_epoch -= 1
    scheduler._step_count = 2  # past the step at which today's torch warns of this order


@formulas.extends(each(_MODULE, " ".join(f"{name}.step" for name in _FORMULAS)))
def without_warning(today: Function, *arguments: object, **keywords: object) -> None:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The epoch parameter")
        today(*arguments, **keywords)


for _name, _formula in _FORMULAS.items():
    formulas.extends(each(f"{_MODULE}.{_name}", "get_lr _get_closed_form_lr"))(
        lambda today, scheduler, formula=_formula: [
            formula(scheduler, r) for r in scheduler.base_lrs
        ]
    )


@plateau.extends(f"{_MODULE}.ReduceLROnPlateau.__init__", when=at_least(6))
def verbose_fifth(today: Function, *arguments: object, **keywords: object) -> None:
    today(*arguments[:5], *arguments[6:], verbose=arguments[5], **keywords)


@verbose.extends(f"{_MODULE}.LRScheduler.__init__", when=passes("verbose"))
def keep_verbose(
    today: Function, scheduler: Any, *rest: object, verbose: object, **named: object
) -> None:
    scheduler.verbose = verbose
    today(scheduler, *rest, **named)


@verbose.by_result().extends(f"{_MODULE}.ReduceLROnPlateau._reduce_lr")
def announce(today: Function, scheduler: Any, epoch: int) -> None:
    before = [group["lr"] for group in scheduler.optimizer.param_groups]
    today(scheduler, epoch)
    for index, group in enumerate(scheduler.optimizer.param_groups):
        if getattr(scheduler, "verbose", False) and group["lr"] != before[index]:
            print(
                f"Epoch {epoch:5d}: reducing learning rate of group {index} to {group['lr']:.4e}."
            )
