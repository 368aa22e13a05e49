"""torchvision's table of pretrained weights."""

from importlib import import_module

_models = import_module("torchvision.models")

model_urls = {
    name: weights.IMAGENET1K_V1.url
    for name in _models.list_models(_models)
    if hasattr(weights := _models.get_model_weights(name), "IMAGENET1K_V1")
}
model_urls["inception_v3_google"] = model_urls["inception_v3"]
