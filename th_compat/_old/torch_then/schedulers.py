"""The base class that all schedulers but ReduceLROnPlateau had."""

from __future__ import annotations

from torch.optim.lr_scheduler import LRScheduler, ReduceLROnPlateau


class _Base(type):
    def __instancecheck__(cls, value: object) -> bool:
        return cls.__subclasscheck__(type(value))

    def __subclasscheck__(cls, other: type) -> bool:
        if cls is not _LRScheduler:
            return type.__subclasscheck__(cls, other)
        return issubclass(other, LRScheduler) and not issubclass(other, ReduceLROnPlateau)


class _LRScheduler(LRScheduler, metaclass=_Base):
    verbose = False
