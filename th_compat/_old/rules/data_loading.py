"""torch.utils.data."""

from __future__ import annotations

from collections.abc import Iterator

from th_compat._old.conditions import at_least, holds, passes
from th_compat._old.releases import any_release, between, until
from th_compat._old.rule import Function, Rule
from th_compat._old.scope import as_program
from th_compat._old.today import Tensor, library, torch

rule = Rule(__name__)
pairs = rule.change(until("0.3"), "A TensorDataset held two named tensors.", silent=True)
numbers = rule.change(until("0.3"), "SubsetRandomSampler gave numbers.", silent=True)
truths = rule.change(until("1.0"), "Truth values were collated as integers.", silent=True)
masks = rule.change(between("1.1", "1.1"), "Truth values were collated as bytes.", silent=True)
exchanges = rule.change(until("1.2"), "A loader's dataset could be exchanged.")
settings = rule.change(until("0.3"), "All of a loader's settings could be changed.")
source = rule.change(any_release("torch 2.13"), "`Sampler.__init__` took the data source.")
names = rule.change(any_release("torch 1.1 to 1.13"), "A loader's iterator had `next`.")

_DATA = "torch.utils.data"
_trees = library("torch.utils._pytree")

pairs.alias(_DATA, ".torch_then.datasets", "TensorDataset")
names.alias(f"{_DATA}.dataloader._BaseDataLoaderIter", __name__, "next=next_batch")
names.alias(f"{_DATA}.dataloader", ".torch_then.datasets", "numpy_type_map _use_shared_memory")
names.alias(f"{_DATA}.dataloader", f"{_DATA}._utils.pin_memory", "pin_memory_batch=pin_memory")
names.alias(f"{_DATA}.dataloader", "builtins", "DataLoaderIter=iter _DataLoaderIter=iter")
names.alias(f"{_DATA}.dataloader", ".torch_then.six", "string_classes int_classes")
names.alias(f"{_DATA}.sampler", ".torch_then.six", "_int_classes=int_classes")


def next_batch(batches: Iterator[object]) -> object:
    return next(batches)


@numbers.extends(f"{_DATA}.SubsetRandomSampler.__iter__")
def as_numbers(today: Function, sampler: object) -> Iterator[object]:
    indices: Iterator[object] = today(sampler)  # type: ignore[assignment]
    return (each.item() if isinstance(each, torch.Tensor) else each for each in indices)


def _collating_truths_as(dtype: str) -> Function:
    def convert(tensor: Tensor) -> Tensor:
        return tensor.to(getattr(torch, dtype)) if tensor.dtype is torch.bool else tensor

    return lambda today, batch: _trees.tree_map_only(torch.Tensor, convert, today(batch))


truths.by_result().wraps(f"{_DATA}.default_collate")(_collating_truths_as("int64"))
masks.by_result().wraps(f"{_DATA}.default_collate")(_collating_truths_as("uint8"))


@truths.wraps(f"{_DATA}.DataLoader.__init__")
@masks.wraps(f"{_DATA}.DataLoader.__init__")
def with_old_collation(
    today: Function, loader: torch.utils.data.DataLoader[object], *rest: object, **keywords: object
) -> None:
    today(loader, *rest, **keywords)
    if loader.collate_fn is torch.utils.data.default_collate:
        loader.collate_fn = as_program(getattr, torch.utils.data, "default_collate")


@exchanges.wraps(
    f"{_DATA}.DataLoader.__setattr__", when=holds(lambda _, name, v: name == "dataset")
)
@settings.wraps(f"{_DATA}.DataLoader.__setattr__")
def unchecked(today: Function, loader: object, name: str, value: object) -> None:
    object.__setattr__(loader, name, value)


@source.wraps(f"{_DATA}.Sampler.__init__", when=at_least(2) | passes("data_source"))
def ignore_source(today: Function, sampler: object, data_source: object) -> None:
    """Subclasses pass it on, though it was never used."""
