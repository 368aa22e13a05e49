/* torch's header, with uint8 masks allowed. */
#pragma once
#pragma GCC system_header

#include <ATen/core/Tensor.h>

#define _ops thx_ops /* see thx/byte_masks.h */
#include_next <ATen/ops/masked_scatter.h>
#undef _ops
