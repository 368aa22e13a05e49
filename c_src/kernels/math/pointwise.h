/* A formula over views, for callers that have no tensors. */
#ifndef THX_KERNELS_MATH_POINTWISE_H
#define THX_KERNELS_MATH_POINTWISE_H

#include "kernels/math/formulas.h"
#include "kernels/math/stream.h"

/* out = formula(in[0], ..., in[count - 1], values[0], values[1]). The views have equal element
 * counts, and are unusable afterwards. Nothing is written after a failure. */
THX_MUST_CHECK thx_status thx_views_map(thx_formula formula, thx_dtype dtype, thx_operand *out,
                                        int count, thx_operand *in, const thx_wide *values);

#endif
