"""The names in format 1 of the models that were saved under `th-compat run`.

That format did not record the release, which was 0.3 or 0.4.
"""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from importlib import import_module
from types import ModuleType
from typing import Any

from th_compat._old import saved, settings

_HOMES = (
    "torch.nn", "torch.nn.modules.conv", "torch.nn.modules.batchnorm", "torch.nn.modules.loss",
    "torch.optim", "torch.optim.lr_scheduler", "torch.utils.data", "torch.nn.parallel",
    "torch.nn.utils.rnn", "torch.autograd", "torch", "torch.distributed",
)  # fmt: skip
_ONLY_IN_0_3 = ("PairwiseDistance", "TensorDataset", "InstanceNorm")


def forward(package: str, modules: str, find: Callable[[str], object]) -> None:
    """Let each of these modules be imported, and give what `find` gives for a name."""

    def __getattr__(name: str) -> object:
        if name.startswith("__"):
            raise AttributeError(name)
        return find(name)

    for name in modules.split():
        module = sys.modules[f"{package}.{name}"] = ModuleType(f"{package}.{name}")
        vars(module)["__getattr__"] = __getattr__


def restore(dotted: str) -> Any:
    name = dotted.rpartition(".")[2]
    is_0_3 = settings.current().release == "0.3" or name.startswith(_ONLY_IN_0_3)
    return saved.restore("0.3" if is_0_3 else "0.4", dotted)


def _migrating(cls: Any, migrate: Callable[[Any], None]) -> type:
    def __setstate__(self: Any, state: dict[str, object]) -> None:
        self.__class__ = cls
        getattr(self, "__setstate__", vars(self).update)(state)
        migrate(self)

    return type(cls)(cls.__name__, (cls,), {"__setstate__": __setstate__, "__module__": __name__})  # type: ignore[no-any-return]


def _count_batches(norm: Any) -> None:
    if norm.track_running_stats and norm.num_batches_tracked is None:
        norm.num_batches_tracked = norm.running_mean.new_zeros(()).long()


@functools.cache
def _find(name: str) -> object:
    if name == "_call_hook":
        return saved.call_hook
    homes = (each for each in _HOMES if hasattr(import_module(each), name))
    dotted = name.replace(":", ".") if ":" in name else f"{next(homes, 'torch')}.{name}"
    found = restore(dotted)
    if dotted.startswith("torch.optim.lr_scheduler."):
        return _migrating(found, lambda scheduler: vars(scheduler).setdefault("_step_count", 2))
    return _migrating(found, _count_batches) if "Norm" in name else found


forward(
    __name__,
    "api checkpoints classes custom_functions data gradients layers losses optimizers processes",
    _find,
)
