"""torch.legacy: Torch7's `nn` and `optim`, which work on tensors without autograd."""
