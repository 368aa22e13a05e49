"""The methods of Tensor, one base class per topic. th_compat._tensor joins them."""
