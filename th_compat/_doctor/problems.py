"""Every kind of problem that the doctor reports, with its cause and its fix."""

from __future__ import annotations

from enum import Enum
from pathlib import PurePosixPath
from typing import NamedTuple


class Problem(Enum):
    """A member's name is its `kind` in the JSON report, so none can be renamed.

    A `fatal` problem stops the file that has it from building or importing, or from being of any
    use. The others fail only on some paths, or with some data.
    """

    def __init__(self, fatal: bool, cause: str, fix: str) -> None:
        self.fatal, self.cause, self.fix = fatal, cause, fix

    MISSING_NAME = (
        True,
        "th_compat does not provide this TH or THC name",
        "Define it in the extension, or do that step in Python with torch.",
    )
    MISSING_HEADER = (
        True,
        "This header of old PyTorch is not part of th_compat",
        "Remove the #include if nothing uses it. Code that uses ATen or PyTorch's internals has to "
        "be ported to torch.utils.cpp_extension.",
    )
    MISSING_FILE = (
        True,
        "The build script lists a file that does not exist",
        "Restore the file (it may be in a git submodule), or take it off the list.",
    )
    REMOVED_CUDA = (
        True,
        "CUDA has removed this",
        "Port it (texture objects; the generic cuSPARSE API), or point CUDA_HOME at CUDA 10.",
    )
    MISSING_COMPILER = (
        True,
        "The script calls a compiler that is not on this machine",
        "Change it to the plain name (nvcc, gcc), or make that path a link to today's compiler.",
    )
    TORCH_LIBRARY = (
        True,
        "The build looks for old torch's own library, which is gone",
        "Give it the path that `th-compat config --library` prints; with CMake, set the variable "
        "by -D, and its include folder to the first of `th-compat config --cflags`.",
    )
    OLD_CMAKE = (
        False,
        "CMake 4 refuses a project that asks for a version below 3.5",
        "Set CMAKE_POLICY_VERSION_MINIMUM=3.5 in the environment.",
    )
    EXIT_CALL = (
        False,
        "On an error this ends the whole process, with no Python exception",
        'Call THError("...") instead.',
    )
    STALE_BINARY = (
        False,
        "This file was built for another Python, system or toolchain",
        "Build again; delete the file first if make thinks that it is up to date.",
    )
    PYTHON_SYNTAX = (
        True,
        "This is not valid Python 3",
        "Convert the file (`pip install fissix`, then `python -m fissix -w FILE`). Only the first "
        "error in each file is listed.",
    )
    ASYNC_ARGUMENT = (True, "`async` is now a keyword", "Write non_blocking= instead.")
    REMOVED_MODULE = (True, "This import no longer exists", "Use the replacement that is named.")
    REMOVED_NAME = (False, "This name no longer exists", "Use the replacement that is named.")
    IMPLICIT_IMPORT = (
        True,
        "Python 3 does not look for imports beside the importing file",
        "Make it relative: `from . import name`, or `from .name import ...`.",
    )
    SCALAR_INDEX = (
        False,
        "Losses and other reductions are now scalars, on which `.data[0]` raises",
        "Write .item() instead.",
    )
    VOLATILE = (
        False,
        "`volatile` is ignored, so inference keeps its graph and may run out of memory",
        "Run that code under `with torch.no_grad():`.",
    )
    DATA_RESIZE = (
        False,
        "A change of shape through `.data` no longer reaches the tensor itself",
        "Drop `.data` and do it under `with torch.no_grad():`, or assign to `.data`.",
    )
    INTEGER_GRADIENT = (
        False,
        "An integer tensor can no longer require a gradient",
        "Pass requires_grad=False.",
    )
    GRADIENT_COUNT = (
        False,
        "backward returns fewer gradients than forward has inputs",
        "Return one value for each input, with None for those that need no gradient.",
    )
    RESERVED_ATTRIBUTE = (
        False,
        "An autograd context now has a read-only attribute of this name",
        "Rename it, in forward and in backward.",
    )
    CONV_ARGUMENTS = (
        False,
        "torch's private _ConvNd now takes a padding mode as well",
        'Add "zeros" after the bias argument.',
    )
    UNREADABLE = (False, "This could not be read, so it was not checked", "Check its permissions.")


class Finding(NamedTuple):
    path: PurePosixPath  # from the root of the repository
    line: int
    problem: Problem
    detail: str
    conditional: bool = False  # in a branch, a handler or a function that may never run
