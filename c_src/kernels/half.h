/* float16 and bfloat16 as bit patterns. Narrowing rounds to the nearest value, ties to even. */
#ifndef THX_KERNELS_HALF_H
#define THX_KERNELS_HALF_H

#include <stdint.h>
#include <string.h>

static inline uint32_t thx_float_to_bits(float value) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

static inline float thx_float_from_bits(uint32_t bits) {
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

/* Drops the low `count` bits, rounding ties to even. */
static inline uint32_t thx_bits_round_off(uint32_t bits, int count) {
  return (bits + (1u << (count - 1)) - 1 + ((bits >> count) & 1)) >> count;
}

enum {
  THX_FLOAT_INFINITY = 0x7f800000,
  THX_FLOAT_QUIET = 0x00400000,
  THX_HALF_INFINITY = 0x7c00,
  THX_HALF_REBIAS = (127 - 15) << 23,
  THX_BFLOAT16_NAN = 0x7fc0
};

/* A NaN keeps its sign and leading payload and becomes quiet, both ways, as with F16C. */
static inline uint16_t thx_half_from_float(float value) {
  uint32_t bits = thx_float_to_bits(value), magnitude = bits & 0x7fffffff, half;
  if (magnitude > THX_FLOAT_INFINITY) {
    half = THX_HALF_INFINITY | ((magnitude | THX_FLOAT_QUIET) >> 13 & 0x3ff);
  } else if (magnitude >= thx_float_to_bits(0x1p16f)) {
    half = THX_HALF_INFINITY;
  } else if (magnitude >= thx_float_to_bits(0x1p-14f)) {
    half = thx_bits_round_off(magnitude - THX_HALF_REBIAS, 13);
  } else if (magnitude >= thx_float_to_bits(0x1p-25f)) {
    half = thx_bits_round_off((magnitude & 0x7fffff) | 0x800000, 126 - (int)(magnitude >> 23));
  } else {
    half = 0;
  }
  return (uint16_t)((bits >> 16 & 0x8000) | half);
}

static inline float thx_half_to_float(uint16_t half) {
  uint32_t magnitude = half & 0x7fff, bits;
  if (magnitude >= THX_HALF_INFINITY) {
    bits = THX_FLOAT_INFINITY | magnitude << 13;
    if (magnitude > THX_HALF_INFINITY) bits |= THX_FLOAT_QUIET;
  } else if (magnitude >= 0x400) {
    bits = (magnitude << 13) + THX_HALF_REBIAS;
  } else {
    bits = thx_float_to_bits((float)magnitude * 0x1p-24f);
  }
  return thx_float_from_bits((uint32_t)(half & 0x8000) << 16 | bits);
}

static inline uint16_t thx_bfloat16_from_float(float value) {
  uint32_t bits = thx_float_to_bits(value);
  if ((bits & 0x7fffffff) > THX_FLOAT_INFINITY) return THX_BFLOAT16_NAN;
  return (uint16_t)thx_bits_round_off(bits, 16);
}

static inline float thx_bfloat16_to_float(uint16_t bfloat16) {
  return thx_float_from_bits((uint32_t)bfloat16 << 16);
}

#endif
