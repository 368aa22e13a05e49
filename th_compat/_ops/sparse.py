"""Sparse COO tensors: a shape, and two strided tensors of indices and values."""

from __future__ import annotations

import itertools

from th_compat._native import TensorBase, empty
from th_compat._tensor import device as devices
from th_compat._tensor import dtype as dtypes
from th_compat._tensor import layout as layouts
from th_compat._tensor import numbers
from th_compat._tensor.layout import Shape, Size, check_layout, format_label, integers
from th_compat._tensor.tensor import Tensor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

    from th_compat._tensor.device import DeviceLike
    from th_compat._tensor.dtype import DtypeLike


class SparseTensor(Tensor):
    """A tensor that lists its entries. It has no storage and no strides."""

    __slots__ = ("_coalesced", "_index_part", "_size", "_value_part")

    _coalesced: bool
    _index_part: Tensor  # [sparse_dim, nnz]
    _size: Size
    _value_part: Tensor  # [nnz, *dense sizes]

    is_sparse = True
    layout = layouts.sparse_coo

    def _refuse_use(self) -> NoReturn:
        raise NotImplementedError(
            "Cannot access storage of a sparse tensor: this operation needs to_dense() first"
        )

    def defined(self) -> bool:
        return True

    def has_storage(self) -> bool:
        return False

    @property
    def shape(self) -> Size:
        return self._size

    @property
    def dtype(self) -> dtypes.dtype:
        return self._value_part.dtype

    @property
    def device(self) -> devices.device:
        return self._value_part.device

    def dim(self) -> int:
        return len(self.shape)

    def numel(self) -> int:
        return self.shape.numel()

    def size(self, dim: Any = None) -> Any:
        return _stand_in(self.shape).size(dim)

    def is_contiguous(self, memory_format: object = None) -> bool:
        return False

    def sparse_dim(self) -> int:
        return self._index_part.size(0)

    def _nnz(self) -> int:
        """Return the number of entries, duplicates included."""
        return self._value_part.size(0)

    def _indices(self) -> Tensor:
        """Return the indices as they are stored."""
        return self._index_part.detach()

    def _values(self) -> Tensor:
        """Return the values as they are stored."""
        return self._value_part.detach()

    def is_coalesced(self) -> bool:
        """Say whether the entries are known to be sorted and distinct."""
        return self._coalesced

    def indices(self) -> Tensor:
        self._require_coalesced("indices")
        return self._indices()

    def values(self) -> Tensor:
        self._require_coalesced("values")
        return self._values()

    def _require_coalesced(self, what: str) -> None:
        if not self._coalesced:
            raise RuntimeError(
                f"Cannot get {what} on an uncoalesced tensor, please call .coalesce() first"
            )

    def coalesce(self) -> SparseTensor:
        """Return the tensor with its entries sorted, and those with equal indices added up."""
        if self._coalesced:
            return self
        import numpy

        columns = self._index_part.numpy(force=True)
        distinct, groups = numpy.unique(columns, axis=1, return_inverse=True)
        sums = _add_up(self._value_part, distinct.shape[1:], (groups.reshape(-1),))
        return _assemble(_as_tensor(distinct, None, self.device), sums, self.shape, True)

    def to_dense(self) -> Tensor:
        # The indices may be shared with a tensor that has been written to since.
        _check_indices(self._index_part, self.shape)
        if self.sparse_dim() == 0:
            return _add_up(self._value_part, (1,), ([0] * self._nnz(),))[0]
        positions = tuple(self._index_part.numpy(force=True))
        return _add_up(self._value_part, self.shape[: self.sparse_dim()], positions)

    def detach(self) -> SparseTensor:
        return _assemble(self._index_part, self._value_part, self.shape, self._coalesced)

    __copy__ = detach

    def clone(self, *, memory_format: object = None) -> SparseTensor:
        if memory_format is not None:
            raise RuntimeError(f"unsupported memory format option {format_label(memory_format)}")
        parts = self._index_part.clone(), self._value_part.clone()
        return _assemble(*parts, self.shape, self._coalesced)

    def to(self, *targets: Any, **options: Any) -> SparseTensor:
        values = self._value_part.to(*targets, **options)
        if values is self._value_part:
            return self
        check_layout(self.layout, devices.device_code(values.device))
        indices = self._index_part.to(values.device, copy=True)
        return _assemble(indices, values, self.shape, self._coalesced)

    def resize_as_(self, the_template: Any, *, memory_format: object = None) -> SparseTensor:
        if not isinstance(the_template, SparseTensor):
            raise NotImplementedError("a sparse tensor can only be resized as another sparse one")
        if memory_format is not None:
            raise RuntimeError(
                "Unsupported memory format for sparse tensor resize_as_ :"
                + format_label(memory_format)
            )
        shape, sparse_dim, count = the_template.shape, the_template.sparse_dim(), self._nnz()
        if count:
            _check_keeps_entries(self, the_template)
        values = self._values().resize_(count, *shape[sparse_dim:])
        self._index_part = self._indices().resize_(sparse_dim, count)
        self._value_part, self._size = values, shape
        return self

    def __repr__(self) -> str:
        parts = {"indices=": self._index_part, "values=": self._value_part}
        lines = [
            key + repr(part).replace("\n", "\n" + " " * len(key)) for key, part in parts.items()
        ]
        lines.append(f"size={tuple(self.shape)}, nnz={self._nnz()}, layout={self.layout}")
        return "tensor(" + ",\n".join(lines).replace("\n", "\n" + " " * len("tensor(")) + ")"


def _check_keeps_entries(old: SparseTensor, new: SparseTensor) -> None:
    split = old.sparse_dim()
    parts = [
        ("sparse", list(old.shape[:split]), list(new.shape[: new.sparse_dim()])),
        ("dense", list(old.shape[split:]), list(new.shape[new.sparse_dim() :])),
    ]
    changes = [
        f"changing the number of {kind} dimensions (from {len(before)} to {len(after)})"
        for kind, before, after in parts
        if len(before) != len(after)
    ] or [
        f"shrinking the size of {kind} dimensions (from {before} to {after})"
        for kind, before, after in parts
        if any(now < was for was, now in zip(before, after, strict=True))
    ]
    if changes:
        raise RuntimeError(f"{changes[0]} on a non-empty sparse tensor is not supported.")


def _add_up(values: Tensor, leading: tuple[int, ...], positions: tuple[Any, ...]) -> Tensor:
    """Return zeros with each row of `values` added at its position."""
    import numpy

    addends = values.float() if values.dtype is dtypes.bfloat16 else values
    sums = empty((*leading, *values.shape[1:]), dtype=addends.dtype).zero_()
    if values.numel():
        numpy.add.at(sums.numpy(), positions, addends.numpy(force=True))
    return sums.to(values)


def _assemble(indices: Tensor, values: Tensor, shape: Size, coalesced: bool) -> SparseTensor:
    made = TensorBase.__new__(SparseTensor)
    made._index_part, made._value_part = indices.rename(None), values.rename(None)
    made._size, made._coalesced = shape, coalesced
    return made


def _stand_in(*size: Shape, **named: Shape) -> Tensor:
    """Return a tensor without data, whose making checks the size."""
    return empty(*size, **named, dtype=dtypes.uint8, device="meta")


def _check_indices(indices: Tensor, shape: Size) -> None:
    for dim, row in enumerate(indices.numpy(force=True) if indices.numel() else ()):
        for index in (row.min(), row.max()):
            if not 0 <= index < shape[dim]:
                raise RuntimeError(
                    f"size is inconsistent with indices: for dim {dim}, size is {shape[dim]} "
                    f"but found index {index}"
                )


def _is_sorted_and_distinct(indices: Tensor) -> bool:
    columns = indices.t().tolist()
    return all(left < right for left, right in itertools.pairwise(columns))


def _as_tensor(data: Any, dtype: DtypeLike | None, device: DeviceLike | None) -> Tensor:
    if isinstance(data, Tensor):
        return data.to(device=device, dtype=dtype)
    return numbers.from_nested(data, None if dtype is None else dtypes.as_dtype(dtype), device)


def empty_sparse(
    *size: Shape, dtype: DtypeLike | None = None, device: DeviceLike | None = None, **named: Shape
) -> SparseTensor:
    shape = _stand_in(*size, **named).shape
    indices = empty(len(shape), 0, dtype=dtypes.int64, device=device)
    return _assemble(indices, empty(0, dtype=dtype, device=device), shape, True)


def sparse_coo_tensor(
    indices: Any,
    values: Any,
    size: Shape = None,
    *,
    dtype: DtypeLike | None = None,
    device: DeviceLike | None = None,
    check_invariants: bool | None = None,
    is_coalesced: bool | None = None,
) -> SparseTensor:
    """Return a sparse tensor with `values[i]` at `indices[:, i]`. Tensors are shared, not copied.

    Without `size`, the shape is the smallest that holds the indices, which are checked
    whatever `check_invariants` says.
    """
    values = _as_tensor(values, dtype, device)
    check_layout(layouts.sparse_coo, devices.device_code(values.device))
    indices = _as_tensor(indices, dtypes.int64, values.device)
    if indices.dim() != 2:
        raise RuntimeError(f"indices must be sparse_dim x nnz, but got: {list(indices.shape)}")
    values = values if values.dim() else values.unsqueeze(0)
    sparse_dim, count = indices.shape
    if len(values) != count:
        raise RuntimeError(
            f"indices and values must have same nnz, but got {count} and {len(values)}"
        )
    if size is None:
        size = [max(-1, *row, -1) + 1 for row in indices.tolist()] + list(values.shape[1:])
    shape = _stand_in(integers(size)).shape
    if len(shape) < sparse_dim or shape[sparse_dim:] != values.shape[1:]:
        raise RuntimeError(
            f"size {list(shape)} does not suit {sparse_dim} sparse dimensions "
            f"and values of size {list(values.shape)}"
        )
    _check_indices(indices, shape)
    if is_coalesced and not _is_sorted_and_distinct(indices):
        raise RuntimeError("is_coalesced is true, but the indices are not sorted and distinct")
    return _assemble(indices, values, shape, bool(is_coalesced) or count < 2)
