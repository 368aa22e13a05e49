/* Transposes with AVX2, for elements of 1 to 8 bytes. Shuffles stay within a vector's two 16-byte
 * lanes, so each lane works on its own block, and loads and stores bring the lanes together.
 *
 * The last block in a direction steps back to fit, redoing a few elements. */
#include "kernels/copy_kernels.h"

#ifdef __x86_64__
#include <immintrin.h>

#define UNROLLED _Pragma("GCC unroll 16")

enum { LANE = 16 };

THX_AVX2 THX_ALWAYS_INLINE __m256i load_lanes(const char *low, const char *high) {
  return _mm256_set_m128i(_mm_loadu_si128((const void *)high), _mm_loadu_si128((const void *)low));
}

THX_AVX2 THX_ALWAYS_INLINE void zip(__m256i *pair, __m256i a, __m256i b, int size) {
  switch (size) {
    case 1:
      pair[0] = _mm256_unpacklo_epi8(a, b), pair[1] = _mm256_unpackhi_epi8(a, b);
      break;
    case 2:
      pair[0] = _mm256_unpacklo_epi16(a, b), pair[1] = _mm256_unpackhi_epi16(a, b);
      break;
    case 4:
      pair[0] = _mm256_unpacklo_epi32(a, b), pair[1] = _mm256_unpackhi_epi32(a, b);
      break;
    default:
      pair[0] = _mm256_unpacklo_epi64(a, b), pair[1] = _mm256_unpackhi_epi64(a, b);
  }
}

/* Makes n rows of 2n elements, where a lane holds n. log2(n) perfect shuffles are a transpose. */
THX_AVX2 THX_ALWAYS_INLINE void load_block(__m256i *rows, const char *from, int64_t from_step,
                                           int size) {
  const int n = LANE / size;
  __m256i zipped[LANE];
  UNROLLED for (int i = 0; i < n; i++) {
    rows[i] = load_lanes(from + i * from_step, from + (i + n) * from_step);
  }
  UNROLLED for (int round = 0; round < __builtin_ctz(n); round++) {
    UNROLLED for (int i = 0; i < n / 2; i++) zip(&zipped[2 * i], rows[i], rows[i + n / 2], size);
    UNROLLED for (int i = 0; i < n; i++) rows[i] = zipped[i];
  }
}

THX_AVX2 THX_ALWAYS_INLINE void transpose_blocks(thx_plane plane, int size) {
  const int n = LANE / size;
  for (int64_t next_column = 0; next_column < plane.columns; next_column += 2 * n) {
    int64_t column = thx_min(next_column, plane.columns - 2 * n);
    char *to = plane.to.data + column * size;
    const char *from = plane.from.data + column * plane.from.column_step;
    for (int64_t next_row = 0; next_row < plane.rows; next_row += n) {
      int64_t row = thx_min(next_row, plane.rows - n);
      __m256i rows[LANE];
      load_block(rows, from + row * size, plane.from.column_step, size);
      UNROLLED for (int i = 0; i < n; i++)
          _mm256_storeu_si256((void *)(to + (row + i) * plane.to.row_step), rows[i]);
    }
  }
}

/* A square whose side is a cache line. Each line is read, and written, all at once. */
THX_AVX2 THX_ALWAYS_INLINE void stream_square(char *to, int64_t to_step, const char *from,
                                              int64_t from_step, int size) {
  const int n = LANE / size, side = THX_CACHE_LINE / size;
  __m256i left[THX_CACHE_LINE], right[LANE];
  for (int row = 0; row < side; row += n)
    load_block(left + row, from + row * size, from_step, size);
  for (int row = 0; row < side; row += n) {
    load_block(right, from + 2 * n * from_step + row * size, from_step, size);
    UNROLLED for (int i = 0; i < n; i++) {
      _mm256_stream_si256((void *)(to + (row + i) * to_step), left[row + i]);
      _mm256_stream_si256((void *)(to + (row + i) * to_step + 2 * LANE), right[i]);
    }
  }
}

THX_AVX2 THX_ALWAYS_INLINE void stream_squares(thx_plane strip, int size) {
  for (int64_t next_row = 0; next_row < strip.rows; next_row += THX_CACHE_LINE / size) {
    int64_t row = thx_min(next_row, strip.rows - THX_CACHE_LINE / size);
    stream_square(strip.to.data + row * strip.to.row_step, strip.to.row_step,
                  strip.from.data + row * size, strip.from.column_step, size);
  }
}

THX_AVX2 void thx_stream_strip_avx2(const thx_plane *strip) {
  if (thx_element_size(strip->to.dtype) == 4) {
    stream_squares(*strip, 4);
  } else {
    stream_squares(*strip, 8);
  }
}

typedef unsigned char bytes __attribute__((vector_size(2 * LANE)));

/* The shuffle that takes what output vector `out` needs from input vector `in`, and zeroes the
 * rest. Its arguments are constants, so the compiler does this arithmetic. */
THX_AVX2 THX_ALWAYS_INLINE __m256i channel_shuffle(bool interleaves, unsigned char channels,
                                                   unsigned char size, unsigned char out,
                                                   unsigned char in) {
  const bytes index = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15,
                       0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  const unsigned char lane = LANE;
  bytes source; /* a byte's position in the input vectors laid end to end */
  if (interleaves) {
    bytes element = (index + (unsigned char)(out * lane)) / size;
    source = element % channels * lane + element / channels * size + index % size;
  } else {
    source = (index / size * channels + out) * size + index % size;
  }
  return (__m256i)(source % lane | (bytes)(source / lane != in));
}

/* Between one run of interleaved channels, as in an RGB image, and a run for each channel. */
THX_AVX2 THX_ALWAYS_INLINE void shuffle_channels(thx_plane plane, bool interleaves, int channels,
                                                 int size) {
  int64_t nbytes = (interleaves ? plane.rows : plane.columns) * size;
  for (int64_t next = 0; next < nbytes; next += 2 * LANE) {
    int64_t at = thx_min(next, nbytes - 2 * LANE);
    char *to = plane.to.data + (interleaves ? at * channels : at);
    const char *from = plane.from.data + (interleaves ? at : at * channels);
    __m256i inputs[THX_MAX_CHANNELS];
    UNROLLED for (int in = 0; in < channels; in++) {
      inputs[in] = interleaves
                       ? _mm256_loadu_si256((const void *)(from + in * plane.from.column_step))
                       : load_lanes(from + in * LANE, from + (in + channels) * LANE);
    }
    UNROLLED for (int out = 0; out < channels; out++) {
      __m256i result = _mm256_setzero_si256();
      UNROLLED for (int in = 0; in < channels; in++) {
        result |=
            _mm256_shuffle_epi8(inputs[in], channel_shuffle(interleaves, channels, size, out, in));
      }
      if (interleaves) {
        _mm_storeu_si128((void *)(to + out * LANE), _mm256_castsi256_si128(result));
        _mm_storeu_si128((void *)(to + (out + channels) * LANE),
                         _mm256_extracti128_si256(result, 1));
      } else {
        _mm256_storeu_si256((void *)(to + out * plane.to.row_step), result);
      }
    }
  }
}

THX_AVX2 THX_ALWAYS_INLINE bool try_channels(const thx_plane *plane, int channels, int size) {
  int64_t packed = channels * size;
  if (plane->columns == channels && plane->to.row_step == packed &&
      plane->rows * size >= 2 * LANE) {
    shuffle_channels(*plane, true, channels, size);
    return true;
  }
  if (plane->rows == channels && plane->from.column_step == packed &&
      plane->columns * size >= 2 * LANE) {
    shuffle_channels(*plane, false, channels, size);
    return true;
  }
  return false;
}

THX_AVX2 THX_ALWAYS_INLINE void transpose_sized(const thx_plane *plane, int size) {
  if (plane->rows * size >= LANE && plane->columns * size >= 2 * LANE) {
    transpose_blocks(*plane, size);
  } else if (!try_channels(plane, 2, size) && !try_channels(plane, 3, size) &&
             !try_channels(plane, 4, size)) {
    thx_move_strided(plane);
  }
}

THX_AVX2 void thx_transpose_avx2(const thx_plane *plane) {
  switch (thx_element_size(plane->to.dtype)) {
    case 1:
      transpose_sized(plane, 1);
      break;
    case 2:
      transpose_sized(plane, 2);
      break;
    case 4:
      transpose_sized(plane, 4);
      break;
    case 8:
      transpose_sized(plane, 8);
      break;
    default:
      thx_move_strided(plane);
  }
}
#endif
