#include "kernels/math/fold_kernels.h"

#include <math.h>

#include "kernels/math/vectorize.h"

/* Unrolled early, a loop over the parts would be lost to gcc's vectoriser. */
#ifdef __clang__
#define KEEP_LOOP
#define UNROLL_LATE
#else
#define KEEP_LOOP _Pragma("GCC unroll 1")
#define UNROLL_LATE _Pragma("GCC unroll 4")
#endif

/* Sets `total` to the fold of `term`, an expression in i, for i below `count`. The compiler may not
 * reorder floating-point steps, so several independent parts are kept, which it can vectorise. */
#define FOLD_IN_PARTS(Part, PARTS, total, start, step, term)                                  \
  Part total = start;                                                                         \
  int64_t done = 0;                                                                           \
  if (count >= PARTS) {                                                                       \
    Part parts[PARTS];                                                                        \
    EACH_PART(PARTS) parts[p] = term;                                                         \
    for (done = PARTS; done + PARTS <= count; done += PARTS) {                                \
      EACH_PART(PARTS) parts[p] = step(parts[p], term);                                       \
    }                                                                                         \
    HALVE(PARTS / 2, step)                                                                    \
    HALVE(PARTS / 4, step)                                                                    \
    HALVE(PARTS / 8, step) for (int p = 0; p < PARTS / 8; p++) total = step(total, parts[p]); \
  }                                                                                           \
  for (int64_t i = done; i < count; i++) total = step(total, term)
#define EACH_PART(n) UNROLL_LATE for (int64_t p = 0, i = done; p < (n); p++, i++)
#define HALVE(n, step) \
  KEEP_LOOP for (int p = 0; p < (n); p++) parts[p] = step(parts[p], parts[p + (n)]);

/* The same for integers, whose steps the compiler reorders by itself. */
#define FOLD_IN_ORDER(Part, PARTS, total, start, step, term) \
  Part total = start;                                        \
  for (int64_t i = 0; i < count; i++) total = step(total, term)

#define SUM(total, x) ((total) + (x))
#define PRODUCT(total, x) ((total) * (x))
#define LARGER(total, x) ((((x) > (total)) | ((x) != (x))) ? (x) : (total))
#define SMALLER(total, x) ((((x) < (total)) | ((x) != (x))) ? (x) : (total))

/* `Total` is how a step sees a thx_wide, and `Part` is the narrowest type that can hold a fold. */
#define DEFINE_FOLD(name, T, Total, Part, member, FOLD, start, step)                    \
  THX_VECTORIZED(name##_along, (thx_wide * total, const void *values, int64_t count),   \
                 (total, values, count)) {                                              \
    FOLD(Part, 16, part, start, step, (Part)((const T *)values)[i]);                    \
    total->member = step((Total)total->member, (Total)part);                            \
  }                                                                                     \
  THX_VECTORIZED(name##_across, (thx_wide * totals, const void *values, int64_t count), \
                 (totals, values, count)) {                                             \
    typedef Total __attribute__((may_alias)) Slot;                                      \
    THX_INDEPENDENT for (int64_t i = 0; i < count; i++) {                               \
      ((Slot *)totals)[i] = step(((Slot *)totals)[i], (Total)((const T *)values)[i]);   \
    }                                                                                   \
  }

#define DEFINE_RUNNING(name, T, Total, member, step)                                             \
  static void name##_running(thx_wide *start, const void *values, int64_t count, int64_t stride, \
                             void *out) {                                                        \
    Total total = (Total)start->member;                                                          \
    _Pragma("GCC unroll 2") for (int64_t i = 0, at = 0; i < count; i++, at += stride) {          \
      ((T *)out)[at] = (T)(total = step(total, (Total)((const T *)values)[at]));                 \
    }                                                                                            \
    start->member = total;                                                                       \
  }

/* `Wrap` is the type of sums, whose arithmetic cannot overflow. */
#define DEFINE_TYPE(Name, T, Wide, Wrap, member, FOLD, lowest, highest)           \
  DEFINE_FOLD(sum##Name, T, Wrap, Wrap, member, FOLD, 0, SUM)                     \
  DEFINE_FOLD(product##Name, T, Wrap, Wrap, member, FOLD, 1, PRODUCT)             \
  DEFINE_FOLD(maximum##Name, T, Wide, T, member, FOLD, lowest, LARGER)            \
  DEFINE_FOLD(minimum##Name, T, Wide, T, member, FOLD, highest, SMALLER)          \
  DEFINE_RUNNING(sum##Name, T, Wrap, member, SUM)                                 \
  DEFINE_RUNNING(product##Name, T, Wrap, member, PRODUCT)                         \
  static int64_t find##Name(const void *values, int64_t count, thx_wide target) { \
    const T *x = values, wanted = (T)target.member;                               \
    int64_t i = 0;                                                                \
    if (wanted != wanted) {                                                       \
      while (i < count && x[i] == x[i]) i++;                                      \
    } else {                                                                      \
      while (i < count && x[i] != wanted) i++;                                    \
    }                                                                             \
    return i;                                                                     \
  }

#define DOT_PARAMETERS (thx_wide * total, const void *a, const void *b, int64_t count)
#define PAIR(T, Product) (Product)((const T *)a)[i] * ((const T *)b)[i]

/* `Sum` is just wide enough for THX_DOT_BYTES of products. */
#define DEFINE_INTEGER(Name, T, lowest, highest, Product, Sum)                     \
  DEFINE_TYPE(Name, T, int64_t, uint64_t, integer, FOLD_IN_ORDER, lowest, highest) \
  THX_VECTORIZED(dot##Name, DOT_PARAMETERS, (total, a, b, count)) {                \
    FOLD_IN_ORDER(Sum, 1, sum, 0, SUM, (Sum)(PAIR(T, Product)));                   \
    total->integer = (int64_t)((uint64_t)total->integer + (uint64_t)sum);          \
  }

/* As in Torch7, the products of floats are floats. */
#define DEFINE_FLOATING(Name, T)                                                       \
  DEFINE_TYPE(Name, T, double, double, floating, FOLD_IN_PARTS, -INFINITY, INFINITY)   \
  THX_VECTORIZED(dot##Name, DOT_PARAMETERS, (total, a, b, count)) {                    \
    FOLD_IN_PARTS(T, 128 / (int)sizeof(T), sum, 0, SUM, PAIR(T, T));                   \
    total->floating += sum;                                                            \
  }                                                                                    \
  THX_VECTORIZED(squares##Name,                                                        \
                 (thx_wide * total, const void *values, int64_t count, double center), \
                 (total, values, count, center)) {                                     \
    const T *x = values;                                                               \
    FOLD_IN_PARTS(double, 16, sum, 0, SUM, (x[i] - center) * (x[i] - center));         \
    total->floating += sum;                                                            \
  }

_Static_assert(THX_DOT_BYTES * 255 * 255 <= INT32_MAX, "products of bytes must sum in 32 bits");
DEFINE_INTEGER(Byte, uint8_t, 0, UINT8_MAX, int32_t, int32_t)
DEFINE_INTEGER(Char, int8_t, INT8_MIN, INT8_MAX, int32_t, int32_t)
DEFINE_INTEGER(Short, int16_t, INT16_MIN, INT16_MAX, int32_t, int64_t)
DEFINE_INTEGER(Int, int32_t, INT32_MIN, INT32_MAX, int64_t, uint64_t)
DEFINE_INTEGER(Long, int64_t, INT64_MIN, INT64_MAX, uint64_t, uint64_t)
DEFINE_FLOATING(Float, float)
DEFINE_FLOATING(Double, double)

// clang-format off
#define ENTRY(Name, member, lowest, highest, squares)                                              \
  [THX_DTYPE_##Name] = {{                                                                          \
    [THX_SUM] = {{.member = 0}, sum##Name##_along, sum##Name##_across, sum##Name##_running},       \
    [THX_PRODUCT] = {{.member = 1}, product##Name##_along, product##Name##_across,                 \
                     product##Name##_running},                                                     \
    [THX_MAXIMUM] = {{.member = lowest}, maximum##Name##_along, maximum##Name##_across, NULL},     \
    [THX_MINIMUM] = {{.member = highest}, minimum##Name##_along, minimum##Name##_across, NULL}},   \
    find##Name, dot##Name, squares},
#define INTEGER_ENTRY(Name) ENTRY(Name, integer, INT64_MIN, INT64_MAX, NULL)
#define FLOATING_ENTRY(Name) ENTRY(Name, floating, -INFINITY, INFINITY, squares##Name)

const thx_fold_kernels thx_folds[THX_DTYPE_Double + 1] = {
  INTEGER_ENTRY(Byte) INTEGER_ENTRY(Char) INTEGER_ENTRY(Short) INTEGER_ENTRY(Int)
  INTEGER_ENTRY(Long) FLOATING_ENTRY(Float) FLOATING_ENTRY(Double)
};
// clang-format on
