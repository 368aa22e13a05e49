"""Layers started from other weights."""

from __future__ import annotations

import math

from th_compat._old.conditions import at_least, holds, tensor_that
from th_compat._old.releases import between, until
from th_compat._old.rule import Function, Rule, each, layers
from th_compat._old.today import Tensor, Today, library, nn, np, torch

rule = Rule(__name__)
norms = rule.change(
    until("1.1"),
    "BatchNorm's weight started uniform in 0 to 1.",
    silent=True,
    shown_by=layers("BatchNorm1d BatchNorm2d BatchNorm3d"),
)
convolutions = rule.change(
    until("0.4"), "A convolution's weights were scaled by all its input channels.", silent=True
)
singular = rule.change(until("0.1"), "`init.orthogonal` took singular vectors.", silent=True)
padded = rule.change(
    between("0.2", "0.2"), "`init.orthogonal` filled up a wide matrix with zeros.", silent=True
)
sparse = rule.change(until("0.3"), "`init.sparse` drew its zeros from `random`.", silent=True)
thirds = rule.change(
    until("1.1"), "MultiheadAttention scaled each of its four projections alone.", silent=True
)
dense = rule.change(
    until("0.3", "torchvision 0.2.1"), "DenseNet kept its layers' own weights.", silent=True
)
inception = rule.change(
    until("1.9", "torchvision 0.11"),
    "Inception and GoogLeNet drew from NumPy, within two deviations.",
    silent=True,
)

_MAKERS = "torch torchvision"
_MODELS = "torchvision.models"
_random = library("random")


@norms.wraps(
    "torch.nn.modules.batchnorm._NormBase.reset_parameters",
    when=holds(lambda layer: layer.affine),
    through=_MAKERS,
)
def uniform_weight(today: Function, layer: nn.BatchNorm1d) -> None:
    today(layer)
    nn.init.uniform_(layer.weight)


@convolutions.wraps(
    "torch.nn.modules.conv._ConvNd.reset_parameters",
    when=holds(lambda layer: layer.transposed or layer.groups > 1),
    through=_MAKERS,
)
def scaled_by_inputs(today: Function, layer: nn.Conv1d) -> None:
    bound = 1 / math.sqrt(layer.in_channels * math.prod(layer.kernel_size))
    for parameter in (layer.weight, layer.bias):
        if parameter is not None:
            nn.init.uniform_(parameter, -bound, bound)


_ORTHOGONAL = each("torch.nn.init", "orthogonal orthogonal_")


def _normal_matrix(tensor: Tensor) -> Tensor:
    return torch.randn(len(tensor), tensor[0].numel(), device="cpu")


@singular.wraps(_ORTHOGONAL, when=tensor_that(lambda tensor: tensor.dim() > 1))
def singular_vectors(today: Today, tensor: Tensor, gain: float = 1) -> Tensor:
    left, _, right = torch.linalg.svd(matrix := _normal_matrix(tensor), full_matrices=False)
    tensor.detach().copy_(
        (left if left.shape == matrix.shape else right).reshape(tensor.shape) * gain
    )
    return tensor


@padded.wraps(_ORTHOGONAL, when=tensor_that(lambda x: x.dim() > 1 and len(x) < x[0].numel()))
def square_and_zeros(today: Today, tensor: Tensor, gain: float = 1) -> Tensor:
    q, r = torch.linalg.qr(_normal_matrix(tensor))
    wide = nn.functional.pad(q * r.diagonal().sign(), (0, r.shape[1] - len(q)))
    tensor.detach().copy_(wide.view(tensor.shape) * gain)
    return tensor


@sparse.wraps(each("torch.nn.init", "sparse sparse_"), when=tensor_that(lambda x: x.dim() == 2))
def shuffled_zeros(today: Today, tensor: Tensor, sparsity: float, std: float = 0.01) -> Tensor:
    for column in tensor.detach().normal_(0, std).unbind(1):
        _random.shuffle(rows := list(range(len(column))))
        column[rows[: math.ceil(len(rows) * sparsity)]] = 0
    return tensor


@thirds.wraps(
    "torch.nn.MultiheadAttention._reset_parameters",
    when=holds(lambda layer: layer._qkv_same_embed_dim),
    through=_MAKERS,
)
def four_projections(today: Function, layer: nn.MultiheadAttention) -> None:
    with torch.random.fork_rng(devices=[]):
        today(layer)
    for weight in (*layer.in_proj_weight.detach().chunk(3), layer.out_proj.weight):
        nn.init.xavier_uniform_(weight)
    for bias in (layer.bias_k, layer.bias_v):
        if bias is not None:
            nn.init.xavier_normal_(bias)


@dense.wraps(f"{_MODELS}.DenseNet.__init__", through=_MAKERS)
def layers_own(today: Function, model: nn.Module, *rest: object, **keywords: object) -> None:
    with torch.random.fork_rng(devices=[]):
        today(model, *rest, **keywords)
    for layer in model.modules():
        if isinstance(layer, nn.Conv2d | nn.BatchNorm2d | nn.Linear):
            layer.reset_parameters()


@inception.wraps(
    each(_MODELS, "Inception3.__init__ GoogLeNet.__init__"), when=~at_least(5), through=_MAKERS
)
def within_two_deviations(
    today: Function,
    model: nn.Module,
    *rest: object,
    init_weights: bool | None = None,
    **keywords: object,
) -> None:
    today(model, *rest, init_weights=False, **keywords)
    is_googlenet = hasattr(model, "inception3a")
    for layer in model.modules() if init_weights is not False else ():
        if isinstance(layer, nn.BatchNorm2d):
            nn.init.ones_(layer.weight)
        elif isinstance(layer, nn.Conv2d | nn.Linear):
            evenly = torch.from_numpy(np.random.uniform(-1, 1, layer.weight.shape))
            std = 0.01 if is_googlenet else getattr(layer, "stddev", 0.1)
            normal = (evenly * math.erf(math.sqrt(2))).erfinv() * math.sqrt(2)
            layer.weight.detach().copy_(normal * std)
