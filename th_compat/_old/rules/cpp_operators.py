"""The operators that a C++ extension calls. docs/cpp-extensions.md lists those that changed."""

from __future__ import annotations

import mmap
import os
from importlib.machinery import ModuleSpec
from itertools import product
from types import ModuleType

from th_compat._old import settings
from th_compat._old.releases import RELEASES, until
from th_compat._old.rule import OldIdiomError, Rule
from th_compat._old.scope import here

rule = Rule(__name__)
meanings = rule.change(
    until("1.5"),
    "In C++ too, integer `/`, comparisons and copies had their old meaning.",
    silent=True,
)

_VARIABLE = "TH_COMPAT_TORCH"  # c_src/include/cpp_extension/thx/operators.h reads it
_COMPARISONS = "eq ne lt le gt ge"
# The last release in which each operator had its old meaning.
_CHANGED = {
    **dict.fromkeys(map("".join, product(_COMPARISONS.split(), ("_Tensor", "_Scalar"))), "1.1"),
    **dict.fromkeys(["clone", "empty_like", "zeros_like", "ones_like", "full_like"], "1.4"),
    **dict.fromkeys(["div_Tensor", "div_Scalar"], "1.5"),
}


@meanings.prepares("os")
def tell_extensions(module: ModuleType) -> None:
    os.environ[_VARIABLE] = settings.current().release


def _todays_operator_in(path: str) -> str | None:
    """Return a changed operator that a module calls, if it cannot be told the release."""
    release = RELEASES.index(settings.current().release)
    names = (name for name, last in _CHANGED.items() if release <= RELEASES.index(last))
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as binary:
        if binary.find(b"_ZN2at4_ops") < 0 or binary.find(_VARIABLE.encode()) >= 0:
            return None
        symbols = ((name, f"_ZN2at4_ops{len(name)}{name}4call".encode()) for name in names)
        return next((name for name, symbol in symbols if binary.find(symbol) >= 0), None)


@meanings.prepares("importlib.machinery")
def refuse_plain_builds(machinery: ModuleType) -> None:
    today = machinery.ExtensionFileLoader.create_module

    def create_module(loader: object, spec: ModuleSpec) -> object:
        path = spec.origin or ""
        is_own = settings.current().owns(path, spec.name) and os.path.getsize(path)
        if is_own and (operator := _todays_operator_in(path)):
            raise OldIdiomError(
                f"{here()}{path} calls `{operator}` "
                "with today's meaning, because it was built without th_compat's headers. Delete "
                "its build folder, and run its build command again with `th-compat exec` in front."
            )
        return today(loader, spec)

    machinery.ExtensionFileLoader.create_module = create_module
