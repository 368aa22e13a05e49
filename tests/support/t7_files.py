"""Writing Torch7 files piece by piece, so that a test can also write a wrong one.

A piece is a struct code and its values, or raw bytes. A value is a list of pieces.
"""

import itertools
import struct

CODES = {"Byte": "B", "Char": "b", "Short": "h", "Int": "i", "Long": "l"}
CODES |= {"Half": "e", "Float": "f", "Double": "d", "": "f"}
FORMATS = {
    "binary": {},
    "big-endian": {"order": ">"},
    "32-bit": {"long_size": 4},
    "ascii": {"order": None},
}
_indices = itertools.count(1000)


def encode(value, order="<", long_size=8):
    def piece(code, values):
        if order is None and code not in "Bb":
            return " ".join(map(repr, values)).encode() + b"\n" * bool(values)
        code = "q" if code == "l" and long_size == 8 else code
        packed = struct.pack(f"{order or '<'}{len(values)}{code}", *values)
        return packed + b"\n" * (order is None and bool(values))

    return b"".join(piece(*part) for part in value)


def ints(*values):
    return [("i", [value]) for value in values]


def text(value):
    data = value.encode() if isinstance(value, str) else value
    return [*ints(len(data)), ("B", list(data))]


def lua(value):
    """A plain Python value, or one that is already in pieces."""
    if value is None:
        return ints(0)
    if isinstance(value, bool):
        return ints(5, int(value))
    if isinstance(value, int | float):
        return [*ints(1), ("d", [value])]
    if isinstance(value, str | bytes):
        return ints(2) + text(value)
    return table(*value.items()) if isinstance(value, dict) else value


def table(*pairs, index=None):
    body = [piece for pair in pairs for side in pair for piece in lua(side)]
    return ints(3, index or next(_indices), len(pairs)) + body


def array(*values, index=None):
    return table(*enumerate(values, 1), index=index)


def instance(class_name, body, index=None):
    return ints(4, index or next(_indices)) + text("V 1") + text(class_name) + lua(body)


def storage(name, values, index=None):
    body = [("l", [len(values)]), (CODES[name.removeprefix("Cuda")], list(values))]
    return instance(f"torch.{name}Storage", body, index)


def tensor(name, size, stride, offset, elements, index=None):
    geometry = [*ints(len(size)), ("l", size), ("l", stride), ("l", [offset + 1])]
    return instance(f"torch.{name}Tensor", geometry + lua(elements), index)
