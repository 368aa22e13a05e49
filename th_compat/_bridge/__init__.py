"""Calls C functions on torch tensors, NumPy arrays and our own tensors, without copying them."""
