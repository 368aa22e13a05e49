"""Where torchvision gives other pixels, or other samples, than it did."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from th_compat._old.conditions import Kind, argument, holds, omits, passes
from th_compat._old.releases import Span, between, until
from th_compat._old.rule import Change, Function, Rule, each
from th_compat._old.today import Tensor, body, library, np

rule = Rule(__name__)


def _change(span: Span, then: str) -> Change:
    return rule.change(span, then, silent=True)


scales = _change(until("0.2", "torchvision 0.2.0"), "`Scale` took the width first.")
margins = _change(
    until("0.2", "torchvision 0.2.0"), "A grid's first margins were half its padding, plus 1."
)
arrays = _change(until("0.3", "torchvision 0.2.1"), "`ToTensor` divided every array by 255.")
singles = _change(
    until("0.3", "torchvision 0.2.1"),
    "`make_grid` padded a batch of one, and left a single image as it was.",
)
listed = _change(until("0.3", "torchvision 0.2.1"), "`ImageFolder` read its images from `imgs`.")
channels = _change(
    until("1.0", "torchvision 0.2.2"),
    "`Normalize` worked in place, and only on the channels that it had a mean for.",
)
splits = _change(
    until("1.0", "torchvision 0.2.2"),
    "MNIST and CIFAR read their samples from `train_data`, `test_labels` and so on.",
)
truncates = _change(until("1.0", "torchvision 0.3"), "`save_image` rounded down.")
shears = _change(until("1.3", "torchvision 0.5"), "`affine` sheared by turning the axes.")
overlaps = _change(
    until("1.3", "torchvision 0.5"), "On the CPU, `nms` dropped a box that just met the threshold."
)
halves = _change(
    until("1.4", "Python 3.0")._replace(python2=True), "`CenterCrop` rounded half a pixel up."
)
greys = _change(until("1.4", "Pillow 7"), "`Grayscale` rounded down.")
centres = _change(until("1.6", "torchvision 0.8"), "`affine` turned half a pixel off the centre.")
gammas = _change(until("1.6", "torchvision 0.8"), "`adjust_gamma` scaled by 255, and not by 256.")
cubic = _change(until("1.6", "torchvision 0.8"), "`perspective` was bicubic by default.")
borders = _change(
    until("1.6", "torchvision 0.8"), "`CenterCrop` of too small an image rounded its border."
).by_result()
odd = _change(between("1.7", "1.7", "torchvision 0.9"), "`CenterCrop` rounded an odd margin up.")
ranges = _change(
    between("0.4.0", "1.7", "torchvision 0.9"), "`make_grid` added 1e-5 to the range it divided by."
)
frozen = _change(until("1.7", "torchvision 0.9"), "`FrozenBatchNorm2d` added no `eps`.")
floats = _change(until("1.13", "torchvision 0.17"), "`ToPILImage` kept an array of floats as such.")
aliasing = _change(
    until("1.13", "torchvision 0.17"), "Tensors were resized without antialiasing."
).by_result()

_TRANSFORMS = "torchvision.transforms"
_GRID, _SAVE = each("torchvision.utils", "make_grid save_image").split()
_BICUBIC = 3
_IS_PICTURE = argument(0, Kind.OTHER)
_then, _functions = body("torch_then.vision_results"), library(f"{_TRANSFORMS}.functional")


def _function(names: str) -> str:
    return each(f"{_TRANSFORMS}.functional", names)


def _layer(names: str) -> str:
    return each(_TRANSFORMS, names)


def _from_body(name: str) -> Callable[..., object]:
    return lambda *arguments, **keywords: getattr(_then, name)(*arguments, **keywords)


for _module in (_TRANSFORMS, f"{_TRANSFORMS}.transforms"):
    scales.alias(_module, ".torch_then.vision", "Scale")

_NORMALIZES = passes("normalize", position=3)
margins.wraps(_GRID, passes("padding", position=2))(_from_body("half_margins"))
singles.wraps(_GRID)(_from_body("single_as_then"))
ranges.wraps(_GRID, _NORMALIZES)(_from_body("widened_range"))
ranges.wraps(_SAVE, passes("normalize", position=4))(_from_body("save_old_grid"))
truncates.wraps(_SAVE)(_from_body("save_rounded_down"))

channels.wraps(_function("normalize"), used_by=_layer("Normalize"))(_from_body("normalize"))
shears.wraps(_function("affine"), _IS_PICTURE)(_from_body("affine_by_axes"))
centres.wraps(_function("affine"), _IS_PICTURE, used_by=_layer("RandomAffine"))(
    _from_body("affine_off_centre")
)
gammas.wraps(_function("adjust_gamma"), _IS_PICTURE)(_from_body("adjust_gamma"))
greys.wraps(_function("to_grayscale rgb_to_grayscale"), _IS_PICTURE, used_by=_layer("Grayscale"))(
    _from_body("to_grayscale")
)


def _centring(change: Change, start: Callable[[int], int]) -> None:
    """`start` gives the crop's first pixel, from the number that are spare."""

    def center_crop(today: Function, img: Any, output_size: Any) -> object:
        sizes = [int(e) for e in np.broadcast_to(output_size, 2)]
        spare = [a - b for a, b in zip(_functions.get_dimensions(img)[1:], sizes, strict=True)]
        if change.notes_itself and min(spare) < 0:
            change.note()
        return _functions.crop(img, *map(start, spare), *sizes)

    def crops(today: Function, img: Any, size: Any, *rest: Any, **named: Any) -> object:
        """The last of each five is a centre. `ten_crop` takes its second five from a mirror."""
        found = [*today(img, size, *rest, **named)]  # type: ignore[misc]
        found[4] = center_crop(today, img, size)
        if len(found) > 5:
            flip = _functions.vflip if any((*rest, *named.values())) else _functions.hflip
            found[9] = center_crop(today, flip(img), size)
        return tuple(found)

    change.wraps(_function("center_crop"), used_by=_layer("CenterCrop"))(center_crop)
    change.wraps(_function("five_crop ten_crop"), used_by=_layer("FiveCrop TenCrop"))(crops)


_centring(halves, lambda spare: int((spare + np.sign(spare)) / 2))
_centring(borders, lambda spare: round(spare / 2))
_centring(odd, lambda spare: int((spare + 1) / 2))


@arrays.wraps(_function("to_tensor"), when=argument(0, Kind.ARRAY))
@arrays.extends(_layer("ToTensor.__call__"), when=argument(1, Kind.ARRAY))
def divided(today: Callable[..., Tensor], *arguments: Any) -> Tensor:
    result = today(*arguments)
    return result if arguments[-1].dtype == np.uint8 else result.float().div(255)


def _is_float_plane(pic: Any, mode: object = None) -> bool:
    return bool(mode is None and pic.dtype == np.float32 and pic.shape[2:] in ((), (1,)))


@floats.wraps(_function("to_pil_image"), when=argument(0, Kind.ARRAY) & holds(_is_float_plane))
def of_floats(today: Function, pic: object, mode: None = None) -> object:
    return today(pic, "F")


@floats.extends(
    _layer("ToPILImage.__call__"),
    when=argument(1, Kind.ARRAY) & holds(lambda layer, pic: _is_float_plane(pic, layer.mode)),
)
def layer_of_floats(today: Function, layer: object, pic: object) -> object:
    return _functions.to_pil_image(pic, "F")


_IS_TENSOR = argument(0, Kind.TENSOR, "img")


@aliasing.wraps(_function("resize"), when=_IS_TENSOR & omits("antialias", 4))
@aliasing.wraps(_function("resized_crop"), when=_IS_TENSOR & omits("antialias", 7))
def aliased(today: Function, *arguments: object, **keywords: object) -> object:
    aliasing.note()
    return today(*arguments, **keywords | {"antialias": None} if len(arguments) != 5 else keywords)


@aliasing.extends(_layer("Resize.__init__"), when=~passes("antialias", position=4))
@aliasing.extends(_layer("RandomResizedCrop.__init__"), when=~passes("antialias", position=5))
def undecided(today: Function, *arguments: object, **keywords: object) -> None:
    today(*arguments, **keywords, antialias=None)  # which still smooths Pillow's images


@aliasing.extends(_layer("Resize.forward RandomResizedCrop.forward"), when=argument(1, Kind.TENSOR))
def noted(today: Function, layer: Any, img: Tensor) -> object:
    if layer.antialias is None:
        aliasing.note()
    return today(layer, img)


@cubic.wraps(_function("perspective"), when=omits("interpolation", 3))
@cubic.extends(_layer("RandomPerspective.__init__"), when=omits("interpolation", 3))
def bicubic(today: Function, *arguments: object, **keywords: object) -> object:
    return today(*arguments, **keywords | {"interpolation": _BICUBIC})


@frozen.extends("torchvision.ops.misc.FrozenBatchNorm2d.__init__", when=omits("eps", 2))
def without_eps(today: Function, layer: object, *arguments: object, **keywords: object) -> None:
    today(layer, *arguments, *keywords.values(), eps=0.0)  # the one other was once named `n`


@overlaps.wraps("torchvision.ops.nms")
def nms(today: Function, boxes: Tensor, scores: Tensor, iou_threshold: float) -> object:
    below = np.nextafter(np.float32(iou_threshold), np.float32(-1))
    return today(boxes, scores, float(below) if boxes.is_cpu else iou_threshold)


def _samples(name: str, todays: str, dataset: Any) -> object:
    """A subclass may keep its own under the old name."""
    return vars(dataset)[name] if name in vars(dataset) else getattr(dataset, todays)


def _set_samples(name: str, todays: str, dataset: Any, samples: object) -> None:
    vars(dataset)[name] = samples
    if name == "imgs" or name.startswith("train") == getattr(dataset, "train", None):
        vars(dataset)[todays] = samples


def _rename(change: Change, classes: str, old: str, todays: str) -> None:
    targets = " ".join(f"torchvision.datasets.{name}.{old}" for name in classes.split())
    change.attribute(targets)(functools.partial(_samples, old, todays))
    change.attribute(targets, sets=True)(functools.partial(_set_samples, old, todays))


_rename(listed, "ImageFolder", "imgs", "samples")
for _split in ("train", "test"):
    _rename(splits, "MNIST CIFAR10", f"{_split}_data", "data")
    _rename(splits, "MNIST CIFAR10", f"{_split}_labels", "targets")
