"""Tensor and Storage, and the values that describe them."""
