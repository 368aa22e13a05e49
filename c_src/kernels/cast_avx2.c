/* Casts with AVX2 and F16C. Those that can pass through float without changing their result do so,
 * 16 elements at a time; the compiler vectorises the others. */
#include "kernels/cast_element.h"
#include "kernels/copy_kernels.h"

#ifdef __x86_64__
#include <immintrin.h>

enum { LANES = 8, BLOCK = 2 * LANES };

#define SET_OF(name) (1 << THX_DTYPE_##name)
enum {
  NARROW_FLOATS = SET_OF(Half) | SET_OF(BFloat16) | SET_OF(Float),
  NARROW_INTEGERS = SET_OF(Byte) | SET_OF(Char) | SET_OF(Short),
  FROM_FLOAT = NARROW_FLOATS | NARROW_INTEGERS | SET_OF(Int) | SET_OF(Double)
};

THX_ALWAYS_INLINE bool passes_through_float(thx_dtype to_dtype, thx_dtype from_dtype) {
  int to = 1 << to_dtype, from = 1 << from_dtype;
  return (from & FROM_FLOAT && to & NARROW_FLOATS) || (from & NARROW_FLOATS && to & FROM_FLOAT);
}

THX_AVX2 THX_ALWAYS_INLINE __m256 load_floats(thx_dtype dtype, const char *from) {
  const void *at = from;
  switch (dtype) {
    case THX_DTYPE_Byte:
      return _mm256_cvtepi32_ps(
          _mm256_cvtepu8_epi32(_mm_set_epi64x(0, THX_UNALIGNED(int64_t, at))));
    case THX_DTYPE_Char:
      return _mm256_cvtepi32_ps(
          _mm256_cvtepi8_epi32(_mm_set_epi64x(0, THX_UNALIGNED(int64_t, at))));
    case THX_DTYPE_Short:
      return _mm256_cvtepi32_ps(_mm256_cvtepi16_epi32(_mm_loadu_si128(at)));
    case THX_DTYPE_Int:
      return _mm256_cvtepi32_ps(_mm256_loadu_si256(at));
    case THX_DTYPE_Half:
      return _mm256_cvtph_ps(_mm_loadu_si128(at));
    case THX_DTYPE_BFloat16:
      return _mm256_castsi256_ps(_mm256_slli_epi32(_mm256_cvtepu16_epi32(_mm_loadu_si128(at)), 16));
    case THX_DTYPE_Double:
      return _mm256_set_m128(_mm256_cvtpd_ps(_mm256_loadu_pd((const void *)(from + 32))),
                             _mm256_cvtpd_ps(_mm256_loadu_pd(at)));
    default:
      return _mm256_loadu_ps(at);
  }
}

THX_AVX2 THX_ALWAYS_INLINE __m256i round_to_bfloat16(__m256 values) {
  __m256i bits = _mm256_castps_si256(values);
  __m256i odd = _mm256_and_si256(_mm256_srli_epi32(bits, 16), _mm256_set1_epi32(1));
  __m256i rounded = _mm256_add_epi32(_mm256_add_epi32(bits, _mm256_set1_epi32(0x7fff)), odd);
  __m256i is_nan = _mm256_castps_si256(_mm256_cmp_ps(values, values, _CMP_UNORD_Q));
  return _mm256_blendv_epi8(_mm256_srli_epi32(rounded, 16), _mm256_set1_epi32(THX_BFLOAT16_NAN),
                            is_nan);
}

/* Sixteen values below 2^16, as 16-bit integers. */
THX_AVX2 THX_ALWAYS_INLINE __m256i pack(__m256i first, __m256i second) {
  return _mm256_permute4x64_epi64(_mm256_packus_epi32(first, second), _MM_SHUFFLE(3, 1, 2, 0));
}

/* A float too large for int32 is a multiple of 256, so even uint8 needs no wider conversion. */
THX_AVX2 THX_ALWAYS_INLINE __m256i truncate_and_wrap(__m256 first, __m256 second, int mask) {
  return pack(_mm256_and_si256(_mm256_cvttps_epi32(first), _mm256_set1_epi32(mask)),
              _mm256_and_si256(_mm256_cvttps_epi32(second), _mm256_set1_epi32(mask)));
}

/* For the types that need no packing. */
THX_AVX2 THX_ALWAYS_INLINE void store_floats(thx_dtype dtype, char *to, __m256 values) {
  void *at = to;
  switch (dtype) {
    case THX_DTYPE_Int:
      _mm256_storeu_si256(at, _mm256_cvttps_epi32(values));
      break;
    case THX_DTYPE_Half:
      _mm_storeu_si128(at, _mm256_cvtps_ph(values, _MM_FROUND_TO_NEAREST_INT));
      break;
    case THX_DTYPE_Double:
      _mm256_storeu_pd(at, _mm256_cvtps_pd(_mm256_castps256_ps128(values)));
      _mm256_storeu_pd((void *)(to + 32), _mm256_cvtps_pd(_mm256_extractf128_ps(values, 1)));
      break;
    default:
      _mm256_storeu_ps(at, values);
  }
}

THX_AVX2 THX_ALWAYS_INLINE void store_block(thx_dtype dtype, char *to, __m256 first,
                                            __m256 second) {
  if (dtype == THX_DTYPE_Byte || dtype == THX_DTYPE_Char) {
    __m256i wide = truncate_and_wrap(first, second, UINT8_MAX);
    _mm_storeu_si128((void *)to, _mm_packus_epi16(_mm256_castsi256_si128(wide),
                                                  _mm256_extracti128_si256(wide, 1)));
  } else if (dtype == THX_DTYPE_Short) {
    _mm256_storeu_si256((void *)to, truncate_and_wrap(first, second, UINT16_MAX));
  } else if (dtype == THX_DTYPE_BFloat16) {
    _mm256_storeu_si256((void *)to, pack(round_to_bfloat16(first), round_to_bfloat16(second)));
  } else {
    store_floats(dtype, to, first);
    store_floats(dtype, to + LANES * thx_element_size(dtype), second);
  }
}

THX_AVX2 THX_ALWAYS_INLINE void cast_block(thx_dtype to_dtype, char *to, thx_dtype from_dtype,
                                           const char *from, int64_t index) {
  int64_t from_size = thx_element_size(from_dtype);
  store_block(to_dtype, to + index * thx_element_size(to_dtype),
              load_floats(from_dtype, from + index * from_size),
              load_floats(from_dtype, from + (index + LANES) * from_size));
}

THX_AVX2 THX_ALWAYS_INLINE void cast_run(thx_dtype to_dtype, char *to, thx_dtype from_dtype,
                                         const char *from, int64_t count) {
  if (!passes_through_float(to_dtype, from_dtype)) {
    thx_run_cast(to_dtype, to, from_dtype, from, count);
    return;
  }
  for (int64_t i = 0; i < count - BLOCK; i += BLOCK) cast_block(to_dtype, to, from_dtype, from, i);
  cast_block(to_dtype, to, from_dtype, from, count - BLOCK); /* may redo a few elements */
}

THX_DEFINE_CAST(static, cast_blocks, cast_run, THX_AVX2)

void thx_cast_avx2(thx_dtype to_dtype, char *to, thx_dtype from_dtype, const char *from,
                   int64_t count) {
  (count < BLOCK ? thx_cast_portable : cast_blocks)(to_dtype, to, from_dtype, from, count);
}
#endif
