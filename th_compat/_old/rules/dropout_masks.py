"""Which elements dropout dropped. Every kind of it draws its mask with `bernoulli_`."""

from __future__ import annotations

import functools

from th_compat._old import settings
from th_compat._old.conditions import tensor_that
from th_compat._old.releases import between, until
from th_compat._old.rule import Rule, functional
from th_compat._old.today import Tensor, Today, torch
from th_compat._old.torch_then.streams import is_strided, kernel, one_by_one, words

rule = Rule(__name__)
on_intel = rule.change(
    between("0.4", "1.13")._replace(intel=True),
    "On Intel's processors, dropout and `bernoulli_` had a generator of their own.",
    silent=True,
)
order = rule.change(
    until("1.13"), "Dropout drew its mask by index, whatever the strides.", silent=True
)
in_memory = rule.change(
    between("1.6", "1.13"), "`bernoulli_` itself followed the strides, as today.", silent=True
).by_result()
alpha = rule.change(until("0.3"), "Alpha dropout drew the elements to drop.", silent=True)
volumes = rule.change(until("1.10"), "`dropout3d` took four dimensions for a batch.", silent=True)

# MKL's MCG31, a multiplicative congruential generator.
_MULTIPLIER, _MODULUS = 1132489760, 2**31 - 1
_BLOCK = 2**16
_SELU_LIMIT = -1.7580993408473766


@functools.cache
def _powers() -> Tensor:
    powers = torch.ones(1, dtype=torch.int64, device="cpu")
    while len(powers) < _BLOCK:
        powers = torch.cat([powers, powers * pow(_MULTIPLIER, len(powers), _MODULUS) % _MODULUS])
    return powers


@kernel(on_intel, "bernoulli_.float", lambda tensor, p=0.5, **_: 0 <= p <= 1)
def from_mcg31(
    today: Today, tensor: Tensor, p: float = 0.5, generator: torch.Generator | None = None
) -> Tensor:
    state = int(words(1, generator)) % _MODULUS or 1
    mask = tensor.new_empty(tensor.numel(), dtype=torch.bool)
    for block in torch.split(mask, _BLOCK):
        states = _powers()[: len(block)] * state % _MODULUS
        torch.lt(states.float(), p * 2**31, out=block)
        state = state * pow(_MULTIPLIER, _BLOCK, _MODULUS) % _MODULUS
    return tensor.copy_(mask.view(tensor.shape))


kernel(order, "bernoulli_.float", is_strided)(one_by_one)


@in_memory.wraps("torch.Tensor.bernoulli_", when=tensor_that(is_strided))
def by_strides(today: Today, tensor: Tensor, p: object = 0.5, **keywords: object) -> Tensor:
    follows_strides = not settings.current().intel and not isinstance(p, torch.Tensor)
    by_stride = sorted(range(tensor.dim()), key=tensor.stride, reverse=True)
    today(tensor.permute(by_stride) if follows_strides else tensor, p, **keywords)
    return tensor


@alpha.wraps(functional("alpha_dropout"), used_by="torch.nn.AlphaDropout")
def alpha_dropout(today: Today, input: Tensor, p: float = 0.5, training: bool = False) -> Tensor:
    if not training or not 0 < p < 1:
        return today(input, p, training)
    dropped = input.new_empty(input.shape, dtype=torch.bool).bernoulli_(p)
    scale: float = ((1 - p) * (1 + p * _SELU_LIMIT**2)) ** -0.5
    return (input.masked_fill(dropped, _SELU_LIMIT) - p * _SELU_LIMIT) * scale


@volumes.wraps(
    functional("dropout3d"), tensor_that(lambda x: x.dim() == 4), used_by="torch.nn.Dropout3d"
)
def of_a_batch(today: Today, input: Tensor, *rest: object, **keywords: object) -> Tensor:
    return today(input[..., None], *rest, **keywords)[..., 0]
