"""A storage could be a window on another, and could stand for a size."""

from __future__ import annotations

from th_compat._old.conditions import at_least, holds, passes
from th_compat._old.releases import until
from th_compat._old.rule import Function, Rule, functional, layers
from th_compat._old.today import torch

rule = Rule(__name__)
windows = rule.change(until("0.4"), "A slice of a storage shared its memory.")
sizes = rule.change(until("0.4"), "A LongStorage would do as an `output_size`.")


def _window(storage: torch.TypedStorage, start: int, stop: int) -> torch.TypedStorage:
    size = storage.dtype.itemsize
    window = storage._untyped_storage[start * size : stop * size]
    return torch.TypedStorage(wrap_storage=window, dtype=storage.dtype, _internal=True)  # type: ignore[no-untyped-call]


@windows.wraps("torch.TypedStorage.__getitem__", when=holds(lambda _, key: isinstance(key, slice)))
def sliced(today: Function, storage: torch.TypedStorage, key: slice) -> torch.TypedStorage:
    start, stop, step = key.indices(len(storage))
    if step != 1:
        raise RuntimeError(f"a storage can be sliced only with a step of 1, not {step}")
    return _window(storage, start, max(start, stop))


@windows.wraps(
    "torch.storage._LegacyStorageMeta.__call__",
    when=at_least(2) & holds(lambda cls, first, *_: isinstance(first, torch.TypedStorage)),
)
def at_an_offset(
    today: Function,
    cls: type,
    storage: torch.TypedStorage,
    offset: int = 0,
    size: int | None = None,
) -> torch.TypedStorage:
    stop = len(storage) if size is None else offset + size
    if not 0 <= offset <= stop <= len(storage):
        raise RuntimeError(f"elements {offset} to {stop} are not in a storage of {len(storage)}")
    return _window(storage, offset, stop)


@sizes.wraps(
    functional("max_unpool1d max_unpool2d max_unpool3d"),
    when=passes("output_size", position=5),
    used_by=layers("MaxUnpool1d MaxUnpool2d MaxUnpool3d"),
)
def listed(today: Function, *arguments: object, **keywords: object) -> object:
    def as_list(value: object) -> object:
        return list(value) if isinstance(value, torch.TypedStorage) else value

    return today(*map(as_list, arguments), **{name: as_list(v) for name, v in keywords.items()})
