/* Sorts short lines by counting, for each element, those that come before it. That is quadratic
 * work, but it vectorises and has no branch to mispredict. The order is that of order.c. */
#include <string.h>

#include "kernels/math/plain.h"
#include "kernels/math/vectorize.h"

enum { LONGEST = 256, VECTOR_BYTES = 32 };

/* Sets ranks[i] to the number of keys that are smaller than keys[i], or equal and earlier. Both
 * arrays have room for whole vectors. A comparison of vectors gives -1 for true. */
#define DEFINE_RANKING(name, Key)                                                                  \
  THX_ALWAYS_INLINE void name(const Key *keys, int64_t count, Key *ranks) {                        \
    typedef Key vector __attribute__((vector_size(VECTOR_BYTES), may_alias));                      \
    enum { LANES = VECTOR_BYTES / sizeof(Key) };                                                   \
    static const Key numbers[8] __attribute__((aligned(VECTOR_BYTES))) = {0, 1, 2, 3, 4, 5, 6, 7}; \
    for (int64_t first = 0, j; first < count; first += LANES) {                                    \
      vector own = *(const vector *)(keys + first), even = (Key)first + (vector){0}, odd = {0};    \
      vector places = even + *(const vector *)numbers;                                             \
      UNROLLED for (j = 0; j < first; j += 2) even += keys[j] > own, odd += keys[j + 1] > own;     \
      for (; j < thx_min(first + LANES, count); j++) {                                             \
        even -= (keys[j] < own) | ((keys[j] == own) & ((Key)j < places));                          \
      }                                                                                            \
      UNROLLED for (; j + 1 < count; j += 2) even -= keys[j] < own, odd -= keys[j + 1] < own;      \
      if (j < count) even -= keys[j] < own;                                                        \
      *(vector *)(ranks + first) = even + odd;                                                     \
    }                                                                                              \
  }
#define UNROLLED _Pragma("GCC unroll 2")

DEFINE_RANKING(rank_int32_t, int32_t)
DEFINE_RANKING(rank_int64_t, int64_t)

/* Signed integers in the order of the values, with -0 as 0 and NaN as the largest. */
#define DEFINE_FLOATING_KEY(name, T, Key, largest)                         \
  static inline Key name(T value) {                                        \
    Key bits;                                                              \
    memcpy(&bits, &value, sizeof bits);                                    \
    return value != value ? largest : bits < 0 ? -(bits & largest) : bits; \
  }

DEFINE_FLOATING_KEY(float_key, float, int32_t, INT32_MAX)
DEFINE_FLOATING_KEY(double_key, double, int64_t, INT64_MAX)

#define DEFINE_ORDER(Name, T, Key, key_of)                                                       \
  THX_VECTORIZED(order##Name, (const thx_plain *in, thx_ranks part, char *out, int64_t *places), \
                 (in, part, out, places)) {                                                      \
    _Alignas(VECTOR_BYTES) Key keys[LONGEST + VECTOR_BYTES / sizeof(Key)], ranks[LONGEST];       \
    Key flip = part.descending ? -1 : 0;                                                         \
    int64_t length = in->length, inner = in->inner;                                              \
    uint8_t sorted[LONGEST];                                                                     \
    memset(keys + length, 0, VECTOR_BYTES);                                                      \
    for (int64_t plane = 0; plane < in->outer; plane++) {                                        \
      for (int64_t line = 0; line < inner; line++) {                                             \
        const T *values = (const T *)in->data + plane * length * inner + line;                   \
        for (int64_t i = 0; i < length; i++) keys[i] = key_of(values[i * inner]) ^ flip;         \
        rank_##Key(keys, length, ranks);                                                         \
        for (int64_t i = 0; i < length; i++) sorted[ranks[i]] = (uint8_t)i;                      \
        for (int64_t i = 0, at = plane * part.count * inner + line; i < part.count;              \
             i++, at += inner) {                                                                 \
          int64_t place = places[at] = sorted[part.first + i];                                   \
          ((T *)out)[at] = values[place * inner];                                                \
        }                                                                                        \
      }                                                                                          \
    }                                                                                            \
  }

DEFINE_ORDER(Byte, uint8_t, int32_t, )
DEFINE_ORDER(Char, int8_t, int32_t, )
DEFINE_ORDER(Short, int16_t, int32_t, )
DEFINE_ORDER(Int, int32_t, int32_t, )
DEFINE_ORDER(Long, int64_t, int64_t, )
DEFINE_ORDER(Float, float, int32_t, float_key)
DEFINE_ORDER(Double, double, int64_t, double_key)

bool thx_plain_order(const thx_plain *in, thx_ranks ranks, char *out, int64_t *places) {
  static void (*const kernels[])(const thx_plain *, thx_ranks, char *, int64_t *) = {
#define ENTRY(Name) [THX_DTYPE_##Name] = order##Name
      ENTRY(Byte), ENTRY(Char), ENTRY(Short), ENTRY(Int), ENTRY(Long), ENTRY(Float), ENTRY(Double)};
  /* Selecting takes linear time, so it overtakes counting sooner than sorting does. */
  bool selects_few = ranks.first + ranks.count <= THX_FEW_RANKS;
  bool selects_wide = ranks.count < in->length && thx_element_size(in->dtype) == 8;
  if (in->length > (selects_few || selects_wide ? LONGEST / 4 : LONGEST)) return false;
  kernels[in->dtype](in, ranks, out, places);
  return true;
}
