"""More names in format 1 of saved models: see tensors.py."""

from th_compat._old.tensors import forward, restore

forward(__name__, "vision", lambda name: restore(f"torchvision.transforms.{name}"))
