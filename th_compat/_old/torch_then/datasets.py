"""What torch.utils.data has lost."""

from __future__ import annotations

import operator
from typing import Any

import torch
from torch.utils import data

from th_compat._old.scope import as_program

numpy_type_map = {
    "float64": torch.DoubleTensor, "float32": torch.FloatTensor, "float16": torch.HalfTensor,
    "int64": torch.LongTensor, "int32": torch.IntTensor, "int16": torch.ShortTensor,
    "int8": torch.CharTensor, "uint8": torch.ByteTensor,
}  # fmt: skip
_use_shared_memory = False  # a collate function may then return an ordinary tensor


class TensorDataset(data.TensorDataset):
    """It held two named tensors, and gave numbers from one that had one dimension."""

    def __init__(self, data_tensor: torch.Tensor, target_tensor: torch.Tensor) -> None:
        super().__init__(data_tensor, target_tensor)
        self.data_tensor, self.target_tensor = data_tensor, target_tensor

    def __getitem__(self, index: int) -> tuple[Any, ...]:
        pair = (self.data_tensor, self.target_tensor)
        return tuple(as_program(operator.getitem, each, index) for each in pair)
