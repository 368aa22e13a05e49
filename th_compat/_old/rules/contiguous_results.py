"""Today a result keeps the strides of its input, so `view` may refuse it."""

from __future__ import annotations

import functools

from th_compat._old.conditions import Kind, argument, tensor_that
from th_compat._old.releases import until
from th_compat._old.rule import Function, Rule, each, new, reflected
from th_compat._old.today import Tensor, Today, torch
from th_compat._old.torch_then import kinds
from th_compat._old.torch_then.results import (
    EVERY_FUNCTIONAL,
    EVERY_OPERATION,
    QUERIES,
    holds_tensors,
    on_each,
)

rule = Rule(__name__)
arithmetic = rule.change(until("0.4"), "A sum or a product was contiguous.").by_result()
results = rule.change(until("1.4"), "Any other new tensor was contiguous.").by_result()
views = rule.change(until("1.13"), "`view` worked on what a layer made of a permuted image.")
in_place = rule.change(until("0.3"), "`contiguous` changed a Variable itself.", silent=True)

_ARITHMETIC = new("add sub mul div") + reflected("add sub mul div")
# LAPACK's results were in column order then too.
_LAPACK = "inverse svd qr eig symeig gesv gels solve lstsq potrf potrs potri pstrf trtrs cholesky "
_VIEWS = (
    "view view_as t transpose permute expand expand_as narrow select squeeze unsqueeze chunk split "
    "unbind unfold detach contiguous from_numpy "
)
_WAS_MADE_CONTIGUOUS = "_th_compat_contiguous"


def _made_contiguous(arguments: tuple[object, ...], result: Tensor) -> Tensor:
    if result.is_contiguous() or result.layout is not torch.strided:
        return result
    sources = [
        each.untyped_storage().data_ptr()
        for value in arguments
        for each in (value if holds_tensors(value) else [value])
        if isinstance(each, torch.Tensor) and each.layout is torch.strided
    ]
    if not sources or result.untyped_storage().data_ptr() in sources:
        return result
    results.note()
    return result.contiguous()


@arithmetic.wraps(_ARITHMETIC)
@results.wraps(
    EVERY_OPERATION + EVERY_FUNCTIONAL,
    but=QUERIES
    + _LAPACK
    + _VIEWS
    + " ".join(each.rpartition(".")[2] for each in _ARITHMETIC.split()),
)
@results.wraps("torch.nn.Module.__call__")
@results.wraps("torch.Tensor.__getitem__", when=argument(1, Kind.TENSOR | Kind.LIST))
def contiguous(today: Function, /, *arguments: object, **keywords: object) -> object:
    result = today(*arguments, **keywords)
    if isinstance(result, torch.Tensor):
        is_done = result.is_contiguous() or "memory_format" in keywords or "out" in keywords
        return result if is_done else _made_contiguous(arguments, result)
    if holds_tensors(result):
        return on_each(result, functools.partial(_made_contiguous, arguments))
    return result


def _would_be_contiguous(tensor: Tensor) -> bool:
    if tensor.is_contiguous() or tensor.layout is not torch.strided:
        return False
    base = tensor._base
    return base is None or not base.is_contiguous() or _WAS_MADE_CONTIGUOUS in vars(tensor)


@views.wraps(each("torch.Tensor", "view view_as"), when=tensor_that(_would_be_contiguous))
def view(today: Today, tensor: Tensor, *shape: object, **keywords: object) -> Tensor:
    try:
        return today(tensor, *shape, **keywords)
    except RuntimeError:
        if tensor.requires_grad or tensor._is_view():
            return today(tensor.contiguous(), *shape, **keywords)
    tensor.data = tensor.contiguous()  # so that a write through the view reaches it
    return today(tensor, *shape, **keywords)


@in_place.wraps(
    "torch.Tensor.contiguous",
    when=tensor_that(lambda x: not x.is_contiguous() and kinds.kind_of(x)),
)
def make_contiguous(today: Today, tensor: Tensor) -> Tensor:
    if tensor.requires_grad and tensor._is_view():  # autograd still needs its strides
        vars(tensor)[_WAS_MADE_CONTIGUOUS] = True
        return today(tensor)
    tensor.data = tensor.detach().contiguous()
    return tensor


@in_place.wraps(
    "torch.Tensor.is_contiguous", when=tensor_that(lambda x: _WAS_MADE_CONTIGUOUS in vars(x))
)
def is_contiguous(today: Function, tensor: Tensor) -> bool:
    return True
