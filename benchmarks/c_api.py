"""The typed C API, against Torch7's library when there is one."""

from __future__ import annotations

import ctypes
import os
import shlex
import subprocess
import sys
import tempfile
from ctypes import c_char_p, c_double, c_float, c_int, c_long, c_uint, c_void_p
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from timing import OURS, Table, race, statements

import th_compat
from th_compat import _paths

PEER = "Torch7"
SIDE = 512  # 1 MiB of floats

# r is the result; x and y hold positive values; xt is the transpose of x; index is a LongTensor.
MATH: dict[str, tuple[str, tuple[str | int | float, ...]]] = {
    "add": ("add", ("r", "x", 2.0)),
    "mul": ("mul", ("r", "x", 2.0)),
    "cadd": ("cadd", ("r", "x", 2.0, "y")),
    "cadd, one side transposed": ("cadd", ("r", "xt", 2.0, "y")),
    "cmul": ("cmul", ("r", "x", "y")),
    "cdiv": ("cdiv", ("r", "x", "y")),
    "addcmul": ("addcmul", ("r", "x", 2.0, "x", "y")),
    "clamp": ("clamp", ("r", "x", 0.75, 1.25)),
    **{name: (name, ("r", "x")) for name in ("abs", "sqrt", "exp", "log", "tanh", "sigmoid")},
    "sumall": ("sumall", ("x",)),
    "maxall": ("maxall", ("x",)),
    "normall": ("normall", ("x", 2.0)),
    "dot": ("dot", ("x", "y")),
    "sum over rows": ("sum", ("r", "x", 0, 1)),
    "sum over columns": ("sum", ("r", "x", 1, 1)),
    "max over columns": ("max", ("r", "index", "x", 1, 1)),
}
SCALAR_RESULTS = {"sumall": c_double, "maxall": c_float, "normall": c_double, "dot": c_double}


def compile_driver() -> ctypes.CDLL:
    flags = subprocess.check_output([sys.executable, "-m", "th_compat", "config", "--cflags"])
    source = Path(__file__).with_name("c_calls.c")
    with tempfile.TemporaryDirectory() as directory:
        output = Path(directory, "c_calls.so")
        compiler = shlex.split(os.environ.get("CC", "cc"))
        command = [*compiler, "-O2", "-shared", "-fPIC", *shlex.split(flags.decode())]
        subprocess.run([*command, source, "-o", output, "-ldl"], check=True)
        driver = ctypes.CDLL(str(output))
    driver.bind_library.restype = c_void_p
    driver.time_call.argtypes = [c_void_p, c_int, c_uint]
    driver.time_growth.argtypes = [c_void_p, c_long, c_long, c_uint]
    driver.time_call.restype = driver.time_growth.restype = c_double
    return driver


class Library:
    """One libTH, whose symbols are kept apart from the other's."""

    def __init__(self, path: Path, driver: ctypes.CDLL) -> None:
        self.dll = ctypes.CDLL(str(path.resolve()), mode=os.RTLD_LOCAL | os.RTLD_DEEPBIND)
        self.table = driver.bind_library(c_void_p(self.dll._handle))
        if not self.table:
            raise SystemExit(f"{path} lacks part of the THFloatTensor API")
        self.dll.THSetNumThreads(1)

    def pointer(self, function: str, *arguments: object) -> c_void_p:
        call = self.dll[function]
        call.restype = c_void_p
        return c_void_p(call(*arguments))

    def values(self, tensor: c_void_p) -> np.typing.NDArray[np.float32]:
        count = self.dll.THFloatTensor_nElement(tensor)
        data = ctypes.cast(self.pointer("THFloatTensor_data", tensor), ctypes.POINTER(c_float))
        return np.ctypeslib.as_array(data, (count,))

    def math_operands(self) -> dict[str, c_void_p]:
        side = c_long(SIDE)
        tensors = {name: self.pointer("THFloatTensor_newWithSize2d", side, side) for name in "rxy"}
        random = np.random.default_rng(0)
        for tensor in tensors.values():
            self.values(tensor)[:] = random.uniform(0.5, 1.5, SIDE * SIDE)
        tensors["xt"] = self.pointer("THFloatTensor_newTranspose", tensors["x"], 0, 1)
        tensors["index"] = self.pointer("THLongTensor_new")
        return tensors

    def math_call(self, row: str, operands: dict[str, c_void_p]) -> partial[Any]:
        name, arguments = MATH[row]
        function = self.dll[f"THFloatTensor_{name}"]
        function.restype = SCALAR_RESULTS.get(name)
        values = (
            operands[a] if isinstance(a, str) else c_float(a) if isinstance(a, float) else a
            for a in arguments
        )
        return partial(function, *values)


class CApi:
    """The groups of rows that call libTH directly."""

    def __init__(self, torch7: Path | None) -> None:
        self.driver = compile_driver()
        self.libraries = {OURS: Library(Path(_paths.library_path()), self.driver)}
        if torch7:
            self.libraries[PEER] = Library(torch7, self.driver)
        self.operands = {who: th.math_operands() for who, th in self.libraries.items()}

    def native(self, function: Any, *arguments: int) -> dict[str, partial[float]]:
        return {who: partial(function, th.table, *arguments) for who, th in self.libraries.items()}

    def calls(self, seconds: float) -> Table:
        count = c_int.in_dll(self.driver, "call_count").value
        names = (c_char_p * count).in_dll(self.driver, "call_names")
        rows = [
            race(name.decode(), self.native(self.driver.time_call, which), seconds)
            for which, name in enumerate(names)
        ]
        return Table("C calls", [PEER], rows)

    def growth(self, seconds: float) -> Table:
        rows = [
            race(
                f"{count:,} x {width}", self.native(self.driver.time_growth, count, width), seconds
            )
            for width in (1, 16)
            for count in (10_000, 100_000, 1_000_000)
        ]
        return Table("Growing by one row at a time", [PEER], rows)

    def math(self, seconds: float) -> Table:
        th_compat.set_num_threads(1)
        rows = []
        for row in MATH:
            batches, results = {}, []
            for who, th in self.libraries.items():
                call = th.math_call(row, self.operands[who])
                scalar = call()
                results.append(th.values(self.operands[who]["r"]) if scalar is None else scalar)
                batches[who] = statements("call()", {"call": call})
            np.testing.assert_allclose(results[0], results[-1], rtol=1e-3, atol=1e-6, err_msg=row)
            rows.append(race(row, batches, seconds))
        return Table("Pointwise math and reductions, 1 MiB", [PEER], rows)
