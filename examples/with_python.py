"""PyTorch's shape and storage API, without PyTorch."""

import numpy as np

import th_compat as th

images = th.empty(0).resize_((2, 3, 4, 5), memory_format=th.channels_last)
print("channels-last strides:", images.stride())

plan = th.empty(2**24, 2**24, device="meta")
print("a meta tensor plans", plan.untyped_storage().nbytes() // 2**50, "PiB and allocates nothing")

grid = th.arange(6).view(2, 3)
np.asarray(grid)[:, 0] *= 10  # NumPy works on the same memory
print(grid.t())
