"""Calls TH through ctypes, on a tensor that Python also sees."""

import th_compat

TH = th_compat.cdll()
tensor = th_compat.empty(0)

TH.THFloatTensor_resize2d(tensor, 2, 3)
TH.THFloatTensor_fill(tensor, 1.5)
print("C resized and filled it:", tensor.tolist())

try:
    TH.THFloatTensor_get2d(tensor, 5, 0)
except th_compat.THError as error:
    print("refused:", error)
