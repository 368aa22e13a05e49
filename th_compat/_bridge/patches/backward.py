"""Lets a backward refuse a tensor that C has overwritten, where its version cannot say so."""

import functools

import torch

from th_compat._bridge import _saved


def check_saved_tensors() -> None:
    autograd = vars(torch.autograd)  # `backward` and `grad` both call this function
    autograd["_engine_run_backward"] = functools.partial(
        _saved.run_checked, autograd["_engine_run_backward"]
    )
    _saved.is_checked = True
