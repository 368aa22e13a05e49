"""The device backend that torch serves: its memory, its streams and its kernels."""
