"""The TH tensor library and torch.utils.ffi, for today's PyTorch and NumPy."""
