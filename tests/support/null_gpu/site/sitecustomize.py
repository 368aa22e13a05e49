"""Python runs this at start-up, so every child process gets the null GPU's values too."""

import importlib

from wrapt import register_post_import_hook

register_post_import_hook(lambda torch: importlib.import_module("null_gpu_values"), "torch")
