/* Casts with AVX2 and F16C. Most that involve a floating type go in blocks of 16 elements; the
 * compiler vectorises the others. */
#include "kernels/cast_element.h"
#include "kernels/copy_kernels.h"

#ifdef __x86_64__
#include <immintrin.h>

enum { LANES = 8, BLOCK = 2 * LANES, STAGED_FLOATS = 512 };

#define SET_OF(name) (1 << THX_DTYPE_##name)
enum {
  NARROW_FLOATS = SET_OF(Half) | SET_OF(BFloat16) | SET_OF(Float),
  INTEGERS = SET_OF(Byte) | SET_OF(Char) | SET_OF(Short) | SET_OF(Int),
  IN_VECTORS = NARROW_FLOATS | INTEGERS | SET_OF(Double)
};

THX_ALWAYS_INLINE bool has_block(thx_dtype to_dtype, thx_dtype from_dtype) {
  int to = 1 << to_dtype, from = 1 << from_dtype;
  /* Blocks reach uint8 through int32, not int64. That is the same for floats, which beyond int32
   * are multiples of 256, but not for doubles. */
  if (from_dtype == THX_DTYPE_Double && to & INTEGERS) return to_dtype != THX_DTYPE_Byte;
  return (from & IN_VECTORS && to & NARROW_FLOATS) || (from & NARROW_FLOATS && to & IN_VECTORS);
}

/* Only F16C converts float16 quickly, so its other casts take two steps. */
THX_ALWAYS_INLINE bool needs_staging(thx_dtype to_dtype, thx_dtype from_dtype) {
  return (to_dtype == THX_DTYPE_Half || from_dtype == THX_DTYPE_Half) &&
         !has_block(to_dtype, from_dtype);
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

/* Wraps the values to the narrower types. */
THX_AVX2 THX_ALWAYS_INLINE void store_integers(thx_dtype dtype, char *to, __m256i first,
                                               __m256i second) {
  __m256i mask = _mm256_set1_epi32(dtype == THX_DTYPE_Short ? UINT16_MAX : UINT8_MAX);
  __m256i shorts = pack(first & mask, second & mask);
  if (dtype == THX_DTYPE_Int) {
    _mm256_storeu_si256((void *)to, first);
    _mm256_storeu_si256((void *)(to + sizeof first), second);
  } else if (dtype == THX_DTYPE_Short) {
    _mm256_storeu_si256((void *)to, shorts);
  } else {
    _mm_storeu_si128((void *)to, _mm_packus_epi16(_mm256_castsi256_si128(shorts),
                                                  _mm256_extracti128_si256(shorts, 1)));
  }
}

THX_AVX2 THX_ALWAYS_INLINE __m256i load_truncated(thx_dtype dtype, const char *from) {
  if (dtype != THX_DTYPE_Double) return _mm256_cvttps_epi32(load_floats(dtype, from));
  return _mm256_set_m128i(_mm256_cvttpd_epi32(_mm256_loadu_pd((const void *)(from + 32))),
                          _mm256_cvttpd_epi32(_mm256_loadu_pd((const void *)from)));
}

/* For the types that need no packing. */
THX_AVX2 THX_ALWAYS_INLINE void store_floats(thx_dtype dtype, char *to, __m256 values) {
  void *at = to;
  switch (dtype) {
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

THX_AVX2 THX_ALWAYS_INLINE void cast_block(thx_dtype to_dtype, char *to, thx_dtype from_dtype,
                                           const char *from, int64_t index) {
  const char *first = from + index * thx_element_size(from_dtype);
  const char *second = first + LANES * thx_element_size(from_dtype);
  to += index * thx_element_size(to_dtype);
  if (1 << to_dtype & INTEGERS) {
    store_integers(to_dtype, to, load_truncated(from_dtype, first),
                   load_truncated(from_dtype, second));
  } else if (to_dtype == THX_DTYPE_BFloat16) {
    _mm256_storeu_si256((void *)to, pack(round_to_bfloat16(load_floats(from_dtype, first)),
                                         round_to_bfloat16(load_floats(from_dtype, second))));
  } else {
    store_floats(to_dtype, to, load_floats(from_dtype, first));
    store_floats(to_dtype, to + LANES * thx_element_size(to_dtype),
                 load_floats(from_dtype, second));
  }
}

__attribute__((noinline)) static void cast_staged(thx_dtype to_dtype, char *to,
                                                  thx_dtype from_dtype, const char *from,
                                                  int64_t count) {
  _Alignas(THX_CACHE_LINE) char floats[STAGED_FLOATS * sizeof(float)];
  for (int64_t done = 0; done < count; done += STAGED_FLOATS) {
    int64_t part = thx_min(STAGED_FLOATS, count - done);
    thx_cast_avx2(THX_DTYPE_Float, floats, from_dtype, from + done * thx_element_size(from_dtype),
                  part);
    thx_cast_avx2(to_dtype, to + done * thx_element_size(to_dtype), THX_DTYPE_Float, floats, part);
  }
}

THX_AVX2 THX_ALWAYS_INLINE void cast_run(thx_dtype to_dtype, char *to, thx_dtype from_dtype,
                                         const char *from, int64_t count) {
  if (needs_staging(to_dtype, from_dtype)) {
    cast_staged(to_dtype, to, from_dtype, from, count);
    return;
  }
  if (!has_block(to_dtype, from_dtype)) {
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
