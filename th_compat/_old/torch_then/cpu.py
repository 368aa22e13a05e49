"""`torch.device` under `--cpu`."""

from __future__ import annotations

from typing import Any

import torch


class _DeviceClass(type):
    def __instancecheck__(cls, value: object) -> bool:
        return isinstance(value, torch.device)


class device(metaclass=_DeviceClass):
    def __new__(cls, *arguments: Any, **keywords: Any) -> Any:
        is_index = len(arguments) == 1 and type(arguments[0]) is int
        asked = torch.device("cuda") if is_index else torch.device(*arguments, **keywords)
        return torch.device("cpu") if asked.type == "cuda" else asked
