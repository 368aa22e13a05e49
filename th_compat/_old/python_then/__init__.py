"""The same as torch_then, for Python itself and for the libraries around torch."""
