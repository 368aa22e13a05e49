"""torchvision's removed names and arguments."""

from __future__ import annotations

from typing import Any

from th_compat._old.conditions import Kind, argument, at_least, holds, passes
from th_compat._old.releases import any_release, until
from th_compat._old.rule import Function, Rule, each
from th_compat._old.today import body, library

rule = Rule(__name__)
names = rule.change(
    any_release("torchvision 0.3 to 0.17"),
    "`Scale`, `model_urls`, `models.utils`, `functional_tensor` and others existed.",
)
keywords = rule.change(
    any_release("torchvision 0.5 and 0.14"),
    "Transforms took `resample` and `fillcolor`, and `crop` took `i`, `j`, `h` and `w`.",
)
angles = rule.change(until("1.6", "torchvision 0.8"), "An angle could be any of NumPy's numbers.")
grids = rule.change(until("1.12", "torchvision 0.14"), "`make_grid` and `save_image` took `range`.")
resnets = rule.change(until("1.11", "torchvision 0.13"), "`_resnet` took the model's name first.")
extensions = rule.change(until("1.0", "torchvision 0.3"), "`IMG_EXTENSIONS` was a list.")
folders = rule.change(
    until("0.3", "torchvision 0.2.1"), "`make_dataset` found images, and `LSUN` took `db_path`."
)

_BODY = ".torch_then.vision"
_TRANSFORMS, _MODELS, _OPS = each("torchvision", "transforms models ops").split()
_FUNCTIONS, _FOLDER = f"{_TRANSFORMS}.functional", "torchvision.datasets.folder"
_FAMILIES = """alexnet densenet efficientnet googlenet inception mnasnet mobilenet mobilenetv2
mobilenetv3 regnet resnet shufflenetv2 squeezenet vgg detection.faster_rcnn detection.keypoint_rcnn
detection.mask_rcnn detection.retinanet"""
_RENAMED = {
    "resample": "interpolation", "fillcolor": "fill", "range": "value_range", "db_path": "root",
    "i": "top", "j": "left", "h": "height", "w": "width",
}  # fmt: skip

names.alias_modules(
    {f"{_FUNCTIONS}_{kind}": f"{_TRANSFORMS}._functional_{kind}" for kind in ("tensor", "pil")}
    | {f"{_MODELS}.utils": "torch.hub", f"{_OPS}.new_empty_tensor": _BODY}
)
for _module in (_TRANSFORMS, f"{_TRANSFORMS}.transforms"):
    names.alias(_module, _TRANSFORMS, "Scale=Resize RandomSizedCrop=RandomResizedCrop")
names.alias(_TRANSFORMS, _TRANSFORMS, "F=functional")
names.alias(f"{_TRANSFORMS}.transforms", _BODY, "_pil_interpolation_to_str")
names.alias(f"{_TRANSFORMS}.transforms", _FUNCTIONS, "_get_image_size=get_image_size")
names.alias(_FUNCTIONS, _BODY, "_is_tensor_image")
names.alias(
    _FUNCTIONS,
    _FUNCTIONS,
    "scale=resize _get_image_size=get_image_size _get_image_num_channels=get_image_num_channels",
)
for _module in each(_MODELS, _FAMILIES).split():
    names.alias(_module, _BODY, "model_urls")
    names.alias(_module, "torch.hub", "load_state_dict_from_url")
for _module in each(_MODELS, "mobilenet mobilenetv2").split():
    names.alias(_module, _BODY, "ConvBNReLU ConvBNActivation=ConvBNReLU")
names.alias(f"{_MODELS}.mobilenet", f"{_MODELS}.mobilenetv2", "InvertedResidual _make_divisible")
names.alias(f"{_MODELS}.vgg", f"{_MODELS}.vgg", "cfg=cfgs")
names.alias(_OPS, _BODY, "_new_empty_tensor")
names.alias(f"{_OPS}.misc", _BODY, "_new_empty_tensor _NewEmptyTensorOp _output_size")
names.alias(f"{_OPS}.misc", "torch.nn", "Conv2d ConvTranspose2d BatchNorm2d")
names.alias("torchvision.datasets.utils", _BODY, "makedir_exist_ok")


@keywords.wraps(each(_FUNCTIONS, "rotate affine"), when=passes("resample", "fillcolor"))
@keywords.wraps(each(_FUNCTIONS, "crop resized_crop"), when=passes(*"ijhw"))
@keywords.extends(
    each(_TRANSFORMS, "RandomRotation.__init__ RandomAffine.__init__"),
    when=passes("resample", "fillcolor"),
)
@grids.wraps(each("torchvision.utils", "make_grid save_image"), when=passes("range"))
@folders.extends(each("torchvision.datasets", "LSUN.__init__"), when=passes("db_path"))
def renamed(today: Function, *arguments: object, **given: object) -> object:
    kept = {name: value for name, value in given.items() if name not in _RENAMED}
    old = {_RENAMED[n]: value for n, value in given.items() if n in _RENAMED and value is not None}
    return today(*arguments, **kept | old)


@angles.wraps(each(_FUNCTIONS, "rotate affine"), argument(1, Kind.NUMPY_INT | Kind.NUMPY_FLOAT))
def plain_angle(
    today: Function, img: object, angle: float, *rest: object, **named: object
) -> object:
    return today(img, float(angle), *rest, **named)


@grids.wraps(
    "torchvision.utils.save_image",
    when=passes("filename") | (at_least(3) & holds(lambda *given, **_: isinstance(given[2], int))),
)
def save_image(today: Function, *arguments: object, **named: object) -> None:
    body("torch_then.vision_results").save_old_grid(today, *arguments, **named)


@resnets.wraps(f"{_MODELS}.resnet._resnet", when=argument(0, Kind.TEXT))
def resnet(
    today: Function,
    arch: str,
    block: type,
    layers: object,
    pretrained: bool,
    *rest: Any,
    **named: Any,
) -> object:
    weights = library(_MODELS).get_model_weights(arch).IMAGENET1K_V1 if pretrained else None
    return today(block, layers, weights, *rest, **named)


@extensions.attribute(f"{_FOLDER}.IMG_EXTENSIONS")
def as_list(today: tuple[str, ...]) -> list[str]:
    return today if isinstance(today, list) else list(today)


@folders.wraps(f"{_FOLDER}.make_dataset", when=~passes("extensions", position=2))
def images_below(today: Function, dir: str, class_to_idx: object) -> object:
    return today(dir, class_to_idx, library(_FOLDER).IMG_EXTENSIONS, allow_empty=True)
