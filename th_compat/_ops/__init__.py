"""Functions over Tensor: factories, sparse tensors, view copies and the operator registry."""
