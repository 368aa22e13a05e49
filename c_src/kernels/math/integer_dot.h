/* The dot product of integers, without widening each element to 64 bits first. */
#ifndef THX_KERNELS_MATH_INTEGER_DOT_H
#define THX_KERNELS_MATH_INTEGER_DOT_H

#include "kernels/math/stream.h"

static inline bool thx_has_integer_dot(thx_dtype dtype) { return dtype <= THX_DTYPE_Long; }
/* Both streams have `length` elements of one such dtype. The sum wraps at 64 bits. */
int64_t thx_integer_dot(const thx_stream *first, const thx_stream *second, int64_t length);

#endif
