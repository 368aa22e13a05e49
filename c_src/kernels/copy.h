/* Copies, casts and fills, for the other kernels and the legacy layer. */
#ifndef THX_KERNELS_COPY_H
#define THX_KERNELS_COPY_H

#include "kernels/operand.h"

/* TH's copy: only the element counts must agree. Overlap gives the result of a snapshot. */
THX_MUST_CHECK thx_status thx_tensor_copy_flat(thx_tensor *self, const thx_tensor *source);
/* Moves an open input into a contiguous buffer of its own, so that writes cannot reach it. */
THX_MUST_CHECK thx_status thx_operand_snapshot(thx_operand *self);
/* Casts `count` adjacent elements, which need not be aligned. */
void thx_elements_cast(thx_dtype to_dtype, void *to, thx_dtype from_dtype, const void *from,
                       int64_t count);

#endif
