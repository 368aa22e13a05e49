"""What torch.utils.data has lost."""

from __future__ import annotations

from typing import Any

import torch
from torch.utils import data

from th_compat._old.tensors.classes import replaces
from th_compat._old.tensors.indexing import get_item
from th_compat._old.tensors.kinds import HAS_VARIABLES

numpy_type_map = {
    "float64": torch.DoubleTensor, "float32": torch.FloatTensor, "float16": torch.HalfTensor,
    "int64": torch.LongTensor, "int32": torch.IntTensor, "int16": torch.ShortTensor,
    "int8": torch.CharTensor, "uint8": torch.ByteTensor,
}  # fmt: skip


@replaces(data.TensorDataset, HAS_VARIABLES)
class TensorDataset(data.TensorDataset):
    """It held two named tensors, and gave numbers from one that had one dimension."""

    def __init__(self, data_tensor: torch.Tensor, target_tensor: torch.Tensor) -> None:
        super().__init__(data_tensor, target_tensor)
        self.data_tensor, self.target_tensor = data_tensor, target_tensor

    def __getitem__(self, index: Any) -> tuple[Any, Any]:
        return get_item(self.data_tensor, index), get_item(self.target_tensor, index)
