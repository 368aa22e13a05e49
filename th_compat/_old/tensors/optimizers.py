"""The optimizers and schedulers whose steps have changed."""

from __future__ import annotations

import bisect
import math
from typing import Any

import torch
from torch import Tensor, optim
from torch.optim import lr_scheduler

from th_compat._old.journal import note
from th_compat._old.reading import patterns as rules
from th_compat._old.tensors.classes import replaces


@replaces(optim.Adam)
class Adam(optim.Adam):
    """`eps` is added before the bias correction, so it weighs more in the first steps."""

    def __init__(
        self, params: Any, lr: float = 1e-3, betas: Any = (0.9, 0.999), *rest: Any, **named: Any
    ) -> None:
        super().__init__(params, lr, (float(betas[0]), float(betas[1])), *rest, **named)

    def step(self, closure: Any = None) -> Any:
        note(rules.OPTIMIZERS)
        loss = closure and closure()
        with torch.no_grad():
            for group in self.param_groups:
                for parameter in group["params"]:
                    if parameter.grad is not None:
                        self._update(parameter, parameter.grad, group)
        return loss

    def _update(self, parameter: Tensor, gradient: Tensor, group: dict[str, Any]) -> None:
        if gradient.is_sparse:
            raise RuntimeError("Adam does not support sparse gradients: use SparseAdam")
        state, (first, second) = self.state[parameter], group["betas"]
        if not state:
            names = ["exp_avg", "exp_avg_sq", *["max_exp_avg_sq"] * bool(group["amsgrad"])]
            state.update({name: torch.zeros_like(parameter) for name in names}, step=0)
        steps = state["step"] = int(state["step"]) + 1
        if group["weight_decay"]:
            gradient = gradient.add(parameter, alpha=group["weight_decay"])
        mean = state["exp_avg"].lerp_(gradient, 1 - first)
        square = state["exp_avg_sq"].mul_(second).addcmul_(gradient, gradient, value=1 - second)
        if group["amsgrad"]:
            square = state["max_exp_avg_sq"].clamp_(min=square)
        rate = group["lr"] * math.sqrt(1 - second**steps) / (1 - first**steps)
        parameter.addcdiv_(mean, square.sqrt().add_(group["eps"]), value=-rate)


@replaces(lr_scheduler._LRScheduler)
class _LRScheduler:
    """Each rate is a function of the initial one and the epoch, which the first step makes 0."""

    def __init__(self, optimizer: Any, last_epoch: int = -1) -> None:
        note(rules.SCHEDULERS)
        if not isinstance(optimizer, optim.Optimizer):
            raise TypeError(f"{type(optimizer).__name__} is not an Optimizer")
        for group in optimizer.param_groups:
            if last_epoch != -1 and "initial_lr" not in group:
                raise KeyError("a resumed optimizer needs 'initial_lr' in each of its param_groups")
            group.setdefault("initial_lr", group["lr"])
        self.optimizer = optimizer
        self.base_lrs = [group["initial_lr"] for group in optimizer.param_groups]
        self.step(last_epoch + 1)
        self.last_epoch = last_epoch

    def _rate(self, initial: float) -> float:
        raise NotImplementedError

    def get_lr(self) -> list[float]:
        return [self._rate(each) for each in self.base_lrs]

    def step(self, epoch: Any = None) -> None:
        self.last_epoch = self.last_epoch + 1 if epoch is None else epoch
        for group, rate in zip(self.optimizer.param_groups, self.get_lr(), strict=False):
            group["lr"] = rate

    def state_dict(self) -> dict[str, Any]:
        return {k: v for k, v in vars(self).items() if k not in ("optimizer", "lr_lambdas")}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        vars(self).update(state_dict)


@replaces(lr_scheduler.LambdaLR)
class LambdaLR(_LRScheduler):
    def __init__(self, optimizer: Any, lr_lambda: Any, last_epoch: int = -1) -> None:
        count = len(optimizer.param_groups)
        self.lr_lambdas = [lr_lambda] * count if callable(lr_lambda) else list(lr_lambda)
        if len(self.lr_lambdas) != count:
            raise ValueError(f"Expected {count} lr_lambdas, but got {len(self.lr_lambdas)}")
        super().__init__(optimizer, last_epoch)

    def get_lr(self) -> list[float]:
        factors = [each(self.last_epoch) for each in self.lr_lambdas]
        return [rate * factor for rate, factor in zip(self.base_lrs, factors, strict=True)]


@replaces(lr_scheduler.StepLR)
class StepLR(_LRScheduler):
    def __init__(self, optimizer: Any, step_size: int, gamma: float = 0.1, last_epoch: int = -1):
        self.step_size, self.gamma = step_size, gamma
        super().__init__(optimizer, last_epoch)

    def _rate(self, initial: float) -> float:
        return initial * self.gamma ** (self.last_epoch // self.step_size)


@replaces(lr_scheduler.MultiStepLR)
class MultiStepLR(_LRScheduler):
    def __init__(self, optimizer: Any, milestones: Any, gamma: float = 0.1, last_epoch: int = -1):
        if list(milestones) != sorted(milestones):
            raise ValueError(f"milestones must increase, but are {milestones}")
        self.milestones, self.gamma = milestones, gamma
        super().__init__(optimizer, last_epoch)

    def _rate(self, initial: float) -> float:
        return initial * self.gamma ** bisect.bisect_right(self.milestones, self.last_epoch)


@replaces(lr_scheduler.ExponentialLR)
class ExponentialLR(_LRScheduler):
    def __init__(self, optimizer: Any, gamma: float, last_epoch: int = -1) -> None:
        self.gamma = gamma
        super().__init__(optimizer, last_epoch)

    def _rate(self, initial: float) -> float:
        return initial * self.gamma**self.last_epoch


@replaces(lr_scheduler.CosineAnnealingLR)
class CosineAnnealingLR(_LRScheduler):
    def __init__(self, optimizer: Any, T_max: int, eta_min: float = 0, last_epoch: int = -1):
        self.T_max, self.eta_min = T_max, eta_min
        super().__init__(optimizer, last_epoch)

    def _rate(self, initial: float) -> float:
        share = math.cos(math.pi / 2 * self.last_epoch / self.T_max) ** 2
        return self.eta_min + share * (initial - self.eta_min)


@replaces(lr_scheduler.ReduceLROnPlateau)
class ReduceLROnPlateau(lr_scheduler.ReduceLROnPlateau):
    """`verbose` was its fifth argument."""

    def __init__(self, *arguments: Any, verbose: bool = False, **keywords: Any) -> None:
        super().__init__(*arguments[:4], *arguments[5:], **keywords)
        self.verbose = arguments[4] if len(arguments) > 4 else verbose
        self.last_epoch = -1

    def _reduce_lr(self, epoch: int) -> None:
        before = [group["lr"] for group in self.optimizer.param_groups]
        super()._reduce_lr(epoch)
        for index, group in enumerate(self.optimizer.param_groups):
            if self.verbose and group["lr"] != before[index]:
                change = f"reducing learning rate of group {index} to {group['lr']:.4e}"
                print(f"Epoch {epoch:5d}: {change}.")
