/* What casting one element means, for every pair of types. With constant types it folds into the
 * plain C conversion, so loops over it vectorise. */
#ifndef THX_KERNELS_CAST_ELEMENT_H
#define THX_KERNELS_CAST_ELEMENT_H

#include <math.h>

#include "core/dtype.h"
#include "kernels/half.h"

/* Elements may lie at any address. */
#define THX_UNALIGNED(type, address) \
  (((struct __attribute__((packed, may_alias)) { type value; } *)(address))->value)

/* C leaves NaN and values out of range undefined. They give the lowest integer, as they do in
 * PyTorch on x86. */
#define THX_TRUNCATE(integer, limit, magnitude, value) \
  (magnitude(value) < (limit) ? (integer)(value) : (integer) - (limit))

/* Defines a function that stores a `type` as any dtype. Integers narrower than `to_int32` and
 * `to_int64` wrap; PyTorch reaches uint8 through int64, and the 16-bit floats through float. */
#define THX_DEFINE_STORE(name, type, to_int32, to_int64)                               \
  THX_ALWAYS_INLINE void name(thx_dtype dtype, char *to, type value, type imaginary) { \
    switch (dtype) {                                                                   \
      case THX_DTYPE_Byte:                                                             \
        THX_UNALIGNED(uint8_t, to) = (uint8_t)(to_int64);                              \
        break;                                                                         \
      case THX_DTYPE_Char:                                                             \
        THX_UNALIGNED(uint8_t, to) = (uint8_t)(to_int32);                              \
        break;                                                                         \
      case THX_DTYPE_Short:                                                            \
        THX_UNALIGNED(uint16_t, to) = (uint16_t)(to_int32);                            \
        break;                                                                         \
      case THX_DTYPE_Int:                                                              \
        THX_UNALIGNED(uint32_t, to) = (uint32_t)(to_int32);                            \
        break;                                                                         \
      case THX_DTYPE_Long:                                                             \
        THX_UNALIGNED(int64_t, to) = (to_int64);                                       \
        break;                                                                         \
      case THX_DTYPE_Float:                                                            \
        THX_UNALIGNED(float, to) = (float)value;                                       \
        break;                                                                         \
      case THX_DTYPE_Double:                                                           \
        THX_UNALIGNED(double, to) = (double)value;                                     \
        break;                                                                         \
      case THX_DTYPE_Half:                                                             \
        THX_UNALIGNED(uint16_t, to) = thx_half_from_float((float)value);               \
        break;                                                                         \
      case THX_DTYPE_Bool:                                                             \
        *to = (value != 0) | (imaginary != 0);                                         \
        break;                                                                         \
      case THX_DTYPE_BFloat16:                                                         \
        THX_UNALIGNED(uint16_t, to) = thx_bfloat16_from_float((float)value);           \
        break;                                                                         \
      case THX_DTYPE_ComplexFloat:                                                     \
        THX_UNALIGNED(float, to) = (float)value;                                       \
        THX_UNALIGNED(float, to + sizeof(float)) = (float)imaginary;                   \
        break;                                                                         \
      default:                                                                         \
        THX_UNALIGNED(double, to) = (double)value;                                     \
        THX_UNALIGNED(double, to + sizeof(double)) = (double)imaginary;                \
    }                                                                                  \
  }

THX_DEFINE_STORE(thx_store_int32, int32_t, value, value)
THX_DEFINE_STORE(thx_store_int64, int64_t, value, value)
THX_DEFINE_STORE(thx_store_float, float, THX_TRUNCATE(int32_t, 0x1p31f, fabsf, value),
                 THX_TRUNCATE(int64_t, 0x1p63f, fabsf, value))
THX_DEFINE_STORE(thx_store_double, double, THX_TRUNCATE(int32_t, 0x1p31, fabs, value),
                 THX_TRUNCATE(int64_t, 0x1p63, fabs, value))

THX_ALWAYS_INLINE void thx_element_cast(thx_dtype dtype, char *to, thx_dtype from_dtype,
                                        const char *from) {
  switch (from_dtype) {
    case THX_DTYPE_Byte:
      thx_store_int32(dtype, to, THX_UNALIGNED(uint8_t, from), 0);
      break;
    case THX_DTYPE_Char:
      thx_store_int32(dtype, to, THX_UNALIGNED(int8_t, from), 0);
      break;
    case THX_DTYPE_Short:
      thx_store_int32(dtype, to, THX_UNALIGNED(int16_t, from), 0);
      break;
    case THX_DTYPE_Int:
      thx_store_int32(dtype, to, THX_UNALIGNED(int32_t, from), 0);
      break;
    case THX_DTYPE_Long:
      thx_store_int64(dtype, to, THX_UNALIGNED(int64_t, from), 0);
      break;
    case THX_DTYPE_Float:
      thx_store_float(dtype, to, THX_UNALIGNED(float, from), 0);
      break;
    case THX_DTYPE_Double:
      thx_store_double(dtype, to, THX_UNALIGNED(double, from), 0);
      break;
    case THX_DTYPE_Half:
      thx_store_float(dtype, to, thx_half_to_float(THX_UNALIGNED(uint16_t, from)), 0);
      break;
    case THX_DTYPE_Bool:
      thx_store_int32(dtype, to, *from != 0, 0);
      break;
    case THX_DTYPE_BFloat16:
      thx_store_float(dtype, to, thx_bfloat16_to_float(THX_UNALIGNED(uint16_t, from)), 0);
      break;
    case THX_DTYPE_ComplexFloat:
      thx_store_float(dtype, to, THX_UNALIGNED(float, from),
                      THX_UNALIGNED(float, from + sizeof(float)));
      break;
    default:
      thx_store_double(dtype, to, THX_UNALIGNED(double, from),
                       THX_UNALIGNED(double, from + sizeof(double)));
  }
}

THX_ALWAYS_INLINE void thx_run_cast(thx_dtype to_dtype, char *restrict to, thx_dtype from_dtype,
                                    const char *restrict from, int64_t count) {
  for (int64_t i = 0; i < count; i++) {
    thx_element_cast(to_dtype, to + i * thx_element_size(to_dtype), from_dtype,
                     from + i * thx_element_size(from_dtype));
  }
}

/* Defines a cast kernel `name`, in which `run` is inlined for every pair of different types. */
#define THX_DEFINE_CAST(linkage, name, run, target)                                              \
  target THX_ALWAYS_INLINE void cast_pair(thx_dtype to_dtype, char *to, thx_dtype from_dtype,    \
                                          const char *from, int64_t count) {                     \
    if (to_dtype != from_dtype) run(to_dtype, to, from_dtype, from, count);                      \
  }                                                                                              \
  target THX_ALWAYS_INLINE void cast_from(thx_dtype to_dtype, char *to, thx_dtype from_dtype,    \
                                          const char *from, int64_t count) {                     \
    switch (to_dtype) { THX_DTYPE_LIST(THX_CAST_TO_CASE) }                                       \
  }                                                                                              \
  target linkage void name(thx_dtype to_dtype, char *to, thx_dtype from_dtype, const char *from, \
                           int64_t count) {                                                      \
    switch (from_dtype) { THX_DTYPE_LIST(THX_CAST_FROM_CASE) }                                   \
  }
#define THX_CAST_TO_CASE(name, shift)                         \
  case THX_DTYPE_##name:                                      \
    cast_pair(THX_DTYPE_##name, to, from_dtype, from, count); \
    break;
#define THX_CAST_FROM_CASE(name, shift)                     \
  case THX_DTYPE_##name:                                    \
    cast_from(to_dtype, to, THX_DTYPE_##name, from, count); \
    break;

#endif
