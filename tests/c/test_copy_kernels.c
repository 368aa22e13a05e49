/* The kernels chosen for this processor, against the portable ones and against one element at a
 * time, on ragged and unaligned data. Buffers end exactly at the last element, for the sanitizers.
 */
#include "check.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/copy.h"
#include "kernels/copy_plane.h"
#include "kernels/half.h"

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

static const thx_dtype one_of_each_size[] = {THX_DTYPE_Byte, THX_DTYPE_Short, THX_DTYPE_Int,
                                             THX_DTYPE_Long, THX_DTYPE_ComplexDouble};

static uint64_t next_random(void) {
  static uint64_t state = 1;
  state = state * 6364136223846793005u + 1442695040888963407u;
  return state >> 33;
}

static char *random_bytes(int64_t nbytes) {
  void *bytes = NULL;
  CHECK(posix_memalign(&bytes, THX_CACHE_LINE, (size_t)nbytes) == 0);
  for (int64_t i = 0; i < nbytes; i++) ((char *)bytes)[i] = (char)next_random();
  return bytes;
}

static int64_t span(const thx_plane *plane, const thx_plane_side *side) {
  return (plane->rows - 1) * side->row_step + (plane->columns - 1) * side->column_step +
         thx_element_size(side->dtype);
}

static void copy_one_by_one(const thx_plane *plane) {
  for (int64_t row = 0; row < plane->rows; row++) {
    for (int64_t column = 0; column < plane->columns; column++) {
      thx_plane one = thx_plane_part(plane, row, 1, column, 1);
      if (one.to.dtype == one.from.dtype) {
        memcpy(one.to.data, one.from.data, (size_t)thx_element_size(one.to.dtype));
      } else {
        thx_cast_portable(one.to.dtype, one.to.data, one.from.dtype, one.from.data, 1);
      }
    }
  }
}

/* Checks the gaps too. `plane.to.data` is ignored; `to` starts `skew` bytes into a cache line. */
static void check_plane_from(thx_plane plane, int skew) {
  const thx_copy_kernels *best = thx_kernels;
  size_t nbytes = (size_t)(skew + span(&plane, &plane.to));
  char *before = random_bytes((int64_t)nbytes), *expected = malloc(nbytes),
       *actual = random_bytes((int64_t)nbytes);
  plane.to.data = (char *)memcpy(expected, before, nbytes) + skew;
  copy_one_by_one(&plane);
  for (int variant = 0; variant < 3; variant++) {
    thx_kernels = variant == 0 ? &thx_portable_kernels : best;
    plane.to.data = (char *)memcpy(actual, before, nbytes) + skew;
    thx_plane_copy(&plane, variant == 2 && best->stream);
    CHECK(memcmp(actual, expected, nbytes) == 0);
  }
  free(before), free(expected), free(actual);
}

static void check_plane(thx_plane plane, int skew) {
  int from_skew = (int)(next_random() % 4);
  char *source = random_bytes(from_skew + span(&plane, &plane.from));
  plane.from.data = source + from_skew;
  check_plane_from(plane, skew);
  free(source);
}

static thx_plane_side strided(thx_dtype dtype, int64_t row_stride, int64_t column_stride) {
  int64_t size = thx_element_size(dtype);
  return (thx_plane_side){NULL, row_stride * size, column_stride * size, dtype};
}

static int any_skew(void) { return (int)(next_random() % THX_CACHE_LINE); }

TEST(the_best_table_is_chosen) {
#ifdef __x86_64__
  CHECK((thx_kernels != &thx_portable_kernels) == (__builtin_cpu_supports("avx2") != 0));
#else
  CHECK(thx_kernels == &thx_portable_kernels);
#endif
}

TEST(transposes_of_every_small_shape) {
  static const int sides[] = {1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 67};
  for (int t = 0; t < COUNT(one_of_each_size); t++) {
    thx_dtype dtype = one_of_each_size[t];
    for (int i = 0; i < COUNT(sides) * COUNT(sides) * 4; i++) {
      int rows = sides[i / 4 % COUNT(sides)], columns = sides[i / 4 / COUNT(sides)];
      check_plane((thx_plane){strided(dtype, columns + i % 2, 1),
                              strided(dtype, 1, rows + i / 2 % 2), rows, columns},
                  any_skew());
    }
  }
}

TEST(transposes_of_many_tiles_and_strips) {
  static const int shapes[][3] = {/* rows, columns, row stride */
                                  {131, 277, 277}, {70, 75, 80},    {67, 64, 64},    {65, 70, 1024},
                                  {6001, 3, 3},    {3, 6001, 6001}, {5, 4001, 4003}, {4001, 5, 5}};
  static const int skews[] = {0, 8, 33};
  for (int t = 0; t < COUNT(one_of_each_size); t++) {
    thx_dtype dtype = one_of_each_size[t];
    for (int i = 0; i < COUNT(shapes) * COUNT(skews); i++) {
      const int *shape = shapes[i / COUNT(skews)];
      check_plane(
          (thx_plane){strided(dtype, shape[2], 1), strided(dtype, 1, shape[0]), shape[0], shape[1]},
          skews[i % COUNT(skews)]);
    }
  }
}

TEST(fills_and_rows_of_every_length) {
  for (int t = 0; t < COUNT(one_of_each_size); t++) {
    thx_dtype dtype = one_of_each_size[t];
    for (int columns = 1; columns < 330; columns += 1 + columns / 40) {
      for (int stride = 0; stride < 2; stride++) {
        thx_plane plane = {strided(dtype, columns + 1, 1), strided(dtype, 3, stride), 3, columns};
        check_plane(plane, 0);
        check_plane(plane, any_skew());
      }
    }
  }
}

/* Values at the edges of each type's range and rounding, then random bits. */
static char *awkward_values(thx_dtype dtype, int count) {
  static const double edges[] = {
      0,       0.5,          1,          1.5,       127,        128,      255.9,    256,
      32767,   32768,        65504,      65519.9,   65520,      65536,    0x1p-14,  0x1p-24,
      0x1p-25, 0x1.8p-24,    0x1p-130,   0x1.002p0, 0x1.006p0,  0x1.01p0, 0x1.03p0, 0x1.fffffep30,
      0x1p31,  0x1p31 + 0.5, 0x1p32 + 3, 0x1p63,    0x1.ffp127, 1e300,    INFINITY, NAN};
  int64_t size = thx_element_size(dtype);
  char *values = random_bytes(count * size);
  for (int i = 0; i < thx_min(count, 2 * COUNT(edges)); i++) {
    double edge = i % 2 ? -edges[i / 2] : edges[i / 2];
    thx_elements_cast(dtype, values + i * size, THX_DTYPE_Double, &edge, 1);
  }
  return values;
}

TEST(casts_between_all_types) {
  static const int counts[] = {9, 15, 16, 17, 33, 64, 1031};
  for (thx_dtype from = 0; from < THX_DTYPE_COUNT; from++) {
    for (int i = 0; i < COUNT(counts); i++) {
      thx_plane plane = {.from = strided(from, 0, 1), .rows = 1, .columns = counts[i]};
      plane.from.data = awkward_values(from, counts[i]);
      for (thx_dtype to = 0; to < THX_DTYPE_COUNT; to++) {
        plane.to = strided(to, 0, 1);
        check_plane_from(plane, any_skew());
        check_plane(plane, any_skew());
      }
      free(plane.from.data);
    }
  }
}

static thx_plane_side any_side(int rows, int columns, bool may_repeat) {
  thx_dtype dtype = (thx_dtype)(next_random() % THX_DTYPE_COUNT);
  int inner = next_random() % 3 ? 1 : may_repeat && next_random() % 2 ? 0 : 2;
  int gap = (int)(next_random() % 2);
  if (may_repeat && next_random() % 2) return strided(dtype, inner, rows * inner + gap);
  return strided(dtype, columns * inner + gap, inner);
}

TEST(casts_between_any_strides) {
  static const int limits[] = {4, 12, 90, 5000};
  for (int i = 0; i < 1200; i++) {
    int rows = 1 + (int)(next_random() % limits[i % 4]);
    int columns = 1 + (int)(next_random() % limits[i / 4 % (4 - i % 4)]);
    check_plane(
        (thx_plane){any_side(rows, columns, false), any_side(rows, columns, true), rows, columns},
        any_skew());
  }
}

/* Every 16-bit pattern, and as floats each of them, the tie above it, and the tie's neighbours. */
TEST(every_half_and_bfloat16) {
  enum { PATTERNS = 1 << 16 };
  static uint16_t narrow[PATTERNS];
  static uint32_t wide[4 * PATTERNS];
  for (int is_half = 0; is_half < 2; is_half++) {
    thx_dtype dtype = is_half ? THX_DTYPE_Half : THX_DTYPE_BFloat16;
    uint16_t (*from_float)(float) = is_half ? thx_half_from_float : thx_bfloat16_from_float;
    float (*to_float)(uint16_t) = is_half ? thx_half_to_float : thx_bfloat16_to_float;
    for (int i = 0; i < PATTERNS; i++) {
      float value = to_float(narrow[i] = (uint16_t)i), above = to_float((uint16_t)(i + 1));
      uint32_t tie = thx_float_to_bits((float)(((double)value + above) / 2));
      memcpy(&wide[4 * i], (uint32_t[]){thx_float_to_bits(value), tie - 1, tie, tie + 1}, 16);
      CHECK(isnan(value) ? isnan(to_float(from_float(value))) : from_float(value) == i);
      if (!isfinite(above) || !isfinite(value)) continue;
      CHECK(from_float(thx_float_from_bits(tie - 1)) == i);
      CHECK(from_float(thx_float_from_bits(tie)) == i + i % 2);
      CHECK(from_float(thx_float_from_bits(tie + 1)) == i + 1);
    }
    thx_plane_side shorts = strided(dtype, 0, 1), floats = strided(THX_DTYPE_Float, 0, 1);
    shorts.data = (char *)narrow, floats.data = (char *)wide;
    check_plane_from((thx_plane){floats, shorts, 1, COUNT(narrow)}, 1);
    check_plane_from((thx_plane){shorts, floats, 1, COUNT(wide)}, 1);
  }
}

TEST(floats_out_of_range_give_the_lowest_integer) {
  const double values[] = {NAN, INFINITY, -INFINITY, 0x1p63, -1e300};
  for (int i = 0; i < COUNT(values); i++) {
    int32_t narrow;
    int64_t wide;
    thx_elements_cast(THX_DTYPE_Int, &narrow, THX_DTYPE_Double, &values[i], 1);
    thx_elements_cast(THX_DTYPE_Long, &wide, THX_DTYPE_Double, &values[i], 1);
    CHECK(narrow == INT32_MIN && wide == INT64_MIN);
  }
}
