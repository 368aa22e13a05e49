"""Schedulers of the learning rate."""

from __future__ import annotations

import bisect
import math
import warnings
from collections.abc import Callable
from typing import Any

from th_compat._old.conditions import at_least, holds, passes
from th_compat._old.releases import any_release, between, until
from th_compat._old.rule import Function, Rule, each

rule = Rule(__name__)
order = rule.change(until("1.0"), "A scheduler's first `step` gave epoch 0.", silent=True)
formulas = rule.change(
    until("1.0").again("1.2", "1.3"), "Each rate was computed from the initial one.", silent=True
)
same_epoch = rule.change(
    between("1.1", "1.3"), "`last_epoch=n` resumed at epoch n, and not after it.", silent=True
)
chained = rule.change(
    between("1.1", "1.1"), "`step(epoch)` went on from the present rate.", silent=True
)
cosine = rule.change(until("1.11"), "A resumed cosine went on from the present rate.", silent=True)
resuming = rule.change(
    until("1.13", "torch 2.8"), "Resuming moved the rate one step on.", silent=True
)
plateau = rule.change(
    until("1.6"), "ReduceLROnPlateau's fifth argument was `verbose`.", silent=True
)
counting = rule.change(
    between("1.1", "1.3"), "ReduceLROnPlateau counted from epoch 0.", silent=True
)
restarts = rule.change(between("1.1", "1.1"), "Warm restarts began one step late.", silent=True)
groups = rule.change(until("1.13"), "A group that was added later kept its rate.")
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

base.alias(_MODULE, ".torch_then.schedulers", "_LRScheduler")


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


_RESUMES = holds(lambda scheduler: scheduler.last_epoch != -1)


@same_epoch.extends(f"{_MODULE}.LRScheduler._initial_step", when=_RESUMES)
def once_more(today: Function, scheduler: Any) -> None:
    scheduler.last_epoch -= 1
    today(scheduler)


@chained.extends(each(_MODULE, " ".join(f"{name}._get_closed_form_lr" for name in _FORMULAS)))
def from_the_present(today: Function, scheduler: Any) -> object:
    return (
        scheduler.get_lr()
        if scheduler.last_epoch
        else [g["lr"] for g in scheduler.optimizer.param_groups]
    )


@cosine.extends(f"{_MODULE}.CosineAnnealingLR._initial_step", when=_RESUMES)
def as_a_later_step(today: Function, scheduler: Any) -> None:
    scheduler._step_count = 2
    scheduler.step()


@resuming.extends(f"{_MODULE}.LRScheduler._initial_step", when=_RESUMES)
def as_an_ordinary_step(today: Function, scheduler: Any) -> None:
    scheduler._step_count = 0
    scheduler.step()


@formulas.extends(f"{_MODULE}.MultiStepLR.__init__")
def with_a_list(today: Function, scheduler: Any, *arguments: object, **keywords: object) -> None:
    today(scheduler, *arguments, **keywords)
    scheduler.milestones = _milestones(scheduler)


counting.extends(f"{_MODULE}.ReduceLROnPlateau.__init__")(one_step_back)


@restarts.extends(f"{_MODULE}.CosineAnnealingWarmRestarts.__init__")
def one_step_late(today: Function, scheduler: Any, *arguments: object, **keywords: object) -> None:
    today(scheduler, *arguments, **keywords)
    scheduler.T_cur -= 1


def _has_later_groups(scheduler: Any, *rest: object, **named: object) -> bool:
    return len(scheduler.optimizer.param_groups) > len(getattr(scheduler, "base_lrs", ())) > 0


@groups.extends(f"{_MODULE}.LRScheduler.step", when=holds(_has_later_groups))
def for_the_first_groups(today: Function, scheduler: Any, *rest: object, **named: object) -> None:
    def get_lr(rates: Callable[[], list[float]] = scheduler.get_lr) -> list[float]:
        found = rates()
        return found + [group["lr"] for group in scheduler.optimizer.param_groups[len(found) :]]

    scheduler.get_lr = get_lr
    try:
        today(scheduler, *rest, **named)
    finally:
        del scheduler.get_lr


@plateau.extends(f"{_MODULE}.ReduceLROnPlateau.__init__", when=at_least(6))
def verbose_fifth(today: Function, *arguments: object, **keywords: object) -> None:
    today(*arguments[:5], *arguments[6:], verbose=arguments[5], **keywords)


@verbose.extends(f"{_MODULE}.LRScheduler.__init__", when=passes("verbose"))
def keep_verbose(
    today: Function, scheduler: Any, *rest: object, verbose: object, **named: object
) -> None:
    scheduler.verbose = verbose
    today(scheduler, *rest, **named)


def _ends_in_verbose(scheduler: object, *given: object, **named: object) -> bool:
    return (
        type(given[-1]) is bool and type(given[-2]) is int and not hasattr(scheduler, "_reduce_lr")
    )


@verbose.extends(f"{_MODULE}.LRScheduler.__init__", when=at_least(4) & holds(_ends_in_verbose))
def after_last_epoch(today: Function, scheduler: Any, *arguments: object) -> None:
    keep_verbose(today, scheduler, *arguments[:-1], verbose=arguments[-1])


@verbose.by_result().extends(f"{_MODULE}.ReduceLROnPlateau._reduce_lr")
def announce(today: Function, scheduler: Any, epoch: int) -> None:
    before = [group["lr"] for group in scheduler.optimizer.param_groups]
    today(scheduler, epoch)
    for index, group in enumerate(scheduler.optimizer.param_groups):
        if getattr(scheduler, "verbose", False) and group["lr"] != before[index]:
            print(
                f"Epoch {epoch:5d}: reducing learning rate of group {index} to {group['lr']:.4e}."
            )
