"""Resampling put the corner pixels of the input and the output on the same points."""

from __future__ import annotations

from collections.abc import Sequence

from th_compat._old.conditions import holds, omits, passes
from th_compat._old.releases import until
from th_compat._old.rule import Function, Rule, functional
from th_compat._old.today import Tensor, Today, nn

rule = Rule(__name__)
upsampling = rule.change(until("0.3"), "Linear upsampling aligned the corners.", silent=True)
grids = rule.change(
    until("1.3"), "`grid_sample` and `affine_grid` aligned the corners.", silent=True
)
single_rows = rule.change(until("1.2"), "A grid of one row lay on the first edge.", silent=True)

_IS_LINEAR = holds(lambda *given, mode="", **named: "linear" in (*given[3:], mode)[0])


@upsampling.wraps(
    functional("upsample interpolate"),
    when=omits("align_corners", 4) & passes("mode", position=3) & _IS_LINEAR,
)
@grids.wraps(functional("grid_sample"), when=omits("align_corners", 4))
@grids.wraps(functional("affine_grid"), when=omits("align_corners", 2))
def aligned(today: Today, *arguments: object, **keywords: object) -> Tensor:
    return today(*arguments, **keywords | {"align_corners": True})


@upsampling.extends("torch.nn.Upsample.__init__")
def aligned_layer(today: Function, layer: nn.Upsample, *rest: object, **keywords: object) -> None:
    today(layer, *rest, **keywords)
    if layer.align_corners is None and "linear" in layer.mode:
        layer.align_corners = True


@single_rows.wraps(functional("affine_grid"), when=holds(lambda theta, size, **_: 1 in size[2:]))
def on_the_edge(today: Today, theta: Tensor, size: Sequence[int], **keywords: object) -> Tensor:
    grid = today(theta, [*size[:2], *(max(each, 2) for each in size[2:])], **keywords)
    return grid[(slice(None), *map(slice, size[2:]))]
