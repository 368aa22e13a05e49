"""What an instance-style Function keeps inside its attributes, and a later call may overwrite.

That is the elements of a tensor or an array, and the items of a list, a dict or an object.
"""

import argparse
import sys
import types
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor

from th_compat._bridge._aliases import TORCH_DATA
from th_compat._bridge._saved import bits

_MISSING = object()


def is_dense(value: Any) -> bool:
    return isinstance(value, Tensor) and value.layout is torch.strided and not value.is_nested


def are_numbers(*values: Any) -> bool:
    return all(type(value) in (int, float) for value in values)


def _items(container: Any) -> dict[Any, Any]:
    return dict(container) if isinstance(container, dict) else dict(enumerate(container))


def _is_programs_object(value: Any) -> bool:
    is_standard = type(value).__module__.partition(".")[0] in sys.stdlib_module_names
    return isinstance(value, types.SimpleNamespace | argparse.Namespace) or (
        not is_standard and not isinstance(value, type | Tensor) and hasattr(value, "__dict__")
    )


def contents(attributes: dict[str, Any]) -> Iterator[tuple[Any, Any, Any]]:
    """Yield the container, key and value of all that the attributes hold, outermost first."""
    containers, seen = [attributes], {id(attributes)}
    for container in containers:
        for key, value in _items(container).items():
            value = vars(value) if _is_programs_object(value) else value
            yield container, key, value
            if isinstance(value, list | tuple | dict) and id(value) not in seen:
                seen.add(id(value))
                containers.append(value)  # type: ignore[arg-type]


class Buffer(ABC):
    """One such object, as the calls whose backward may yet run know it. Only they hold this."""

    __slots__ = ("__weakref__", "is_returned", "snapshot", "value")

    def __init__(self, value: Any) -> None:
        self.value = value
        self.is_returned = False
        self.snapshot: Any = None  # its contents, once a later call has overwritten them

    @abstractmethod
    def copy(self) -> Any:
        """Return its contents."""

    @abstractmethod
    def differs_from(self, contents: Any) -> bool:
        """Say whether a part of what `copy` returned may have been overwritten since."""

    @abstractmethod
    def rewind(self) -> Callable[[], None]:
        """Show the snapshot. Return what goes back to the present, keeping any changes."""


class _Items(Buffer):
    """Items that come and go are left alone, so that a list can serve as a stack."""

    __slots__ = ()

    def copy(self) -> dict[Any, Any]:
        return _items(self.value)

    def differs_from(self, contents: dict[Any, Any]) -> bool:
        return any(contents.get(key, item) is not item for key, item in self.copy().items())

    def rewind(self) -> Callable[[], None]:
        then = self.snapshot
        present = {
            key: item for key, item in self.copy().items() if then.get(key, item) is not item
        }
        for key in present:
            self.value[key] = then[key]

        def resume() -> None:
            now = self.copy()
            for key, item in present.items():
                if now.get(key, _MISSING) is then[key]:
                    self.value[key] = item
                elif are_numbers(item, then[key], now.get(key)):
                    self.value[key] = item + (now[key] - then[key])

        return resume


class _Elements(Buffer):
    __slots__ = ()

    def copy(self) -> Tensor:
        return self.value.detach().clone()  # type: ignore[no-any-return]

    def differs_from(self, contents: Tensor) -> bool:
        # To find out would make a GPU wait.
        return contents.is_cuda or not torch.equal(bits(self.value), bits(contents))

    def rewind(self) -> Callable[[], None]:
        present, then = TORCH_DATA.__get__(self.value), self.snapshot
        TORCH_DATA.__set__(self.value, then.clone())

        def resume() -> None:
            is_changed, now = self.differs_from(then), TORCH_DATA.__get__(self.value)
            TORCH_DATA.__set__(self.value, present)
            if (
                is_changed
                and now.shape == then.shape == present.shape
                and 0 not in present.stride()
            ):
                present.copy_(_merged(torch.where, then, now, present))

        return resume


class _ArrayElements(Buffer):
    __slots__ = ()

    def copy(self) -> Any:
        return self.value.copy()

    def differs_from(self, contents: Any) -> bool:
        return bool(self.value.tobytes() != contents.tobytes())

    def rewind(self) -> Callable[[], None]:
        present = self.copy()
        np.copyto(self.value, self.snapshot)
        return lambda: np.copyto(self.value, _merged(np.where, self.snapshot, self.value, present))


def _merged(where: Callable[..., Any], then: Any, now: Any, present: Any) -> Any:
    """A backward has turned `then` into `now`. Add as much to `present`, or clear it too."""
    changed = (
        now if now.dtype in (torch.bool, bool) else where(now == 0, now, present + (now - then))
    )
    return where((now == then) | (then != then), present, changed)


def buffer_for(value: Any) -> Buffer | None:
    """Return None for what a forward cannot overwrite, or, like a weight, has no reason to."""
    if isinstance(value, list | dict):
        return _Items(value)
    if isinstance(value, np.ndarray) and value.flags.writeable and value.dtype.kind in "biufc":
        return _ArrayElements(value)
    is_plain = is_dense(value) and not (
        value.requires_grad or value.is_meta or value.is_inference()
    )
    return _Elements(value) if is_plain else None
