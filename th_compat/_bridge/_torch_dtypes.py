"""Torch's dtype for each of the library's codes, and the reverse."""

import torch

from th_compat._tensor.dtype import BY_CODE

DTYPES: dict[int, torch.dtype] = {
    code: getattr(torch, dtype._name) for code, dtype in BY_CODE.items()
}
CODES = {dtype: code for code, dtype in DTYPES.items()}
