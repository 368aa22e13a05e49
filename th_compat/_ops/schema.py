"""Operators that are declared by a schema, such as `aten::narrow(Tensor(a) self, int dim, ...)`."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from th_compat._tensor import dtype as dtypes
from th_compat._tensor import exchange
from th_compat._tensor.storage import Storage
from th_compat._tensor.tensor import Tensor


def _is_integer(value: object) -> bool:
    is_scalar = hasattr(value, "__index__") and not getattr(value, "ndim", 0)
    return is_scalar and not isinstance(value, bool)


def _is_scalar(value: object) -> bool:
    is_foreign = exchange.is_array(value) and not isinstance(value, Tensor)
    return isinstance(value, (int, float, complex)) or is_foreign


# Enough to tell overloads apart. The kernels check the rest.
_ACCEPTS: dict[str, Callable[[object], bool]] = {
    "Tensor": lambda value: isinstance(value, Tensor),
    "Tensor[]": lambda value: isinstance(value, (list, tuple)),
    "Storage": lambda value: isinstance(value, Storage),
    "Scalar": _is_scalar,
    "ScalarType": lambda value: dtypes.find_dtype(value) is not None,
    "int": _is_integer,
    "int[]": lambda value: isinstance(value, (list, tuple)),
    "bool": lambda value: isinstance(value, bool),
}
_REQUIRED = object()


class _Parameter(NamedTuple):
    kind: str
    name: str
    default: object
    keyword_only: bool

    def accepts(self, value: object) -> bool:
        if value is None:
            return self.kind.endswith("?")
        check = _ACCEPTS.get(self.kind.removesuffix("?"))
        return check is None or check(value)


def _parse_parameters(schema: str) -> list[_Parameter]:
    plain = re.sub(r"Tensor\(a[^)]*\)", "Tensor", schema)  # without the alias annotations
    parameters, keyword_only = [], False
    for text in plain[plain.index("(") + 1 : plain.index(")")].split(", "):
        if text == "*":
            keyword_only = True
            continue
        kind, name, default = re.split("[ =]", text + "=", maxsplit=2)
        value = ast.literal_eval(default[:-1]) if default else _REQUIRED
        parameters.append(_Parameter(kind, name, value, keyword_only))
    return parameters


class Overload:
    """One signature of an operator. `schema` is its declaration."""

    def __init__(self, schema: str, kernel: Callable[..., Any]) -> None:
        self.schema = self._schema = schema  # the second is torch's spelling
        self._full_name = schema.partition("(")[0]
        self._parameters = _parse_parameters(schema)
        self._kernel = kernel

    def name(self) -> str:
        """Return the full name, such as aten::select.int."""
        return self._full_name

    def _bind(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any] | None:
        """Return the value of each parameter, or None if the arguments do not suit."""
        positional = [each.name for each in self._parameters if not each.keyword_only]
        given = dict(zip(positional, args, strict=False), **kwargs)
        if len(given) != len(args) + len(kwargs):
            return None
        bound = {each.name: given.pop(each.name, each.default) for each in self._parameters}
        suits = all(
            bound[each.name] is not _REQUIRED and each.accepts(bound[each.name])
            for each in self._parameters
        )
        return bound if suits and not given else None

    def _run(self, bound: dict[str, Any]) -> Any:
        args = [bound.pop(each.name) for each in self._parameters if not each.keyword_only]
        result = self._kernel(*args, **bound)
        return list(result) if isinstance(result, tuple) else result

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return _dispatch([self], args, kwargs)

    def __repr__(self) -> str:
        return f"<operator {self.schema}>"


def _dispatch(overloads: list[Overload], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    for overload in overloads:
        bound = overload._bind(args, kwargs)
        if bound is not None:
            return overload._run(bound)
    given = [type(arg).__name__ for arg in args]
    given += [f"{name}={type(arg).__name__}" for name, arg in kwargs.items()]
    schemas = "".join(f"\n  {overload.schema}" for overload in overloads)
    raise RuntimeError(f"the arguments ({', '.join(given)}) match none of these schemas:{schemas}")


class Operator:
    """The overloads of one name, each an attribute. A call runs the first that suits."""

    def __init__(self) -> None:
        self._overloads: dict[str, Overload] = {}

    def _add(self, overload: Overload) -> None:
        name = overload.name().partition(".")[2] or "default"
        self._overloads[name] = overload
        setattr(self, name, overload)

    def overloads(self) -> list[str]:
        """Return the names of the overloads."""
        return list(self._overloads)

    @property
    def schema(self) -> str:
        """The declaration of each overload, one to a line."""
        return "\n".join(overload.schema for overload in self._overloads.values())

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return _dispatch(list(self._overloads.values()), args, kwargs)

    def __repr__(self) -> str:
        return "\n".join(map(repr, self._overloads.values()))
