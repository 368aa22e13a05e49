/* One loop for each integer type, with a sum just wide enough for a block. */
#include "kernels/math/integer_dot.h"

#include "kernels/math/vectorize.h"

#define DEFINE_DOT(name, Element, Product, Sum)                                         \
  THX_VECTORIZED(name, (uint64_t * total, const void *a, const void *b, int64_t count), \
                 (total, a, b, count)) {                                                \
    Sum sum = 0;                                                                        \
    for (int64_t i = 0; i < count; i++) {                                               \
      sum += (Sum)((Product)((const Element *)a)[i] * ((const Element *)b)[i]);         \
    }                                                                                   \
    *total += (uint64_t)sum;                                                            \
  }

_Static_assert(sizeof(thx_block) * 255 * 255 <= INT32_MAX, "a block of bytes must sum in 32 bits");
DEFINE_DOT(dot_bytes, uint8_t, int32_t, int32_t)
DEFINE_DOT(dot_chars, int8_t, int32_t, int32_t)
DEFINE_DOT(dot_shorts, int16_t, int32_t, int64_t)
DEFINE_DOT(dot_ints, int32_t, int64_t, uint64_t)
DEFINE_DOT(dot_longs, uint64_t, uint64_t, uint64_t)

int64_t thx_integer_dot(const thx_stream *first, const thx_stream *second, int64_t length) {
  static void (*const dots[])(uint64_t *, const void *, const void *, int64_t) = {
      [THX_DTYPE_Byte] = dot_bytes,
      [THX_DTYPE_Char] = dot_chars,
      [THX_DTYPE_Short] = dot_shorts,
      [THX_DTYPE_Int] = dot_ints,
      [THX_DTYPE_Long] = dot_longs};
  thx_dtype dtype = first->dtype;
  int64_t limit = (int64_t)sizeof(thx_block) >> thx_element_shift(dtype);
  uint64_t total = 0;
  thx_block buffers[2];
  for (int64_t begin = 0, count; (count = thx_min(length - begin, limit)) > 0; begin += count) {
    dots[dtype](&total, thx_stream_read(first, begin, count, dtype, &buffers[0]),
                thx_stream_read(second, begin, count, dtype, &buffers[1]), count);
  }
  return (int64_t)total;
}
