"""What torch.utils.data has lost."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import torch
from torch.utils import _pytree, data

from th_compat._old.tensors.classes import derive, replaces
from th_compat._old.tensors.indexing import get_item
from th_compat._old.tensors.kinds import HAS_VARIABLES

numpy_type_map = {
    "float64": torch.DoubleTensor, "float32": torch.FloatTensor, "float16": torch.HalfTensor,
    "int64": torch.LongTensor, "int32": torch.IntTensor, "int16": torch.ShortTensor,
    "int8": torch.CharTensor, "uint8": torch.ByteTensor,
}  # fmt: skip
_use_shared_memory = False  # a collate function may then return an ordinary tensor


@replaces(data.TensorDataset, HAS_VARIABLES)
class TensorDataset(data.TensorDataset):
    """It held two named tensors, and gave numbers from one that had one dimension."""

    def __init__(self, data_tensor: torch.Tensor, target_tensor: torch.Tensor) -> None:
        super().__init__(data_tensor, target_tensor)
        self.data_tensor, self.target_tensor = data_tensor, target_tensor

    def __getitem__(self, index: Any) -> tuple[Any, Any]:
        return get_item(self.data_tensor, index), get_item(self.target_tensor, index)


@replaces(data.default_collate)
def default_collate(batch: Any) -> Any:
    """Python's truth values counted as integers."""
    return _pytree.tree_map_only(torch.Tensor, _without_bools, data.default_collate(batch))


def _without_bools(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.long() if tensor.dtype is torch.bool else tensor


class _Loader:
    collate_fn: Any

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        if self.collate_fn is data.default_collate:
            self.collate_fn = default_collate

    def __setattr__(self, name: str, value: Any) -> None:
        """Its dataset could be exchanged, and in torch 0.3 all else too."""
        if HAS_VARIABLES or name == "dataset":
            object.__setattr__(self, name, value)
        else:
            super().__setattr__(name, value)


class _TakesSource:
    def __init__(self, data_source: Any = None) -> None:
        """Subclasses pass it on, though it was never used."""


class _GivesNumbers:
    def __iter__(self) -> Iterator[Any]:
        indices = super().__iter__()  # type: ignore[misc]
        return (each.item() if isinstance(each, torch.Tensor) else each for each in indices)


derive(data.DataLoader, _Loader)
derive(data.Sampler, _TakesSource)
derive(data.SubsetRandomSampler, _GivesNumbers, HAS_VARIABLES)
