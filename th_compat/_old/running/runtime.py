"""The helpers that rewritten code calls. Each is quick for all that is not a tensor."""

from __future__ import annotations

import builtins
import collections
import functools
import importlib.util
import itertools
import operator
import pkgutil
import sys
from collections.abc import Callable, Hashable, Iterable
from types import BuiltinFunctionType
from typing import Any

from th_compat._old import journal, settings
from th_compat._old.reading import patterns as rules
from th_compat._old.running import views
from th_compat._old.running.hooks import ATTRIBUTES, HELPERS, MISSING_ATTRIBUTES, SETTABLE
from th_compat._old.running.views import import_all, import_name, import_statement
from th_compat._old.stand_ins import members, python2
from th_compat._old.stand_ins.python2 import classic_class, listed

__all__ = ["classic_class", "import_all", "import_name", "import_statement", "listed"]

Adapter = Callable[[Any], Any]

# Until torch is imported, nothing is a tensor.
_Tensor: Any = ()
_Packed: Any = ()
_TensorOrPacked: Any = ()
_torch: Any = None  # tensors/api.py

_adapters: dict[type, Adapter | None] = {}  # by the type of what is called
_substitutes: dict[Any, Any] = {}  # for builtin functions and classes


@functools.cache
def install(running_text: Adapter) -> None:
    """`running_text` gives what stands in for `eval` or `exec`."""
    _substitutes.update({each: running_text(each) for each in (eval, exec)})
    setattr(builtins, HELPERS, sys.modules[__name__])
    if "torch" in sys.modules:
        _await_torch()
    else:
        sys.meta_path.insert(0, _TorchWatch)


def _await_torch() -> None:
    from wrapt import register_post_import_hook

    register_post_import_hook(_meet_torch, "torch")


class _TorchWatch:
    """Puts off importing wrapt, which is slow, until torch is on its way."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> Any:
        if name != "torch":
            return None
        sys.meta_path.remove(_TorchWatch)
        _await_torch()
        return importlib.util.find_spec(name)


def _meet_torch(torch: Any) -> None:
    global _Tensor, _Packed, _TensorOrPacked, _torch
    from th_compat._old.tensors import api

    api.install()
    _torch, _Tensor, _Packed = api, torch.Tensor, torch.nn.utils.rnn.PackedSequence
    _TensorOrPacked = (_Tensor, _Packed)
    _substitutes.update(api.substitutes())
    _substitutes.update({each: _passing_function(each) for each in _TAKE_A_FUNCTION})
    _substitutes.update({sum: _sum, abs: _unary("abs"), pow: _pow, **_OPERATOR_FUNCTIONS})
    _substitutes[itertools.accumulate] = _accumulate
    if settings.current().era == "0.3":
        _substitutes.update({each: _iterating(each) for each in _TAKE_ITERABLES})
        _substitutes[bool] = lambda value=False: bool(truth(value))
        _substitutes[operator.truth] = _substitutes[bool]
        _substitutes[operator.not_] = lambda value: not truth(value)
        _substitutes[itertools.chain.from_iterable] = _flatten
    _adapters.clear()


# Calls


def call(function: Any) -> Any:
    """Return what has the old meaning of `function`. For most, that is `function` itself."""
    try:
        adapter = _adapters[type(function)]
    except (KeyError, TypeError):  # a class whose metaclass defines == cannot be a key
        adapter = _choose_adapter(type(function))
    return function if adapter is None else adapter(function)


def _choose_adapter(kind: type) -> Adapter | None:
    adapter: Adapter | None
    if kind is BuiltinFunctionType:
        adapter = _adapt_builtin
    elif kind is type:
        adapter = lambda function: _substitutes.get(function, function)  # noqa: E731
    elif kind in (operator.itemgetter, operator.attrgetter, operator.methodcaller):
        adapter = _adapt_getter
    else:
        adapter = _torch and _torch.adapter_for(kind)
        adapter = members.with_image_defaults(kind, adapter)
    if isinstance(kind, Hashable):
        _adapters[kind] = adapter
    return adapter


def _adapt_builtin(function: Any) -> Any:
    owner = function.__self__
    if isinstance(owner, _Tensor):
        return _torch.method(owner, function.__name__)
    if type(owner) is list:
        if function.__name__ == "extend":
            return lambda values: function(each(values))
        return python2.sort(owner) if function.__name__ == "sort" else function
    if function.__name__ in _FILL_A_CONTAINER and _torch:
        return _iterating(function)
    return _substitutes.get(function, function)


def _adapt_getter(getter: Any) -> Any:
    def get(value: Any) -> Any:
        if type(getter) is operator.itemgetter:
            return getter(items(value))
        if type(getter) is operator.methodcaller:
            return getter(_Methods(value))
        names = getter.__reduce__()[1]
        found = tuple(functools.reduce(_getattr, name.split("."), value) for name in names)
        return found if len(found) > 1 else found[0]

    return get


class _Methods:
    """Shows an object's old methods to code that is not rewritten."""

    def __init__(self, owner: Any) -> None:
        self._owner = owner

    def __getattribute__(self, name: str) -> Any:
        return call(_getattr(object.__getattribute__(self, "_owner"), name))


def _iterating(function: Any) -> Callable[..., Any]:
    """For builtins that loop over an argument. `max(a, b)` does not, nor `enumerate(a, b)` on b."""
    is_extreme = function in (min, max)

    def substitute(*arguments: Any, **keywords: Any) -> Any:
        if not (is_extreme and len(arguments) > 1):
            arguments = tuple(map(_listed_tensor, arguments))
        return function(*arguments, **keywords)

    return substitute


def _listed_tensor(value: Any) -> Any:
    return list(each(value)) if isinstance(value, _TensorOrPacked) else value


def _flatten(groups: Any) -> Any:
    return itertools.chain.from_iterable(map(each, each(groups)))


def _accumulate(iterable: Any, func: Any = None, **keywords: Any) -> Any:
    return itertools.accumulate(each(iterable), call(func or operator.add), **keywords)


def _passing_function(function: Any) -> Callable[..., Any]:
    """For `map(net, batches)` and its kin, which make the calls themselves."""

    def substitute(first: Any, /, *rest: Any, **keywords: Any) -> Any:
        if function is functools.partial:
            # A partial may be pickled, and a substitute for a builtin cannot be.
            is_builtin = _substitutes.get(first) if type(first) in _BUILTIN_TYPES else None
            if is_builtin and first in _OPERATOR_FUNCTIONS:
                return function(_call_later, first, *rest, **keywords)
            return function(first if is_builtin else call(first), *rest, **keywords)
        if function is functools.reduce:
            return function(call(first), *map(each, rest[:1]), *rest[1:], **keywords)
        return function(call(first), *map(each, rest), **keywords)

    return substitute


def _call_later(function: Any, *arguments: Any) -> Any:
    return call(function)(*arguments)


def _sum(values: Iterable[Any], start: Any = 0) -> Any:
    iterator = iter(each(values))
    first = list(itertools.islice(iterator, 1))
    values = itertools.chain(first, iterator)
    if isinstance(start, _Tensor) or any(isinstance(value, _Tensor) for value in first):
        return functools.reduce(_OPERATOR_FUNCTIONS[operator.add], values, start)
    return sum(values, start)


def _pow(base: Any, exp: Any, mod: Any = None) -> Any:
    return _OPERATOR_FUNCTIONS[operator.pow](base, exp) if mod is None else pow(base, exp, mod)


def _getattr(owner: Any, name: str, *default: Any) -> Any:
    if name not in ATTRIBUTES or len(default) > 1:
        return getattr(owner, name, *default)
    try:
        return attribute(owner, name)
    except AttributeError:
        if default:
            return default[0]
        raise


def _hasattr(owner: Any, name: str) -> bool:
    if isinstance(owner, _Tensor):
        return bool(_torch.has_attribute(owner, name))
    return hasattr(owner, name)


def _setattr(owner: Any, name: str, value: Any) -> None:
    setattr(settable(owner) if name in SETTABLE else owner, name, value)


_BUILTIN_TYPES = (BuiltinFunctionType, type)
_TAKE_A_FUNCTION = (map, filter, functools.reduce, functools.partial, itertools.starmap)
_TAKE_ITERABLES = (
    list, tuple, set, frozenset, sorted, reversed, iter, enumerate, zip, min, max, any, all,
    itertools.chain, itertools.product, collections.Counter, collections.deque,
    itertools.islice, itertools.cycle, itertools.groupby, itertools.compress,
    itertools.combinations, itertools.permutations, itertools.zip_longest,
)  # fmt: skip
_FILL_A_CONTAINER = frozenset(
    {"fromkeys", "update", "extend", "union", "intersection", "difference", "issuperset"}
)
_substitutes.update({getattr: _getattr, hasattr: _hasattr, setattr: _setattr})
_substitutes[__import__] = lambda *arguments, **keywords: views.view(
    __import__(*arguments, **keywords)
)


# Attributes, items and loops


def attribute(owner: Any, name: str) -> Any:
    if isinstance(owner, _Tensor):
        return _torch.attribute(owner, name)
    if name in MISSING_ATTRIBUTES and not hasattr(owner, name):
        return members.removed_member(owner, name)
    if name == "batch_sizes" and isinstance(owner, _Packed):
        return _torch.packed_pair(owner)[1]
    if name == "__class__" and _torch:
        return _torch.old_class(owner.__class__)
    return getattr(owner, name)


def settable(owner: Any) -> Any:
    return _torch.Settable(owner) if isinstance(owner, _Tensor) else owner


def items(owner: Any) -> Any:
    if not isinstance(owner, _TensorOrPacked):
        return owner
    return _torch.Items(owner) if isinstance(owner, _Tensor) else _torch.packed_pair(owner)


class _Keys:
    def __getitem__(self, key: Any) -> Any:
        return key


keys = _Keys()  # `keys[1:2]` is that slice


def each(values: Any) -> Any:
    if not isinstance(values, _TensorOrPacked):
        return values
    return _torch.rows(values) if isinstance(values, _Tensor) else _torch.packed_pair(values)


def unpack(value: Any, shape: tuple[Any, ...]) -> Any:
    """Prepare the right side of `a, (b, c) = value`, whose shape is `(None, (None, None))`."""
    if isinstance(value, _Tensor):
        value = _torch.rows(value)
    elif isinstance(value, _Packed) and len(shape) == 2:
        value = _torch.packed_pair(value)
    if shape.count(None) == len(shape):
        return value
    parts = zip(value, itertools.chain(shape, itertools.repeat(None)), strict=False)
    return (part if inner is None else unpack(part, inner) for part, inner in parts)


def unpack_each(values: Any, shape: tuple[Any, ...]) -> Any:
    return map(unpack, each(values), itertools.repeat(shape)) if _torch else values


def truth(value: Any) -> Any:
    if isinstance(value, _Tensor) and not value.numel():
        journal.note(rules.EMPTY_TENSORS)
        return False
    return value


def enter_forward(module: Any, *inputs: Any) -> None:
    if _torch:
        _torch.enter_forward(module, inputs)


def old_builtin(name: str) -> Any:
    if alias := rules.PYTHON_2_BUILTINS.get(f"builtins.{name}"):
        return pkgutil.resolve_name(alias)
    if name in ("map", "filter", "zip"):
        return python2.listing(getattr(builtins, name), call)
    return getattr(python2, name)


# Operators


def _binary(name: str, plain: Any = None) -> Callable[[Any, Any], Any]:
    plain = plain or getattr(operator, f"__{name}__")

    def helper(left: Any, right: Any) -> Any:
        if isinstance(left, _Tensor) or isinstance(right, _Tensor):
            return _torch.operate(name, left, right)
        return plain(left, right)

    return helper


def _unary(name: str) -> Callable[[Any], Any]:
    plain = getattr(operator, name)
    return lambda value: _torch.operate(name, value) if isinstance(value, _Tensor) else plain(value)


_ARITHMETIC = "add sub mul truediv floordiv mod pow matmul and or xor lshift rshift".split()  # noqa: SIM905
_ORDERINGS = ["lt", "le", "gt", "ge"]
_HELPERS: dict[str, Any] = {
    **{name: _binary(name) for name in (*_ARITHMETIC, *_ORDERINGS, "eq", "ne")},
    **{f"i{name}": _binary(f"i{name}") for name in _ARITHMETIC},
    **{name: _unary(name) for name in ("neg", "invert")},
}
_OPERATOR_FUNCTIONS = {getattr(operator, f"__{name}__"): each for name, each in _HELPERS.items()}
_OPERATOR_FUNCTIONS[operator.getitem] = lambda owner, key: items(owner)[key]
_OPERATOR_FUNCTIONS[operator.setitem] = lambda owner, *rest: operator.setitem(items(owner), *rest)
_OPERATOR_FUNCTIONS[operator.inv] = _HELPERS["invert"]
globals().update({f"op_{name}": helper for name, helper in _HELPERS.items()})
globals().update({f"classic_{name}": _binary(name, python2.ordering(name)) for name in _ORDERINGS})
classic_div = _binary("truediv", python2.division(operator.truediv, operator.floordiv))
classic_idiv = _binary("itruediv", python2.division(operator.itruediv, operator.ifloordiv))
