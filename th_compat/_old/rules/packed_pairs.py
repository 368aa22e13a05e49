"""A PackedSequence now has two more fields."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from th_compat._old.conditions import Kind, argument, at_least
from th_compat._old.releases import until
from th_compat._old.rule import Function, Rule
from th_compat._old.scope import as_program
from th_compat._old.today import Tensor, nn, torch

rule = Rule(__name__)
pairs = rule.change(
    until("1.0"), "A PackedSequence was a pair: the data and the batch sizes.", silent=True
)
lists = rule.change(until("0.3"), "Batch sizes and lengths were lists.", silent=True)

_RNN = "torch.nn.utils.rnn"
_PACKED = f"{_RNN}.PackedSequence"


def _pair(packed: nn.utils.rnn.PackedSequence) -> tuple[Tensor, object]:
    return packed.data, as_program(getattr, packed, "batch_sizes")


@pairs.wraps(f"{_PACKED}.__iter__")
def two_items(today: Function, packed: nn.utils.rnn.PackedSequence) -> Iterator[object]:
    return iter(_pair(packed))


@pairs.wraps(f"{_PACKED}.__getitem__")
def item(today: Function, packed: nn.utils.rnn.PackedSequence, index: int) -> object:
    return _pair(packed)[index]


@pairs.wraps(f"{_PACKED}.__len__")
def two(today: Function, packed: nn.utils.rnn.PackedSequence) -> int:
    return 2


@pairs.wraps(f"{_PACKED}.__new__", when=~at_least(4))
def of_a_pair(today: Function, cls: type, data: Tensor, batch_sizes: object = None) -> object:
    data, batch_sizes = tuple(data)[:2] if batch_sizes is None else (data, batch_sizes)
    return today(cls, data, torch.as_tensor(batch_sizes, device="cpu"))


@pairs.wraps(f"{_RNN}.pad_packed_sequence", when=argument(0, Kind.SEQUENCE))
def pad_a_pair(
    today: Function, sequence: tuple[Tensor, object], *rest: object, **named: object
) -> object:
    is_packed = isinstance(sequence, nn.utils.rnn.PackedSequence)
    packed = sequence if is_packed else as_program(nn.utils.rnn.PackedSequence, *sequence)
    return today(packed, *rest, **named)


@lists.attribute(f"{_PACKED}.batch_sizes")
def batch_sizes(packed: nn.utils.rnn.PackedSequence) -> object:
    return packed.batch_sizes.tolist()


@lists.wraps(f"{_RNN}.pad_packed_sequence")
def pad(today: Callable[..., tuple[Tensor, Tensor]], *arguments: object, **named: object) -> object:
    padded, counts = today(*arguments, **named)
    return padded, counts.tolist()
