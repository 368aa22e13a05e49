"""What torch, NumPy and Python have changed since TH, and how the old meaning comes back."""
