"""torch.legacy.nn."""

from __future__ import annotations

from th_compat._old.torch_then import names
from th_compat._old.torch_then.legacy.nn import (
    base,
    containers,
    criterions,
    utils,
    weighted,
    weightless,
)
from th_compat._old.torch_then.legacy.nn.layer import Layer

SAVED: dict[str, type[base.Module | base.Criterion]] = {
    name: each
    for module in (base, containers, criterions, weighted, weightless)
    for name, each in vars(module).items()
    if {base.Module, base.Criterion}.intersection(getattr(each, "__mro__", ()))
    if name[0] != "_" and each is not Layer
}
globals().update(SAVED)
names.split_into(__name__, SAVED)
__all__ = ["utils"]
__all__ += SAVED
