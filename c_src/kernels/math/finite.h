/* Looking for NaNs and infinities in a plain array. */
#ifndef THX_KERNELS_MATH_FINITE_H
#define THX_KERNELS_MATH_FINITE_H

#include <string.h>

#include "core/dtype.h"

/* The elements are adjacent, and Float, Double or integers. */
static inline bool thx_are_finite(thx_dtype dtype, const char *data, int64_t count) {
  int found = 0;
  for (int64_t i = 0; dtype == THX_DTYPE_Float && i < count; i++) {
    float value;
    memcpy(&value, data + i * 4, sizeof value);
    found |= value - value != 0;
  }
  for (int64_t i = 0; dtype == THX_DTYPE_Double && i < count; i++) {
    double value;
    memcpy(&value, data + i * 8, sizeof value);
    found |= value - value != 0;
  }
  return !found;
}

#endif
