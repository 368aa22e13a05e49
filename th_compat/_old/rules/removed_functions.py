"""Functions, methods and arguments that torch has lost."""

from __future__ import annotations

import sys
from collections.abc import Iterable

from th_compat._old.conditions import Kind, any_argument, argument, at_least, holds, omits, passes
from th_compat._old.releases import any_release, until
from th_compat._old.rule import Function, Rule, each, new, operations
from th_compat._old.scope import as_program
from th_compat._old.today import Tensor, Today, nn, torch
from th_compat._old.torch_then.results import EVERY_OPERATION, QUERIES

rule = Rule(__name__)
solvers = rule.change(
    any_release("torch 1.2 to 2.0"), "`gesv`, `potrf`, `symeig` and their kin existed."
)
transforms = rule.change(
    until("1.7"), "`fft`, `ifft`, `rfft` and `irfft` were functions on real pairs."
)
spectra = rule.change(until("1.13"), "`stft` gave real pairs.")
names = rule.change(
    any_release("torch 0.4 to 2.0"), "`masked_copy`, `NLLLoss2d` and other names existed."
)
hidden = rule.change(
    until("0.4"), "`autograd.variable` was a module, and `grad_fn` was `creator`."
).by_result()
outputs = rule.change(until("0.3"), "Methods took `out=`, and it was resized without a word.")
spellings = rule.change(until("1.4"), "Arguments had other names and places, as in `add(x, 2, y)`.")
sequences = rule.change(until("0.4"), "`cat` and `stack` took any sequence, a tensor too.")

_SOLVERS = "gesv gels potrf potrs potri trtrs btrifact btrifact_with_info btrisolve symeig eig"
_ALGEBRA = ".torch_then.linear_algebra"
_FIRST_KEYWORDS = ("input", "tensor", "tensors", "seq", "sequence", "mat", "tensor1")
_RENAMED = {"means": "mean", "device_id": "device", "split_size": "split_size_or_sections"}

for _owner in ("torch", "torch.Tensor"):
    solvers.alias(_owner, _ALGEBRA, _SOLVERS)
    transforms.alias(_owner, _ALGEBRA, "fft ifft rfft irfft")
solvers.alias("torch", _ALGEBRA, "btriunpack")
names.alias("torch.Tensor", __name__, "masked_copy masked_copy_")
names.alias("torch.nn", "torch.nn", "NLLLoss2d=NLLLoss")
names.alias("torch.nn.Module", __name__, "_all_buffers")
names.alias("torch.nn.modules.loss", __name__, "_assert_no_grad")
names.alias("torch._utils", "itertools", "_accumulate=accumulate")
names.alias(
    "torch.utils.model_zoo",
    "torch.hub",
    "HASH_REGEX urlparse _download_url_to_file=download_url_to_file",
)


def masked_copy_(tensor: Tensor, mask: Tensor, source: Tensor) -> object:
    return as_program(getattr, tensor, "masked_scatter_")(mask, source)


def masked_copy(tensor: Tensor, mask: Tensor, source: Tensor) -> object:
    return as_program(getattr, tensor, "masked_scatter")(mask, source)


def _all_buffers(module: nn.Module) -> Iterable[Tensor]:
    return (each for name, each in module.named_buffers() if not name.endswith("batches_tracked"))


def _assert_no_grad(variable: Tensor) -> None:
    assert not variable.requires_grad, "a loss computes no gradient for its target"


@hidden.attribute("torch.Tensor.creator")
def creator(tensor: Tensor) -> object:
    return tensor.grad_fn


@hidden.attribute("torch.autograd.variable")
def variable_module(today: object) -> object:
    return sys.modules["torch.autograd.variable"]


@spectra.wraps(
    new("stft"), when=omits("return_complex", 9) & ~holds(lambda x, *_, **__: x.is_complex())
)
def real_pairs(today: Today, *arguments: object, **keywords: object) -> Tensor:
    return torch.view_as_real(today(*arguments, **keywords | {"return_complex": True}))


@outputs.wraps(
    EVERY_OPERATION, when=~omits("out") & argument(0, Kind.TENSOR | Kind.SEQUENCE), but=QUERIES
)
def into(
    today: Function, *arguments: object, out: Tensor | tuple[Tensor, ...], **keywords: object
) -> object:
    if isinstance(arguments[0], tuple | list) and not isinstance(arguments[0][0], torch.Tensor):
        return today(*arguments, out=out, **keywords)  # a factory, given its sizes
    results = today(*arguments, **keywords)
    pairs = [(out, results)] if isinstance(out, torch.Tensor) else zip(out, results, strict=True)  # type: ignore[call-overload]
    for target, result in pairs:
        values = torch.atleast_1d(torch.as_tensor(result))  # type: ignore[no-untyped-call]
        (target if target.shape == values.shape else target.resize_(values.shape)).copy_(values)
    return out


@spellings.wraps(EVERY_OPERATION, when=~at_least(1) & passes(*_FIRST_KEYWORDS), but=QUERIES)
def first_by_position(today: Function, **keywords: object) -> object:
    name = next(each for each in _FIRST_KEYWORDS if each in keywords)
    return today(keywords.pop(name), **keywords)


@spellings.wraps(each("torch", "normal split Tensor.cuda nn.Module.cuda"), when=passes(*_RENAMED))
def renamed(today: Function, *arguments: object, **keywords: object) -> object:
    return today(*arguments, **{_RENAMED.get(name, name): each for name, each in keywords.items()})


@spellings.wraps(operations("add sub mul div"), when=passes("value") & ~at_least(2))
def value_as_operand(today: Today, input: Tensor, value: object, **keywords: object) -> Tensor:
    return today(input, **keywords, **{"alpha" if "other" in keywords else "other": value})


@spellings.wraps(operations("add sub"), when=at_least(3))
def add_multiple(
    today: Today, input: Tensor, alpha: float, other: Tensor, **named: object
) -> Tensor:
    return today(input, other, alpha=alpha, **named)


@spellings.wraps(operations("addcmul addcdiv"), when=at_least(4))
def add_product(
    today: Today, input: Tensor, value: float, *factors: Tensor, **named: object
) -> Tensor:
    return today(input, *factors, value=value, **named)


@spellings.wraps(
    operations("addmm addmv addr addbmm baddbmm"), when=at_least(4) & any_argument(Kind.NUMBER)
)
def add_to_product(today: Today, *operands: object, **keywords: object) -> Tensor:
    """`addmm(beta, m, alpha, a, b)`, or the same with `beta` alone."""
    factors = [each for each in operands if not isinstance(each, torch.Tensor)]
    keywords |= zip(("beta", "alpha"), factors, strict=False)
    return today(*(each for each in operands if isinstance(each, torch.Tensor)), **keywords)


@sequences.wraps("torch.cat torch.stack", when=argument(0, Kind.TENSOR | Kind.OTHER))
def of_any_sequence(
    today: Today, tensors: Iterable[Tensor], *rest: object, **named: object
) -> Tensor:
    return today(as_program(list, tensors), *rest, **named)
