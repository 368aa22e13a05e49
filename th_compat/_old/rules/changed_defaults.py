"""Functions that give other values than they did for the same arguments."""

from __future__ import annotations

from th_compat._old.conditions import Kind, argument, at_least, omits, passes, tensor_that
from th_compat._old.releases import any_release, between, until
from th_compat._old.rule import Rule, each, functional, new
from th_compat._old.today import Tensor, Today, torch

rule = Rule(__name__)
dropout = rule.change(until("0.4"), "`F.dropout` was off unless told otherwise.", silent=True)
views = rule.change(until("0.4"), "`F.dropout` that was off gave no Parameter.").by_result()
slices = rule.change(
    between("1.11", "1.11"), "`dropout2d` of three dimensions dropped whole slices.", silent=True
)
rounding = rule.change(until("0.3"), "`round` took halves away from zero.", silent=True)
pooling = rule.change(
    between("0.3", "0.4.0"), "`F.avg_pool2d` left the padding out of its mean.", silent=True
)
spread = rule.change(until("0.3"), "`var` and `std` took `keepdim` before `unbiased`.", silent=True)
distances = rule.change(until("0.3"), "`pairwise_distance` gave a column.", silent=True)
scaling = rule.change(
    until("1.5"), "`interpolate` took its scale from the rounded size of the output.", silent=True
)
steps = rule.change(any_release("torch 1.11"), "`linspace` made 100 points unless told otherwise.")
samples = rule.change(until("0.4"), "`multinomial` drew one sample unless told otherwise.")


@dropout.wraps(functional("dropout dropout2d dropout3d"), when=omits("training", 2))
def switched_off(today: Today, *arguments: object, **keywords: object) -> Tensor:
    return today(*arguments, **keywords | {"training": False})


@views.wraps(functional("dropout"))
def never_itself(today: Today, input: Tensor, *rest: object, **keywords: object) -> Tensor:
    """A module would register the result as another of its parameters."""
    result = today(input, *rest, **keywords)
    return result.view_as(result) if isinstance(result, torch.nn.Parameter) else result


@slices.wraps(
    functional("dropout2d"), tensor_that(lambda x: x.dim() == 3), used_by="torch.nn.Dropout2d"
)
def of_one_image(today: Today, input: Tensor, *rest: object, **keywords: object) -> Tensor:
    return today(input[None], *rest, **keywords)[0]


@rounding.wraps(new("round"), when=argument(0, Kind.FLOAT_TENSOR))
def away_from_zero(today: Today, input: Tensor) -> Tensor:
    whole = input.trunc()
    return torch.where((input - whole).abs() == 0.5, whole + input.sign(), input.round())


@rounding.wraps("torch.Tensor.round_", when=argument(0, Kind.FLOAT_TENSOR))
def away_in_place(today: Today, input: Tensor) -> Tensor:
    return input.copy_(away_from_zero(today, input))


@pooling.wraps(
    functional("avg_pool2d avg_pool3d"),
    when=passes("padding", position=3) & omits("count_include_pad", 5),
)
def without_padding(today: Today, *arguments: object, **keywords: object) -> Tensor:
    return today(*arguments, **keywords | {"count_include_pad": False})


@spread.wraps(new("var std"), when=argument(1, Kind.INT | Kind.NUMPY_INT) & at_least(3))
def keepdim_first(today: Today, input: Tensor, *rest: object, **keywords: object) -> Tensor:
    return today(input, **dict(zip(("dim", "keepdim", "unbiased"), rest, strict=False)), **keywords)


@distances.wraps(functional("pairwise_distance"), used_by="torch.nn.PairwiseDistance")
def column(
    today: Today, x1: Tensor, x2: Tensor, p: float = 2, eps: float = 1e-6, keepdim: bool = True
) -> Tensor:
    return ((x1 - x2).abs() + eps).pow(p).sum(1, keepdim=True).pow(1 / p)


@scaling.wraps(
    functional("interpolate"),
    when=omits("size", 1) & omits("recompute_scale_factor", 5),
    used_by="torch.nn.Upsample",
)
def from_the_size(today: Today, *arguments: object, **keywords: object) -> Tensor:
    return today(*arguments[:5], *arguments[6:], **keywords | {"recompute_scale_factor": True})


@scaling.wraps(functional("upsample"), when=omits("size", 1))
def upsample(today: Today, *arguments: object, **keywords: object) -> Tensor:
    return from_the_size(torch.nn.functional.interpolate, *arguments, **keywords)


@steps.wraps(each("torch", "linspace logspace"), when=omits("steps", 2))
def hundred_steps(today: Today, *arguments: object, **keywords: object) -> Tensor:
    return today(*arguments, **keywords | {"steps": 100})


@samples.wraps(new("multinomial"), when=omits("num_samples", 1))
def one_sample(today: Today, *arguments: object, **keywords: object) -> Tensor:
    return today(*arguments, num_samples=1, **keywords)
