"""Random calls, valid and not, that th_compat and torch both understand.

A call is (path, args, kwargs). `Ref` and `Constant` stand for objects of either library.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

DTYPES = [
    "float32", "uint8", "int8", "int16", "int32", "int64", "float16", "bfloat16", "float64",
    "complex64", "complex128", "bool",
]  # fmt: skip
FORMATS = ["contiguous_format", "channels_last", "channels_last_3d", "preserve_format"]


@dataclass(frozen=True)
class Ref:
    """The tensor at `index`, or its storage."""

    index: int
    storage: bool = False


@dataclass(frozen=True)
class Constant:
    name: str


class Calls:
    """Draws calls on `tensors`, a list that it may append operands to."""

    def __init__(self, random, tensors, library, devices=("cpu", "meta")):
        self.random, self.tensors, self.library, self.devices = random, tensors, library, devices
        self.index = random.randrange(len(tensors))
        self.tensor, self.ref = tensors[self.index], Ref(self.index)
        self.shape = list(self.tensor.shape)

    def chance(self, percent):
        return self.random.randrange(100) >= 100 - percent

    def pick(self, *choices):
        return self.random.choice(choices)

    def small(self):
        return self.random.randint(-7, 7) if self.chance(15) else self.random.randint(0, 3)

    def dim(self):
        rank = max(len(self.shape), 1) + 2 * self.chance(10)
        return self.random.randint(-rank, rank - 1)

    def sizes(self, rank=None):
        rank = self.random.randint(0, 5) if rank is None else rank
        return [self.pick(2, 1, 1, 3, 2, 1, 2, 4, 0) for _ in range(rank)]

    def strides(self, sizes):
        count = len(sizes) + self.chance(3)
        return [-1 if self.chance(2) else self.pick(1, 2, 0, 3, 4, 6) for _ in range(count)]

    def dtype(self):
        return Constant(self.pick(*DTYPES))

    def format(self):
        return {"memory_format": Constant(self.pick(*FORMATS))} if self.chance(60) else {}

    def regrouped(self):
        """Return another shape with as many elements, usually."""
        left, sizes = math.prod(self.shape), []
        for _ in range(self.random.randint(0, 4)):
            sizes.append(self.pick(*[n for n in (1, 2, 3, 4) if left % n == 0]))
            left //= sizes[-1]
        sizes.insert(self.random.randint(0, len(sizes)), -1 if self.chance(30) else left)
        return [self.small() if self.chance(5) else size for size in sizes]

    def operand(self, shape=None):
        """Return an existing tensor, or a new one that is mostly like the subject."""
        if self.chance(30):
            return Ref(self.random.randrange(len(self.tensors)))
        dtype = self.pick(*DTYPES) if self.chance(15) else self.tensor.dtype
        device = self.pick(*self.devices) if self.chance(10) else self.tensor.device
        shape = self.sizes() if shape is None else shape
        self.tensors.append(new_tensor(self.random, self.library, shape, dtype, device))
        return Ref(len(self.tensors) - 1)

    def source(self):
        shape = [1 if self.chance(20) else size for size in self.shape]
        return self.operand(None if self.chance(10) else shape[self.chance(20) :])

    def out(self, shape):
        return self.operand(self.pick(shape, [0], None))

    def view_arguments(self, name):
        rank = len(self.shape)
        if name == "as_strided":
            sizes = self.sizes(self.random.randint(0, 3))
            sizes = [-1 if self.chance(2) else size for size in sizes]
            return [sizes, self.strides(sizes), *[self.small()][: self.chance(50)]]
        if name == "expand":
            sizes = [self.pick(n, -1, self.small() if n == 1 else n) for n in self.shape]
            extra = [self.small() for _ in range(self.random.randint(0, 2))]
            return [self.sizes() if self.chance(8) else extra + sizes]
        if name == "permute":
            order = self.random.sample(range(rank), rank)
            return [[self.dim() if self.chance(5) else d for d in order][self.chance(4) :]]
        if name == "split_with_sizes":
            dim = self.dim()
            total = self.shape[dim] if -rank <= dim < rank else 1
            first = self.random.randint(0, total)
            return [self.pick([first, total - first], [total], [first, self.small()], []), dim]
        if name == "squeeze":
            return self.pick([], [self.dim()], [[self.dim(), self.dim()]], [[]])
        if name == "view":
            return [self.dtype() if self.chance(30) else self.regrouped()]
        if name == "slice":
            bounds = [self.pick(None, self.random.randint(-5, 5)) for _ in range(2)]
            return [self.dim(), *bounds, self.pick(1, 2, 3, self.small())]
        return [getattr(self, kind)() for kind in VIEW_ARGUMENTS[name]]

    def view(self):
        name = self.pick(*VIEWS)
        args = self.view_arguments(name)
        is_method = hasattr(self.tensor, name)
        return (name if is_method else f"ops.aten.{name}"), [self.ref, *args], {}

    def view_copy(self):
        name = self.pick(*VIEWS)
        args = [self.ref, *self.view_arguments(name)]
        if self.chance(40):
            return f"{name}_copy", args, {}
        try:
            plain = [getattr(self.library, a.name) if isinstance(a, Constant) else a for a in args]
            result = getattr(self.library, f"{name}_copy")(self.tensor, *plain[1:])
        except (RuntimeError, IndexError):
            return f"{name}_copy", args, {}
        if not isinstance(result, tuple):
            return f"{name}_copy", args, {"out": self.out(list(result.shape))}
        if name == "split":  # torch neither resizes nor checks these
            first = len(self.tensors)
            self.tensors += [self.library.empty_like(piece).zero_() for piece in result]
            return "split_copy", args, {"out": [Ref(i) for i in range(first, len(self.tensors))]}
        outs = [self.out(list(piece.shape)) for piece in result]
        return f"{name}_copy", args, {"out": outs[self.chance(5) :]}

    def index_with(self):
        def item():
            bounds = [self.pick(None, self.random.randint(-4, 4)) for _ in range(2)]
            step = self.pick(None, 1, 2, self.small())
            return self.pick(slice(*bounds, step), slice(None), self.small(), None, ...)

        key = [item() for _ in range(self.random.randint(0, len(self.shape) + 1))]
        key = tuple(k for i, k in enumerate(key) if k is not ... or ... not in key[:i])
        return "__getitem__", [self.ref, key], {}

    def query(self):
        name = self.pick("size", "stride", "reshape", "clone", "contiguous", "to")
        if name in ("size", "stride"):
            return name, [self.ref, self.dim()], {}
        if name == "reshape":
            return name, [self.ref, self.regrouped()], {}
        if name == "to":
            target = self.pick(self.dtype(), *self.devices)
            return name, [self.ref, target], {**self.format(), "copy": self.chance(30)}
        return name, [self.ref], self.format()

    def set_arguments(self):
        source, sizes = self.operand(), self.pick(self.sizes(), self.shape)
        source = Ref(source.index, storage=self.chance(70))
        geometry = [self.small(), sizes, *[self.strides(sizes)][: self.chance(70)]]
        return self.pick([source, *geometry], [source], [])

    def change_arguments(self, name):
        if name == "resize":
            return [
                self.pick(self.sizes(), self.sizes(4), self.sizes(5), self.shape)
            ], self.format()
        if name == "resize_as":
            return [self.operand(self.pick(None, self.sizes(4), self.shape))], self.format()
        if name == "fill":
            return [self.operand([]) if self.chance(25) else self.pick(7, 2.5, True, 0)], {}
        if name == "set":
            return self.set_arguments(), {}
        return ([self.source()] if name == "copy" else []), {}

    def change(self):
        name = self.pick(*CHANGES)
        args, kwargs = self.change_arguments(name)
        return f"{name}_", [self.ref, *args], kwargs

    def functional(self):
        name = self.pick(*CHANGES)
        args, kwargs = self.change_arguments(name)
        if name == "set" and len(args) > 1:
            args[0] = Ref(args[0].index, storage=True)
        if self.chance(50):
            kwargs["out"] = self.out(self.shape)
        return f"ops.aten.{name}", [self.ref, *args], kwargs

    def factory(self):
        sizes = [-1 if self.chance(2) else size for size in self.sizes()]
        options = {"dtype": self.dtype(), "device": self.pick(*self.devices)}
        if self.chance(50):
            return "empty", [sizes], {**options, **self.format()}
        return "empty_strided", [sizes, self.strides(sizes)], options


VIEW_ARGUMENTS = {
    "alias": (),
    "detach": (),
    "diagonal": ("small", "dim", "dim"),
    "narrow": ("dim", "small", "small"),
    "select": ("dim", "small"),
    "split": ("small", "dim"),
    "t": (),
    "transpose": ("dim", "dim"),
    "unbind": ("dim",),
    "unfold": ("dim", "small", "small"),
    "unsqueeze": ("dim",),
    "view_as_complex": (),
    "view_as_real": (),
}
VIEWS = [
    *VIEW_ARGUMENTS,
    "as_strided",
    "expand",
    "permute",
    "slice",
    "split_with_sizes",
    "squeeze",
    "view",
]
CHANGES = ["resize", "resize_as", "set", "copy", "fill", "zero"]
KINDS = ["view", "view_copy", "index_with", "query", "change", "functional", "factory"]


def new_tensor(random, library, shape, dtype, device):
    """Return a tensor of small numbers whose dimensions lie in a random order in memory."""
    order = list(range(len(shape)))
    if random.randrange(2):
        random.shuffle(order)
    first = random.randint(0, 9)
    values = library.tensor([(first + i) % 100 for i in range(math.prod(shape))])
    flat = values.to(device=device, dtype=dtype, copy=True)
    return flat.view([shape[d] for d in order]).permute([order.index(d) for d in range(len(shape))])
