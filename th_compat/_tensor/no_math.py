"""What Tensor says when it is asked to compute. It leaves that to NumPy and torch."""

from __future__ import annotations

from th_compat import _native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

_ADVICE = (
    "A th_compat.Tensor has shapes and memory, but no arithmetic. Compute on a view of it: "
    "x.numpy() or torch.from_dlpack(x). Neither copies, and writes to the view change x."
)
_OPERATORS = {
    "add": "+", "sub": "-", "mul": "*", "matmul": "@", "truediv": "/", "floordiv": "//",
    "mod": "%", "pow": "**",
}  # fmt: skip
_COMPARISONS = {"lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_METHODS = """
    abs add add_ all any argmax argmin clamp cumsum div div_ dot exp log matmul max mean min mm mul
    mul_ norm normal_ pow prod sort sqrt std sub sub_ sum uniform_ var
"""


class _Absent:
    """A missing method. A __getattr__ would slow down the methods that are there."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __get__(self, instance: object, owner: type | None = None) -> NoReturn:
        raise AttributeError(f"'Tensor' object has no attribute {self.name!r}. {_ADVICE}")


def _operator(symbol: str) -> Any:
    def refuse(self: object, other: object = 0) -> Any:
        if not isinstance(other, (int, float, complex, _native.TensorBase)):
            return NotImplemented  # an array on the other side can do it
        if hasattr(other, "__array_ufunc__") or hasattr(other, "__array_priority__"):
            return NotImplemented
        raise TypeError(f"unsupported operand type for {symbol}. {_ADVICE}")

    return refuse


def _dir(self: object) -> list[str]:
    return [name for name in object.__dir__(self) if name not in _METHODS.split()]


def explain_absence(tensor_class: type) -> None:
    members: dict[str, Any] = {name: _Absent(name) for name in _METHODS.split()}
    for name, symbol in {**_OPERATORS, **_COMPARISONS, "neg": "-", "abs": "abs()"}.items():
        members[f"__{name}__"] = _operator(symbol)
    members.update({f"__r{name}__": members[f"__{name}__"] for name in _OPERATORS}, __dir__=_dir)
    for name, member in members.items():
        setattr(tensor_class, name, member)
