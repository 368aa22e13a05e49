"""torchvision's transforms drew from Python's `random`, so its seed tied an image to its mask."""

from __future__ import annotations

from collections.abc import Callable

from th_compat._old.conditions import holds
from th_compat._old.releases import between, until
from th_compat._old.rule import Change, Function, Rule
from th_compat._old.today import body

rule = Rule(__name__)
left_first = rule.change(
    until("0.2", "torchvision 0.2.0"), "A random crop drew its left edge first.", silent=True
)
numpy = rule.change(
    until("0.3", "torchvision 0.2.1"),
    "`ColorJitter` and `RandomRotation` drew from NumPy.",
    silent=True,
)
turned = rule.change(
    until("1.0", "torchvision 0.2.2"),
    "`RandomResizedCrop` drew its ratio evenly, and swapped half of them.",
    silent=True,
)
padding = rule.change(
    until("1.0", "torchvision 0.2.2"), "`pad_if_needed` padded only as far as needed.", silent=True
).by_result()
shears = rule.change(until("1.1", "torchvision 0.4"), "`RandomAffine` drew one shear.", silent=True)
flips = rule.change(
    until("1.5", "torchvision 0.7"), "Flips and `ColorJitter` drew from `random`.", silent=True
)
crops = rule.change(
    until("1.6", "torchvision 0.8"),
    "Crops, rotations and the other transforms drew from `random`.",
    silent=True,
)
jitter = rule.change(
    until("1.7", "torchvision 0.9"), "`ColorJitter.get_params` gave a transform.", silent=True
).by_result()
late = rule.change(
    between("1.6", "1.7", "torchvision 0.9"),
    "`ColorJitter` drew its factors in the order of their use.",
    silent=True,
).by_result()
erasing = rule.change(
    between("1.7", "1.7", "torchvision 0.9"), "`RandomErasing` drew its ratio evenly.", silent=True
)
choices = rule.change(
    until("1.9", "torchvision 0.11"), "`RandomChoice` drew with `random.choice`.", silent=True
)

_then = body("torch_then.random_transforms")


def _replace(change: Change, **methods: str) -> None:
    """Each function of the body stands for some methods."""
    for name, targets in methods.items():
        dotted = " ".join(f"torchvision.transforms.{each}" for each in targets.split())
        change.extends(dotted)(_calling(name))


def _calling(name: str) -> Callable[..., object]:
    def call(today: Function, *arguments: object, **keywords: object) -> object:
        return getattr(_then, name)(*arguments, **keywords)

    return call


_replace(
    left_first,
    crop_left_first="RandomCrop.get_params",
    turned_crop_left_first="RandomResizedCrop.get_params",
)
_replace(numpy, numpy_jitter="ColorJitter.get_params", numpy_angle="RandomRotation.get_params")
_replace(turned, turned_crop="RandomResizedCrop.get_params")
padding.extends(
    "torchvision.transforms.RandomCrop.forward", when=holds(lambda crop, img: crop.pad_if_needed)
)(_calling("crop_with_least_padding"))
_replace(shears, affine_with_one_shear="RandomAffine.get_params")
_replace(
    flips,
    flip_horizontally="RandomHorizontalFlip.forward",
    flip_vertically="RandomVerticalFlip.forward",
    apply_jitter="ColorJitter.forward",
)
_replace(
    crops,
    crop="RandomCrop.get_params",
    resized_crop="RandomResizedCrop.get_params",
    angle="RandomRotation.get_params",
    affine="RandomAffine.get_params",
    corners="RandomPerspective.get_params",
    patch="RandomErasing.get_params",
    distort="RandomPerspective.forward",
    erase="RandomErasing.forward",
    make_gray="RandomGrayscale.forward",
    apply_all="RandomApply.forward",
)
_replace(jitter, jitter="ColorJitter.get_params")
_replace(late, jitter_in_turn="ColorJitter.forward")
_replace(erasing, torch_patch="RandomErasing.get_params")
_replace(choices, apply_one="RandomChoice.__call__")
