/* The table of element types. */
#ifndef THX_CORE_DTYPE_H
#define THX_CORE_DTYPE_H

#include "core/status.h"

/* X(name, log2 of the element size) */
#define THX_DTYPE_LIST(X) \
  X(Byte, 0)              \
  X(Char, 0)              \
  X(Short, 1)             \
  X(Int, 2)               \
  X(Long, 3)              \
  X(Float, 2)             \
  X(Double, 3)            \
  X(Half, 1)              \
  X(Bool, 0)              \
  X(BFloat16, 1)          \
  X(ComplexFloat, 3)      \
  X(ComplexDouble, 4)

enum { THX_MAX_ELEMENT_SIZE = 16 };

/* These two take a valid dtype. */
static inline int thx_element_shift(thx_dtype dtype) {
#define THX_SHIFT_ENTRY(name, shift) [THX_DTYPE_##name] = shift,
  static const unsigned char shifts[] = {THX_DTYPE_LIST(THX_SHIFT_ENTRY)};
#undef THX_SHIFT_ENTRY
  return shifts[dtype];
}
static inline int64_t thx_element_size(thx_dtype dtype) {
  return (int64_t)1 << thx_element_shift(dtype);
}

static inline thx_status thx_dtype_check(thx_dtype dtype) {
  return (unsigned)dtype < THX_DTYPE_COUNT ? THX_OK : thx_refuse("unknown dtype %d", dtype);
}

#endif
