"""Convolutions, LAPACK and files, against Torch7's library when there is one."""

from __future__ import annotations

import ctypes
import os
import tempfile
from collections.abc import Callable, Mapping
from ctypes import c_float, c_long, c_void_p
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from libraries import PEER, open_library
from timing import OURS, Table, race, statements

import th_compat

Array = np.typing.NDArray[Any]
Work = tuple[Callable[[], object], Callable[[], Array]]
"""What to time, and how to get its result."""

ELEMENTS: dict[str, Any] = {
    "Int": ctypes.c_int,
    "Long": c_long,
    "Float": c_float,
    "Double": ctypes.c_double,
}

# The type, the function, the sizes of the input and the kernel, the step, and the options.
CONVOLUTIONS: dict[str, tuple[str, str, tuple[int, ...], tuple[int, ...], int, str]] = {
    "512x512 with 3x3": ("Float", "conv2Dmul", (512, 512), (3, 3), 1, "VX"),
    "256x256 with 9x9, full": ("Float", "conv2Dmul", (256, 256), (9, 9), 1, "FC"),
    "256x256 with 5x5, Double": ("Double", "conv2Dmul", (256, 256), (5, 5), 1, "VC"),
    "256x256 with 5x5, Int": ("Int", "conv2Dmul", (256, 256), (5, 5), 1, "VC"),
    "12x12 with 5x5": ("Float", "conv2Dmul", (12, 12), (5, 5), 1, "VX"),
    "16 to 32 planes": ("Float", "conv2Dmv", (16, 32, 32), (32, 16, 5, 5), 1, "VX"),
    "16 to 32 planes, step 2": ("Float", "conv2Dmv", (16, 32, 32), (32, 16, 5, 5), 2, "VX"),
    "32 to 16 planes, full": ("Float", "conv2Dmv", (32, 28, 28), (16, 32, 5, 5), 1, "FC"),
    "32 to 16 planes, full, step 2": ("Float", "conv2Dmv", (32, 14, 14), (16, 32, 5, 5), 2, "FC"),
    "a kernel's gradient": ("Float", "conv2DRevger", (16, 32, 32), (32, 28, 28), 1, ""),
    "3-D, 4 to 8 volumes": ("Float", "conv3Dmv", (4, 16, 16, 16), (8, 4, 3, 3, 3), 1, "VX"),
}
# The number of results, the number of times that the matrix is passed, and the options.
LAPACK = {
    "gesv": (2, 2, ""),
    "getri": (1, 1, ""),
    "potrf": (1, 1, "U"),
    "qr": (2, 1, ""),
    "syev": (2, 1, "VU"),
    "gesvd": (3, 1, "S"),
}
FILE_ELEMENTS = 20_000


class Library:
    """One libTH, called through ctypes."""

    def __init__(self, path: Path) -> None:
        self.dll = open_library(path)

    def pointer(self, function: str, *arguments: object) -> c_void_p:
        call = self.dll[function]
        call.restype = c_void_p
        return c_void_p(call(*arguments))

    def elements(self, kind: str, tensor: c_void_p) -> Array:
        """The elements of a dense tensor, in the order of its memory."""
        data = self.pointer(f"TH{kind}Tensor_data", tensor)
        count = self.dll[f"TH{kind}Tensor_nElement"](tensor)
        return np.ctypeslib.as_array(ctypes.cast(data, ctypes.POINTER(ELEMENTS[kind])), (count,))

    def tensor(self, kind: str, values: Array | None = None) -> c_void_p:
        tensor = self.pointer(f"TH{kind}Tensor_new")
        if values is not None:
            size = (c_long * values.ndim)(*values.shape)
            self.dll[f"TH{kind}Tensor_resizeNd"](tensor, values.ndim, size, None)
            self.elements(kind, tensor)[:] = values.ravel()
        return tensor


def small_integers(*size: int) -> Array:
    return np.random.default_rng(0).integers(-9, 10, size)


def convolution(row: str, th: Library) -> Work:
    kind, name, input_size, kernel_size, step, options = CONVOLUTIONS[row]
    result, number = th.tensor(kind), ELEMENTS[kind]
    tensors = (th.tensor(kind, small_integers(*size)) for size in (input_size, kernel_size))
    steps = [c_long(step)] * int(name[4])
    arguments = (result, number(0), number(1), *tensors, *steps, *map(str.encode, options))
    function = th.dll[f"TH{kind}Tensor_{name}"]
    return partial(function, *arguments), partial(th.elements, kind, result)


def decomposition(name: str, side: int, th: Library) -> Work:
    result_count, input_count, options = LAPACK[name]
    root = small_integers(side, side)
    matrix = th.tensor("Double", root @ root.T + np.eye(side))
    results = [th.tensor("Double") for _ in range(result_count)]
    arguments = (*results, *[matrix] * input_count, *map(str.encode, options))
    function = th.dll[f"THDoubleTensor_{name}"]
    return partial(function, *arguments), partial(th.elements, "Double", results[0])


def round_trip(kind: str, mode: str, path: Path | None, th: Library) -> Work:
    """Write an array to a file, on disk if there is a path, and read it back."""
    file = (
        th.pointer("THDiskFile_new", bytes(path), b"rw", 0)
        if path
        else th.pointer("THMemoryFile_new", b"rw")
    )
    th.dll.THFile_ascii(file) if mode == "text" else th.dll.THFile_binary(file)
    if mode == "big-endian":
        th.dll.THDiskFile_bigEndianEncoding(file)
    written = np.random.default_rng(0).normal(0, 1000, FILE_ELEMENTS).astype(ELEMENTS[kind])
    read = np.zeros_like(written)
    steps = [
        (th.dll[f"THFile_{verb}{kind}Raw"], c_void_p(array.ctypes.data), array)
        for verb, array in (("write", written), ("read", read))
    ]

    def run() -> None:
        for move, address, array in steps:
            th.dll.THFile_seek(file, c_long(0))
            move(file, address, c_long(len(array)))

    return run, lambda: read


class Families:
    """The three tables."""

    def __init__(self, torch7: Path | None) -> None:
        self.libraries = {OURS: Library(Path(th_compat.library_path()))}
        if torch7:
            self.libraries[PEER] = Library(torch7)
            if hasattr(self.libraries[PEER].dll, "dgesv_"):  # so that both use the same LAPACK
                os.environ.setdefault("TH_COMPAT_LAPACK", str(torch7.resolve()))

    def table(
        self, title: str, rows: Mapping[str, Callable[[Library], Work]], seconds: float
    ) -> Table:
        raced = []
        for row, prepare in rows.items():
            batches, results = {}, []
            for who, th in self.libraries.items():
                call, result = prepare(th)
                call()
                results.append(result())
                batches[who] = statements("call()", {"call": call})
            np.testing.assert_allclose(results[0], results[-1], atol=1e-8, err_msg=row)
            raced.append(race(row, batches, seconds))
        return Table(title, [PEER], raced)

    def convolutions(self, seconds: float) -> Table:
        rows = {row: partial(convolution, row) for row in CONVOLUTIONS}
        return self.table("Convolutions", rows, seconds)

    def lapack(self, seconds: float) -> Table:
        rows = {
            f"{name}, {side}x{side}": partial(decomposition, name, side)
            for name in LAPACK
            for side in (4, 64)
        }
        return self.table("LAPACK on tensors", rows, seconds)

    def files(self, seconds: float) -> Table:
        with tempfile.TemporaryDirectory() as folder:
            rows = {
                f"{kind}, {mode}, {place}": partial(
                    round_trip, kind, mode, Path(folder, kind + mode) if place == "disk" else None
                )
                for place in ("memory", "disk")
                for kind, mode in (("Float", "binary"), ("Float", "text"), ("Long", "text"))
            }
            rows["Float, big-endian, disk"] = partial(
                round_trip, "Float", "big-endian", Path(folder, "swapped")
            )
            return self.table(f"Writing and reading {FILE_ELEMENTS:,} numbers", rows, seconds)
