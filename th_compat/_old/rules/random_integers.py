"""What Python 2's `random` made of a seed. Only its way to whole numbers differs from today's."""

from __future__ import annotations

import math
from types import ModuleType
from typing import TYPE_CHECKING

from th_compat._old import settings
from th_compat._old.conditions import Kind, any_argument
from th_compat._old.releases import PYTHON_2
from th_compat._old.rule import Function, Rule, each

if TYPE_CHECKING:
    from random import Random

rule = Rule(__name__)
scaled = rule.change(
    PYTHON_2, "`random.shuffle`, `choice`, `sample` and `randint` scaled a float.", silent=True
)
texts = rule.change(PYTHON_2, "`random.seed` took the hash of a text.", silent=True)


def _below(generator: Random, limit: int) -> int:
    scaled.note()
    if limit < 2**53:  # which a float can reach
        return int(generator.random() * limit)
    bits = int(1.00001 + math.log(limit - 1, 2))
    while (drawn := generator.getrandbits(bits)) >= limit:
        pass
    return drawn


@scaled.prepares("random")
def scale_floats(random: ModuleType) -> None:
    """Libraries draw from the same generator, so a program has one way for all its files."""
    if settings.current().python == 2:
        random.Random._randbelow = _below


def _hash(text: str) -> int:
    data = text.encode(errors="surrogateescape")
    value = data[0] << 7 if data else 0
    for byte in data:
        value = (1000003 * value ^ byte) % 2**64
    return value ^ len(data)


@texts.wraps(each("random", "seed Random.seed Random.__init__"), when=any_argument(Kind.TEXT))
def seed_with_hash(today: Function, *arguments: object) -> object:
    return today(*(_hash(each) if isinstance(each, str) else each for each in arguments))
