"""The few names of scikit-image that stop most old programs."""

from __future__ import annotations

from typing import Any

from th_compat._old.conditions import holds, omits, passes
from th_compat._old.releases import any_release, until
from th_compat._old.rule import Function, Rule, each
from th_compat._old.today import library

rule = Rule(__name__)
edges = rule.change(
    until("1.0", "scikit-image 0.15"),
    "`resize` and `rescale` took black for what lies outside, and did not smooth.",
    silent=True,
)
colours = rule.change(
    until("1.2", "scikit-image 0.16"), "`rescale` took a third axis for colours.", silent=True
)
names = rule.change(
    any_release("scikit-image 0.18 and 0.19"),
    "`compare_psnr`, `compare_ssim`, `draw.circle` and others existed.",
)
channels = rule.change(any_release("scikit-image 0.20"), "Functions took `multichannel`.")
ranges = rule.change(
    any_release("scikit-image 0.21"), "SSIM took floats to go from -1 to 1 by default."
)

_SSIM = "skimage.metrics.structural_similarity"
_SCALING = each("skimage.transform", "resize rescale")
_WITH_CHANNELS = (
    f"{_SSIM} skimage.filters.gaussian skimage.feature.hog skimage.segmentation.slic "
    + each("skimage.transform", "rescale pyramid_gaussian pyramid_reduce pyramid_expand")
)

names.alias_modules({"skimage.measure.simple_metrics": __name__})
names.alias("skimage.measure", __name__, "compare_psnr compare_ssim compare_mse compare_nrmse")
names.alias("skimage.draw", __name__, "circle")
names.alias("skimage.color", "skimage.color", "rgb2grey=rgb2gray grey2rgb=gray2rgb")
names.alias("skimage.morphology", "skimage.segmentation", "watershed")
_metrics = library("skimage.metrics")


def compare_psnr(im_true: object, im_test: object, data_range: float | None = None) -> object:
    return _metrics.peak_signal_noise_ratio(im_true, im_test, data_range=data_range)


def compare_mse(im1: object, im2: object) -> object:
    return _metrics.mean_squared_error(im1, im2)


def compare_nrmse(im_true: object, im_test: object, norm_type: str = "Euclidean") -> object:
    return _metrics.normalized_root_mse(im_true, im_test, normalization=norm_type)


def compare_ssim(X: object, Y: object, win_size: int | None = None, **options: object) -> object:
    def similarity(*images: object, **named: object) -> object:
        return with_range(_metrics.structural_similarity, *images, **named)

    return with_axis(similarity, X, Y, win_size=win_size, **options)


def circle(r: float, c: float, radius: float, shape: object = None) -> object:
    return library("skimage.draw").disk((r, c), radius, shape=shape)


@channels.wraps(_WITH_CHANNELS, when=passes("multichannel"))
def with_axis(
    today: Function, *given: object, multichannel: object = False, **named: Any
) -> object:
    return today(*given, **{"channel_axis": -1 if multichannel else None} | named)


@ranges.wraps(_SSIM, when=omits("data_range"))
def with_range(today: Function, first: Any, *rest: object, **named: object) -> object:
    if first.dtype.kind == "f" and named.get("data_range") is None:
        named["data_range"] = 2
    return today(first, *rest, **named)


@edges.wraps(_SCALING, when=omits("mode", 3) | omits("anti_aliasing"))
def unsmoothed(today: Function, image: Any, *rest: object, **named: object) -> object:
    old = {"anti_aliasing": False} | ({"mode": "constant"} if len(rest) < 3 else {})
    return today(image, *rest, **old | {n: each for n, each in named.items() if each is not None})


@colours.wraps(
    "skimage.transform.rescale",
    when=~passes("multichannel", "channel_axis") & holds(lambda image, *_, **__: image.ndim == 3),
)
def of_channels(today: Function, *arguments: object, **keywords: object) -> object:
    return today(*arguments, **keywords, channel_axis=-1)
