"""Devices, streams and events under `--cpu`."""

from __future__ import annotations

import time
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


class Stream:
    """On the CPU, all work is done in order and before its call returns."""

    def __init__(self, *arguments: object, **keywords: object) -> None:
        self.cuda_stream = 0

    def wait_stream(self, other: object) -> None:
        pass

    wait_event = wait_stream

    def synchronize(self) -> None:
        pass

    def query(self) -> bool:
        return True

    def record_event(self, event: Event | None = None) -> Event:
        event = event or Event()
        event.record()
        return event


class Event(Stream):
    def record(self, stream: object = None) -> None:
        self.time = time.perf_counter()

    def wait(self, stream: object = None) -> None:
        pass

    def elapsed_time(self, end: Event) -> float:
        return (end.time - self.time) * 1000
