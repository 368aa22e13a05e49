"""Attention and the transformer's layers."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable

from th_compat._old.conditions import Condition, Kind, any_argument, holds
from th_compat._old.releases import between, until
from th_compat._old.rule import Change, Function, Rule
from th_compat._old.scope import is_own
from th_compat._old.today import F, Tensor, Today, nn, torch

rule = Rule(__name__)
added = rule.change(until("1.5"), "An attention mask of bools was added as 0 and 1.", silent=True)
byte_masks = rule.change(until("1.13"), "Attention took masks of bytes.")
bias = rule.change(
    between("1.6", "1.8"), "Attention with `bias=False` still had `out_proj.bias`.", silent=True
)
padding = rule.change(
    until("1.12"), "TransformerEncoder computed outputs at padded places in eval mode.", silent=True
)
own_layers = rule.change(until("1.13"), "The program's own transformer layers got no `is_causal`.")

_LAYERS = (
    "MultiheadAttention Transformer TransformerEncoder TransformerDecoder TransformerEncoderLayer "
    "TransformerDecoderLayer"
)


@functools.cache
def _parameters(layer: str) -> list[str]:
    function = getattr(nn, layer).forward if layer else F.multi_head_attention_forward
    return list(inspect.signature(function).parameters)


def _converting(change: Change, when: Condition, convert: Callable[[str, Tensor], Tensor]) -> None:
    def forward(layer: str, today: Function, /, *arguments: object, **keywords: object) -> object:
        def converted(name: str, value: object) -> object:
            is_mask = "mask" in name and isinstance(value, torch.Tensor)
            return convert(name, value) if is_mask else value  # type: ignore[arg-type]

        named = {name: converted(name, value) for name, value in keywords.items()}
        return today(*map(converted, _parameters(layer), arguments), **named)

    change.wraps("torch.nn.functional.multi_head_attention_forward", when)(
        functools.partial(forward, "")
    )
    for layer in _LAYERS.split():
        change.wraps(f"torch.nn.{layer}.forward", when, through="torch")(
            functools.partial(forward, layer)
        )


_converting(
    added,
    any_argument(Kind.BOOL_TENSOR | Kind.BYTE_TENSOR),
    lambda name, mask: mask if "padding" in name or mask.is_floating_point() else mask.float(),
)
_converting(
    byte_masks,
    any_argument(Kind.BYTE_TENSOR),
    lambda name, mask: mask.bool() if mask.dtype is torch.uint8 else mask,
)


@bias.wraps(
    "torch.nn.MultiheadAttention._reset_parameters",
    when=holds(lambda layer: layer.out_proj.bias is None),
    through="torch",
)
def with_output_bias(today: Function, layer: nn.MultiheadAttention) -> None:
    bound = layer.embed_dim**-0.5
    drawn = layer.out_proj.weight.new_empty(layer.embed_dim).uniform_(-bound, bound)
    layer.out_proj.bias = nn.Parameter(drawn)
    today(layer)


_HAS_OWN_LAYERS = holds(lambda stack, *_, **__: any(is_own(type(m).forward) for m in stack.layers))


def _through_layers(
    stack: nn.TransformerEncoder, x: Tensor, *rest: Tensor, **named: object
) -> Tensor:
    for layer in stack.layers:
        x = layer(x, *rest, **named)
    return x if stack.norm is None else stack.norm(x)


@padding.wraps("torch.nn.TransformerEncoder.forward", through="torch")
@own_layers.wraps("torch.nn.TransformerEncoder.forward", _HAS_OWN_LAYERS, through="torch")
def encode(
    today: Today,
    stack: nn.TransformerEncoder,
    src: Tensor,
    mask: Tensor | None = None,
    src_key_padding_mask: Tensor | None = None,
    is_causal: bool | None = None,
) -> Tensor:
    if is_causal:
        return today(stack, src, mask, src_key_padding_mask, is_causal)
    return _through_layers(stack, src, src_mask=mask, src_key_padding_mask=src_key_padding_mask)


@own_layers.wraps("torch.nn.TransformerDecoder.forward", _HAS_OWN_LAYERS, through="torch")
def decode(
    today: Today,
    stack: nn.TransformerEncoder,
    tgt: Tensor,
    memory: Tensor,
    *rest: object,
    **named: object,
) -> Tensor:
    names = ("tgt_mask", "memory_mask", "tgt_key_padding_mask", "memory_key_padding_mask")
    given = {name: each for name, each in named.items() if "is_causal" not in name or each}
    masks = dict.fromkeys(names) | dict(zip(names, rest, strict=False)) | given
    return _through_layers(stack, tgt, memory, **masks)
