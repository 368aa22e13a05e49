"""Reading tensors and storages."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

import th_compat
from th_compat._t7.sources import Source

MAX_RANK = 64
_TYPES = ("Byte", "Char", "Short", "Int", "Long", "Half", "Float", "Double")
# The start of a class name, and the type of its elements.
_PREFIXES = {f"torch.{device}{name}": name for device in ("", "Cuda") for name in _TYPES}
_PREFIXES["torch.Cuda"] = "Float"
STORAGE_CLASSES = {
    f"{prefix}Storage": getattr(th_compat, f"{name}Storage") for prefix, name in _PREFIXES.items()
}
TENSOR_DTYPES = {
    f"{prefix}Tensor": STORAGE_CLASSES[f"{prefix}Storage"]().dtype for prefix in _PREFIXES
}


def read_storage(source: Source, class_name: str) -> Any:
    storage = STORAGE_CLASSES[class_name]()
    vector = th_compat.empty(0, dtype=storage.dtype)
    length = source.read_long()
    source.check_count(length, source.least_width(np.asarray(vector).dtype), f"a {class_name}")
    if length:
        source.read_into(np.asarray(vector.set_(storage.resize_(length))))
    return storage


@dataclass
class Geometry:
    """Where a tensor's elements lie in its storage."""

    size: list[int]
    stride: list[int]
    offset: int

    def storage_needed(self) -> int:
        if 0 in self.size:
            return 0
        steps = zip(self.size, self.stride, strict=True)
        return self.offset + 1 + sum((size - 1) * stride for size, stride in steps)


def read_geometry(source: Source) -> Geometry:
    rank = source.read_int()
    if not 0 <= rank <= MAX_RANK:
        raise ValueError(f"a tensor has 0 to {MAX_RANK} dimensions, not {rank}")
    size = [source.read_long() for _ in range(rank)]
    stride = [source.read_long() for _ in range(rank)]
    geometry = Geometry(size or [0], stride or [1], source.read_long() - 1)
    for name, values in (("size", size), ("stride", stride), ("offset", [geometry.offset])):
        if any(value < 0 for value in values):
            raise ValueError(f"a tensor has a negative {name}: {values}")
    if math.prod(filter(None, size)) >> 63:
        raise ValueError(f"a tensor has too many elements: its size is {size}")
    return geometry


def make_tensor(class_name: str, geometry: Geometry, storage: object) -> th_compat.Tensor:
    tensor = th_compat.empty(0, dtype=TENSOR_DTYPES[class_name])
    if storage is None:
        storage = STORAGE_CLASSES[class_name.replace("Tensor", "Storage")]()
    if not isinstance(storage, th_compat.TypedStorage) or storage.dtype != tensor.dtype:
        raise ValueError(f"the storage of a {class_name} is missing or of another type")
    if geometry.storage_needed() > storage.size():
        raise ValueError(
            f"a {class_name} of size {geometry.size} needs {geometry.storage_needed()} elements, "
            f"but its storage has {storage.size()}"
        )
    return tensor.set_(storage, geometry.offset, geometry.size, geometry.stride)
