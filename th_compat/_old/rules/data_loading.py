"""torch.utils.data."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, MutableMapping, Sequence
from typing import Any

from th_compat._old.conditions import at_least, holds, passes
from th_compat._old.releases import any_release, between, until
from th_compat._old.rule import Change, Function, Rule
from th_compat._old.scope import as_program, is_own
from th_compat._old.today import torch

rule = Rule(__name__)
pairs = rule.change(until("0.3"), "A TensorDataset held two named tensors.", silent=True)
numbers = rule.change(until("0.3"), "SubsetRandomSampler gave numbers.", silent=True)
truths = rule.change(until("1.0"), "Truth values were collated as integers.", silent=True)
masks = rule.change(between("1.1", "1.1"), "Truth values were collated as bytes.", silent=True)
tuples = rule.change(until("1.0"), "A named tuple was collated into a list.", silent=True)
ragged = rule.change(until("1.5"), "Lists of unequal length were cut to the shortest.")
mappings = rule.change(until("1.10"), "Any mapping was collated into a plain dict.", silent=True)
workers = rule.change(until("0.1"), "A loader's fifth argument was `num_workers`.")
flags = rule.change(until("0.3"), "A loader took NumPy's numbers and any truth values.").by_result()
prefetching = rule.change(until("1.13"), "`prefetch_factor` was accepted without workers.")
splits = rule.change(until("1.0"), "`random_split` kept its indices in a tensor.", silent=True)
subsets = rule.change(
    until("1.13", "torch 2.1"),
    "A subclass of Subset could override `__getitem__` alone.",
    silent=True,
)
exchanges = rule.change(until("1.2"), "A loader's dataset could be exchanged.")
settings = rule.change(until("0.3"), "All of a loader's settings could be changed.")
source = rule.change(any_release("torch 2.13"), "`Sampler.__init__` took the data source.")
names = rule.change(any_release("torch 1.1 to 1.13"), "A loader's iterator had `next`.")

_DATA = "torch.utils.data"

pairs.alias(_DATA, ".torch_then.datasets", "TensorDataset")
names.alias(f"{_DATA}.dataloader._BaseDataLoaderIter", __name__, "next=next_batch")
names.alias(f"{_DATA}.dataloader", ".torch_then.datasets", "numpy_type_map _use_shared_memory")
names.alias(f"{_DATA}.dataloader", f"{_DATA}._utils.pin_memory", "pin_memory_batch=pin_memory")
names.alias(f"{_DATA}.dataloader", "builtins", "DataLoaderIter=iter _DataLoaderIter=iter")
names.alias(f"{_DATA}.dataloader", ".torch_then.six", "string_classes int_classes")
names.alias(f"{_DATA}.dataset", "itertools", "_accumulate=accumulate")
names.alias(f"{_DATA}.sampler", ".torch_then.six", "_int_classes=int_classes")


def next_batch(batches: Iterator[object]) -> object:
    return next(batches)


@numbers.extends(f"{_DATA}.SubsetRandomSampler.__iter__")
def as_numbers(today: Function, sampler: object) -> Iterator[object]:
    indices: Iterator[object] = today(sampler)  # type: ignore[assignment]
    return (each.item() if isinstance(each, torch.Tensor) else each for each in indices)


def with_old_collation(
    today: Function, loader: torch.utils.data.DataLoader[object], *rest: object, **keywords: object
) -> None:
    today(loader, *rest, **keywords)
    if loader.collate_fn is torch.utils.data.default_collate:
        loader.collate_fn = as_program(getattr, torch.utils.data, "default_collate")


def _collating(change: Change, collate: Function) -> None:
    change.by_result().wraps(f"{_DATA}.default_collate")(collate)
    change.wraps(f"{_DATA}.DataLoader.__init__")(with_old_collation)


def _converting(change: Change, applies: Callable[[Any], bool], convert: Function) -> None:
    """Convert the parts of a collated batch."""

    def converted(value: object) -> object:
        if isinstance(value, MutableMapping):
            value.update({key: converted(each) for key, each in value.items()})
        elif isinstance(value, list):
            value[:] = map(converted, value)
        elif isinstance(value, tuple) and hasattr(value, "_make"):
            value = value._make(map(converted, value))
        if not applies(value):
            return value
        change.note()
        return convert(value)

    _collating(change, lambda today, batch: converted(today(batch)))


def _is_truths(value: object) -> bool:
    return getattr(value, "dtype", None) is torch.bool


def _cut(samples: Sequence[Any]) -> Sequence[object]:
    first = samples[0]
    if type(first) is dict:
        columns = [_cut([each[key] for each in samples]) for key in first]
        return [dict(zip(first, row, strict=True)) for row in zip(*columns, strict=True)] or samples
    if type(first) not in (list, tuple):
        return samples
    columns = [_cut(column) for column in zip(*samples, strict=False)]
    return list(zip(*columns, strict=True)) or [()] * len(samples)


def collate_ragged(today: Function, batch: Sequence[object]) -> object:
    try:
        return today(batch)
    except RuntimeError as error:
        if "each element in list of batch" not in str(error):
            raise
    ragged.note()
    return today(_cut(batch))


_converting(truths, _is_truths, lambda tensor: tensor.long())
_converting(masks, _is_truths, lambda tensor: tensor.byte())
_converting(tuples, lambda value: hasattr(value, "_fields"), list)
_converting(mappings, lambda value: isinstance(value, Mapping) and type(value) is not dict, dict)
_collating(ragged, collate_ragged)


@workers.wraps(f"{_DATA}.DataLoader.__init__", when=at_least(6))
def without_batch_sampler(today: Function, *arguments: object, **keywords: object) -> None:
    today(*arguments[:5], None, *arguments[5:], **keywords)


@flags.wraps(f"{_DATA}.BatchSampler.__init__", through="torch")
def any_flags(
    today: Function, batches: object, sampler: object, batch_size: int, drop_last: int
) -> None:
    today(batches, sampler, int(batch_size), bool(drop_last))


@prefetching.wraps(f"{_DATA}.DataLoader.__init__", when=passes("prefetch_factor"))
def prefetch(today: Function, *arguments: object, prefetch_factor: int, **keywords: object) -> None:
    has_workers = (*arguments[6:], keywords.get("num_workers"))[0]
    today(*arguments, prefetch_factor=prefetch_factor if has_workers else None, **keywords)


@splits.wraps(f"{_DATA}.random_split")
def split(today: Callable[..., list[Any]], *arguments: object, **keywords: object) -> object:
    parts = today(*arguments, **keywords)
    for part in parts:
        part.indices = torch.tensor(part.indices, dtype=torch.int64, device="cpu")
    return parts


@subsets.wraps(
    f"{_DATA}.Subset.__init__", when=holds(lambda x, *_, **__: is_own(type(x).__getitem__))
)
def item_by_item(today: Function, subset: Any, *rest: object, **keywords: object) -> None:
    if not is_own(type(subset).__getitems__):
        type(subset).__getitems__ = None
    today(subset, *rest, **keywords)


@exchanges.wraps(
    f"{_DATA}.DataLoader.__setattr__", when=holds(lambda _, name, v: name == "dataset")
)
@settings.wraps(f"{_DATA}.DataLoader.__setattr__")
def unchecked(today: Function, loader: object, name: str, value: object) -> None:
    object.__setattr__(loader, name, value)


@source.wraps(f"{_DATA}.Sampler.__init__", when=at_least(2) | passes("data_source"))
def ignore_source(today: Function, sampler: object, data_source: object) -> None:
    """Subclasses pass it on, though it was never used."""
