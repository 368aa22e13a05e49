"""The rules for dimension names. A tensor with no named dimension has None for its names."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from th_compat._tensor.layout import format_label

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeAlias

Names: TypeAlias = "tuple[str | None, ...]"


def compact(names: Iterable[str | None]) -> Names | None:
    listed = tuple(names)
    return listed if any(listed) else None


def checked(names: Sequence[str | None] | None, rank: int) -> Names | None:
    """Validate names that a user gave."""
    if names is None:
        return None
    if not isinstance(names, (list, tuple)) or not all(isinstance(n, str | None) for n in names):
        raise TypeError(f"names must be a list or tuple of strings and Nones, not {names!r}")
    for name in names:
        if name is not None and not (name.isascii() and name.isidentifier()):
            raise RuntimeError(f"Invalid name: {name!r} is not a valid identifier")
    if len(names) != rank:
        raise RuntimeError(
            f"Number of names ({len(names)}) and number of dimensions in tensor ({rank}) "
            "do not match"
        )
    for name in filter(None, names):
        if names.count(name) > 1:
            raise RuntimeError(f"Cannot construct a tensor with duplicate names: {list(names)}")
    return compact(names)


def position(names: Names | None, dim: Any) -> Any:
    """Turn a dimension's name into its number, and leave a number as it is."""
    if not isinstance(dim, str):
        return dim
    if not names or dim not in names:
        raise RuntimeError(f"Name '{dim}' not found in Tensor{list(names or ())}.")
    return names.index(dim)


def without(names: Names, dims: Iterable[int]) -> Names | None:
    dropped = {dim % len(names) for dim in dims}
    return compact(name for dim, name in enumerate(names) if dim not in dropped)


def swapped(names: Names, dim0: int, dim1: int) -> Names:
    listed = list(names)
    listed[dim0], listed[dim1] = listed[dim1], listed[dim0]
    return tuple(listed)


def indexed(names: Names, items: tuple[Any, ...]) -> Names | None:
    """Return the names that are left after a valid index: integers drop theirs."""
    if any(item is None for item in items):
        raise unsupported("indexing with None")
    skipped = len(names) - sum(item is not Ellipsis for item in items)
    dropped, dim = [], 0
    for item in items:
        if item is Ellipsis:
            dim, skipped = dim + skipped, 0
            continue
        if not isinstance(item, slice):
            dropped.append(dim)
        dim += 1
    return without(names, dropped)


def padded(names: Names, rank: int) -> Names:
    return (None,) * (rank - len(names)) + names


def unsupported(operation: str) -> RuntimeError:
    return RuntimeError(
        f"{operation} is not supported with named tensors: drop the names with tensor.rename(None)"
    )


def check_resize(names: Names, old: Sequence[int], new: Sequence[int], format: object) -> None:
    """A named tensor may only be resized to the shape that it has."""
    if list(old) != list(new):
        raise RuntimeError(
            "Cannot resize named tensor with resize_ or resize_as_ (tried to resize "
            f"Tensor{list(names)} with size {list(old)} to {list(new)}). This may be caused by "
            "passing a named tensor as an `out=` argument; please ensure that the sizes are the "
            "same. "
        )
    if format is not None:
        raise RuntimeError(
            f"Unsupported memory format for named tensor resize {format_label(format)}"
        )


def check_output(existing: Names | None, computed: Names | None) -> None:
    """An output that has names keeps them, so they must be those of the result."""
    if existing and existing != computed:
        raise RuntimeError(
            f"Name mismatch: specified out tensor with names {list(existing)} are not the same as "
            f"the computed output names {list(computed or [None] * len(existing))}"
        )


def broadcast(first: Names, second: Names) -> Names | None:
    """Match names from the right, as sizes are matched."""
    rank = max(len(first), len(second))
    result = []
    for left, right in zip(padded(first, rank), padded(second, rank), strict=True):
        is_elsewhere = (left and left in second) or (right and right in first)
        if left != right and ((left and right) or is_elsewhere):
            raise RuntimeError(
                f"Error when attempting to broadcast dims {list(first)} and dims {list(second)}: "
                "the names do not line up from the right"
            )
        result.append(left or right)
    return compact(result)
