"""torchvision's renamed arguments, and its table of pretrained weights."""

from __future__ import annotations

import importlib
from typing import Any

from th_compat._old.journal import note
from th_compat._old.reading import patterns as rules

models: Any = importlib.import_module("torchvision.models")
transforms: Any = importlib.import_module("torchvision.transforms")
utils: Any = importlib.import_module("torchvision.utils")

_GRID_ARGUMENTS = ("nrow", "padding", "normalize", "value_range", "scale_each", "pad_value")

model_urls = {
    name: weights.IMAGENET1K_V1.url
    for name in models.list_models(models)
    if hasattr(weights := models.get_model_weights(name), "IMAGENET1K_V1")
}
model_urls["inception_v3_google"] = model_urls["inception_v3"]


class Normalize(transforms.Normalize):  # type: ignore[misc]
    def forward(self, tensor: Any) -> Any:
        channels = tensor.shape[-3]
        if not hasattr(self.mean, "__len__") or len(self.mean) <= channels:
            return super().forward(tensor)
        note(rules.TORCHVISION_NAMES)
        return transforms.functional.normalize(tensor, self.mean[:channels], self.std[:channels])


def _grid_keywords(arguments: tuple[Any, ...], keywords: dict[str, Any]) -> dict[str, Any]:
    if "range" in keywords:
        note(rules.TORCHVISION_NAMES)
        keywords["value_range"] = keywords.pop("range")
    return dict(zip(_GRID_ARGUMENTS, arguments, strict=False), **keywords)


def make_grid(tensor: Any, *arguments: Any, **keywords: Any) -> Any:
    return utils.make_grid(tensor, **_grid_keywords(arguments, keywords))


def save_image(tensor: Any, filename: Any, *arguments: Any, **keywords: Any) -> None:
    utils.save_image(tensor, filename, **_grid_keywords(arguments, keywords))
