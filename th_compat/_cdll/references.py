"""Who owns each reference: a Python object, or the script that holds an address."""

from __future__ import annotations

import contextlib
from collections import Counter
from collections.abc import Callable, Collection
from typing import Any

from th_compat._cdll import objects
from th_compat._cdll.objects import Object, ObjectType, Tensor, address_of, core, noun_of

Call = Callable[[], Any]

# What each mark of th_compat.h does to the number of references that the caller holds.
CHANGES = {"retained": 1, "freed": -1, "stolen": -1}

# The references that calls such as THFloatTensor_retain(tensor) added to objects, by address.
_added: Counter[int] = Counter()


class Address(int):
    """The address of a tensor or storage that C returned.

    Call `adopt()` for a th_compat object, or use it as an integer and free it as C would.
    """

    kind: ObjectType
    adopted: Object | None = None
    references = 1
    lenders: object = None  # for a borrowed result: the arguments, one of which owns it

    @classmethod
    def of(cls, address: int, kind: ObjectType, lenders: object = None) -> Address:
        made = cls(address)
        made.kind, made.lenders = kind, lenders
        return made

    def adopt(self) -> Any:
        """Return a th_compat tensor or storage, which Python frees. Do not free the address."""
        if self.lenders is not None:
            core("retain", self.kind.noun, self)
            return objects.adopt(self.kind, self)
        if self.adopted is None:
            if self.references < 1:
                raise RuntimeError(f"this {self.kind.noun} has been freed, so it cannot be adopted")
            self.adopted = objects.adopt(self.kind, self)
        return self.adopted

    def __reduce__(self) -> tuple[Any, ...]:
        return int, (int(self),)  # a copy has no reference of its own to give away


def owner_of(value: Any) -> Any:
    """Return the object that has adopted an address, or else the value itself."""
    return value.adopted if isinstance(value, Address) and value.adopted is not None else value


def call_minding(marks: Collection[str], value: Any, call: Call) -> Any:
    """Make a call that retains, frees or steals `value`. An object keeps its own reference."""
    if isinstance(value, Object):
        rule = _retain if "retained" in marks else _free if "freed" in marks else _lend
        return rule(call, value)
    result = call()
    if isinstance(value, Address) and not result:  # a thx_ function fails by its status
        value.references += sum(CHANGES.get(mark, 0) for mark in marks)
    return result


def _retain(call: Call, value: Object) -> Any:
    result = call()
    if not result:
        _added[address_of(value)] += 1
    return result


def _lend(call: Call, value: Object) -> Any:
    """Give the call a reference of its own to consume."""
    target = noun_of(value), address_of(value)
    core("retain", *target)
    with contextlib.ExitStack() as undo:
        undo.callback(core, "free", *target)
        result = call()
        if not result:
            undo.pop_all()
    return result


def _free(call: Call, value: Object) -> Any:
    address = address_of(value)
    if core("use_count", noun_of(value), address) == 1:
        _added.pop(address, None)  # C, or a call by address, has dropped those references already
    if address in _added:
        result = call()
        _added[address] -= 1
        if not _added[address]:
            del _added[address]
        return result
    if not isinstance(value, Tensor):
        raise TypeError("Python owns this storage's reference: `del` the object to drop it")
    _lend(call, value)
    return objects.THTensor_free(value)
