"""What `multinomial`, `gumbel_softmax` and the distributions made of a seed."""

from __future__ import annotations

from collections.abc import Sequence

from th_compat._old.conditions import at_least, passes, tensor_that
from th_compat._old.releases import between, until
from th_compat._old.rule import Change, Function, Rule, functional
from th_compat._old.today import F, Tensor, Today, library, np, torch
from th_compat._old.torch_then.streams import doubles, kernel

rule = Rule(__name__)
precise = rule.change(until("1.2"), "`multinomial` summed its weights in doubles.", silent=True)
distinct = rule.change(
    until("1.5"), "`multinomial` drew one number for each distinct sample.", silent=True
)
keys = rule.change(
    between("1.6", "1.7"), "`multinomial` ranked classes by uniform numbers.", silent=True
)
single = rule.change(
    until("1.13"), "`Categorical` drew one number for a sample, not one a class.", silent=True
)
gumbel = rule.change(
    until("1.0"), "`gumbel_softmax` drew uniform numbers.", silent=True
).by_result()
batches = rule.change(
    until("1.4"), "`Categorical` drew a whole batch before its next sample.", silent=True
).by_result()
coins = rule.change(until("1.5"), "`Binomial` tossed every coin.", silent=True)
angles = rule.change(until("1.13"), "`VonMises` drew in its own precision.", silent=True)

_DISTRIBUTIONS = "torch.distributions"
_von_mises = library(f"{_DISTRIBUTIONS}.von_mises")


def _is_valid(weights: Tensor, count: int, replacement: bool) -> bool:
    """Today's kernel has the errors for the rest."""
    if weights.dtype not in (torch.float32, torch.float64) or weights.dim() not in (1, 2):
        return False
    values = weights.numpy(force=True)
    if not values.size or count < 1 or not 0 <= values.min() <= values.max() < np.inf:
        return False
    return bool((values > 0).sum(-1).min() >= (1 if replacement else count))


def _multinomial(change: Change, draw: Today, replaces: bool, most: float = float("inf")) -> None:
    def applies(weights: Tensor, count: int, replacement: bool = False, **_: object) -> bool:
        return replacement == replaces and count <= most and _is_valid(weights, count, replacement)

    @kernel(change, "multinomial multinomial.out", applies)
    def sample(
        today: Function,
        weights: Tensor,
        count: int,
        replacement: bool = False,
        generator: torch.Generator | None = None,
        out: Tensor | None = None,
    ) -> Tensor:
        rows = weights.reshape(-1, weights.shape[-1])
        drawn = draw(rows, count, generator).reshape(*weights.shape[:-1], count)
        return drawn if out is None else out.resize_(drawn.shape).copy_(drawn)


def _running_shares(rows: Tensor) -> Tensor:
    sums = rows.numpy(force=True).cumsum(1)  # torch's would round otherwise
    return torch.from_numpy(sums / sums[:, -1:]).contiguous()


def _with_replacement(rows: Tensor, count: int, generator: torch.Generator | None) -> Tensor:
    return torch.searchsorted(_running_shares(rows), doubles((len(rows), count), generator))


def _without_replacement(rows: Tensor, count: int, generator: torch.Generator | None) -> Tensor:
    """The sums start afresh each time. torch adjusted them, and rounding could repeat a class."""
    left, drawn = rows.clone(), []
    for points in doubles((len(rows), count), generator).T[..., None].contiguous():
        drawn.append(torch.searchsorted(_running_shares(left), points))
        left.scatter_(1, drawn[-1], 0)
    return torch.cat(drawn, 1)


def _by_keys(rows: Tensor, count: int, generator: torch.Generator | None) -> Tensor:
    return (torch.empty_like(rows).uniform_(generator=generator).log() / rows).topk(count).indices


_multinomial(precise, lambda rows, *rest: _with_replacement(rows.double(), *rest), replaces=True)
_multinomial(
    precise, lambda rows, *rest: _without_replacement(rows.double(), *rest), replaces=False
)
_multinomial(distinct, _without_replacement, replaces=False)
_multinomial(keys, _by_keys, replaces=False)
_multinomial(single, _with_replacement, replaces=True, most=1)


@gumbel.wraps(functional("gumbel_softmax"), when=tensor_that(lambda logits: logits.dim() == 2))
def from_uniform(
    today: Today, logits: Tensor, tau: float = 1, hard: bool = False, eps: float = 1e-10
) -> Tensor:
    gumbel.note()
    noise = -(eps - (logits.new_empty(logits.shape).uniform_() + eps).log()).log()
    soft = F.softmax((logits + noise) / tau, 1)
    return F.one_hot(soft.argmax(1), soft.shape[1]) - soft.detach() + soft if hard else soft


@batches.wraps(
    f"{_DISTRIBUTIONS}.Categorical.sample",
    when=at_least(2) | passes("sample_shape"),
    through="torch typing_extensions warnings _py_warnings",  # they mark `sample_n` as deprecated
)
def batch_by_batch(
    today: Today, classes: torch.distributions.Categorical, sample_shape: Sequence[int]
) -> Tensor:
    batches.note()
    chances = classes.probs.expand(*sample_shape, *classes.probs.shape)
    return torch.multinomial(chances.reshape(-1, chances.shape[-1]), 1, True).view(
        chances.shape[:-1]
    )


@coins.wraps(f"{_DISTRIBUTIONS}.Binomial.sample", through="torch")
def by_tosses(
    today: Today, binomial: torch.distributions.Binomial, sample_shape: Sequence[int] = ()
) -> Tensor:
    counts, chances = binomial.total_count[..., None], binomial.probs.detach()[..., None]
    tosses = torch.arange(max(int(counts.max()), 1), device=counts.device)
    heads = torch.bernoulli(chances.expand(*sample_shape, *binomial.batch_shape, len(tosses)))
    return (heads * (tosses < counts)).sum(-1)


@angles.wraps(f"{_DISTRIBUTIONS}.VonMises.sample", through="torch")
def in_own_precision(
    today: Today, circle: torch.distributions.VonMises, sample_shape: Sequence[int] = ()
) -> object:
    empty = circle.loc.new_empty((*sample_shape, *circle.batch_shape))
    with torch.no_grad():
        proposal = circle._proposal_r.to(empty)
        return _von_mises._rejection_sample(circle.loc, circle.concentration, proposal, empty)
