"""Calls the extension on NumPy arrays. torch tensors work the same way."""

import numpy as np
from _ext import smooth

signal = np.array([1, 2, 6, 4, 5], dtype=np.float32)
output = np.empty(0, dtype=np.float32)

smooth.moving_average(signal, 3, output)  # C resizes the output
print("moving average:", output)
assert np.allclose(output, np.convolve(signal, np.ones(3) / 3, mode="valid"))

try:
    smooth.moving_average(signal, 9, output)
except RuntimeError as error:
    print("a TH error is an exception:", error)
