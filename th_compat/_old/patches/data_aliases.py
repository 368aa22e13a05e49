"""Lets `x.data` and `Variable(x)` share their shape with `x` again, as they did up to torch 1.0.

They are separate tensors now, so each is enrolled in a family with its source, and a resize of one
member is repeated on those that are still the same view. A family holds its members weakly.
"""

import functools
import weakref
from collections.abc import Callable
from typing import Any

import torch

from th_compat._bridge._eager import keep_eager
from th_compat._bridge._torch_storage import storage_of

_PLAIN_TYPES = (torch.Tensor, torch.nn.Parameter)
_DATA: Any = torch.Tensor.data


class _Member(weakref.ref[torch.Tensor]):
    __slots__ = ("family", "is_data", "key")
    family: "dict[int, _Member]"
    is_data: bool
    key: int


_members: dict[int, _Member] = {}


def install() -> None:
    """Patch `Tensor.data`, `Variable(...)`, `resize_` and `resize_as_`."""
    get_data = _DATA.__get__

    @keep_eager
    def data(self: torch.Tensor) -> Any:
        alias = get_data(self)
        _join(self, alias, is_data=True)
        return alias

    @keep_eager
    def make_variable(cls: type, *arguments: Any, **keywords: Any) -> Any:
        variable = type.__call__(cls, *arguments, **keywords)
        _join(arguments[0] if arguments else keywords.get("data"), variable, is_data=False)
        return variable

    torch.Tensor.data = property(data, _DATA.__set__, _DATA.__delete__)  # type: ignore[assignment]
    type(torch.autograd.Variable).__call__ = make_variable  # type: ignore[method-assign,assignment]
    for name in ("resize_", "resize_as_"):
        setattr(torch.Tensor, name, _shared_through_data(getattr(torch.Tensor, name)))


def twins(tensor: torch.Tensor) -> list[torch.Tensor]:
    """The other members of its family that are still the same view. Ask before changing it."""
    member = _members.get(id(tensor))
    relatives = [each() for each in list(member.family.values())] if member else []
    return [
        each
        for each in relatives
        if each is not None and each is not tensor and _view_of(each) == _view_of(tensor)
    ]


def follow(followers: list[torch.Tensor], leader: torch.Tensor) -> None:
    for follower in followers:
        _DATA.__set__(follower, leader)


def _view_of(tensor: torch.Tensor) -> tuple[Any, ...]:
    storage = storage_of(tensor)._cdata
    return storage, tensor.dtype, tensor.storage_offset(), tensor.shape, tensor.stride()


def _shared_through_data(resize: Callable[..., Any]) -> Callable[..., Any]:
    # From Python, only a resize of `.data` itself is shared. Torch 1.1 made that an error, so code
    # that does it is old, whereas current code may well resize a tensor whose `.data` it holds.
    @functools.wraps(resize)
    def method(self: torch.Tensor, *arguments: Any, **keywords: Any) -> Any:
        member = _members.get(id(self))
        followers = twins(self) if member and member.is_data else []
        result = resize(self, *arguments, **keywords)
        follow(followers, self)
        return result

    return keep_eager(method)


def _join(source: Any, alias: torch.Tensor, is_data: bool) -> None:
    if type(source) in _PLAIN_TYPES and source.layout is torch.strided:
        member = _members.get(id(source)) or _enrol(source, {}, False)
        _enrol(alias, member.family, is_data)
        _members[member.key] = member.family[member.key] = member  # it may have left meanwhile


def _enrol(tensor: torch.Tensor, family: dict[int, _Member], is_data: bool) -> _Member:
    member = _Member(tensor, _leave)
    member.family, member.is_data, member.key = family, is_data, id(tensor)
    _members[member.key] = family[member.key] = member
    return member


@keep_eager
def _leave(member: Any, members: dict[int, _Member] = _members) -> None:
    """The last member leaves too, since torch.utils.swap_tensors refuses weakly held tensors."""
    family = member.family
    family.pop(member.key, None)
    members.pop(member.key, None)
    if len(family) == 1:
        for key in list(family):
            family.pop(key, None)
            members.pop(key, None)
