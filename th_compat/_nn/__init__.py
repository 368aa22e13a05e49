"""Torch7's neural networks on today's PyTorch. Everything here needs torch."""
