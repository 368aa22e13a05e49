"""Keeps torch.compile out of our code, which it cannot trace."""

from collections.abc import Callable
from types import CodeType
from typing import Any, TypeVar

import torch

_Function = TypeVar("_Function", bound=Callable[..., Any])


def keep_code_eager(code: CodeType) -> None:
    frames: Any = torch._C._dynamo.eval_frame
    skip = frames._FrameAction.SKIP
    frames.set_code_exec_strategy(code, frames._FrameExecStrategy(skip, skip))


def keep_eager(function: _Function) -> _Function:
    """What torch.compiler.disable does, without its import of seconds or its cost per call."""
    keep_code_eager(function.__code__)
    vars(function)["_torchdynamo_disable"] = True
    return function
