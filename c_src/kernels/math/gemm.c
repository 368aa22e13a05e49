/* The matrix product without a BLAS: tiles are copied to the stack, in float, double or wrapping
 * 64-bit integers, so any type and any strides work and nothing is allocated. */
#include "kernels/math/gemm.h"

#include <string.h>

#include "kernels/math/stream.h"
#include "kernels/math/vectorize.h"

/* A tile of c is SIDE square. The inner loop holds STRIP rows of it, two vectors wide. */
enum { SIDE = 64, DEPTH = 32, STRIP = 4, VECTOR_BYTES = 32 };

/* Rows of `a` are DEPTH elements apart, and those of `b` and `c` are SIDE apart. */
typedef struct {
  _Alignas(64) char a[SIDE * DEPTH * 8];
  char b[DEPTH * SIDE * 8];
  char c[SIDE * SIDE * 8];
} tiles;

typedef struct {
  thx_dtype dtype;
  /* c += a * b. It runs on to whole strips and vectors, over the zeros that pad the tiles. */
  void (*multiply)(tiles *work, int64_t rows, int64_t columns, int64_t depth);
  /* sums = alpha * sums + beta * old */
  void (*blend)(void *sums, const void *old, const thx_product *product, int64_t count);
} arithmetic;

#define DEFINE_ARITHMETIC(name, T, type, member)                                                \
  THX_VECTORIZED(name##_multiply, (tiles * work, int64_t rows, int64_t columns, int64_t depth), \
                 (work, rows, columns, depth)) {                                                \
    typedef T element __attribute__((may_alias));                                               \
    typedef T vector __attribute__((vector_size(VECTOR_BYTES), may_alias));                     \
    enum { LANES = VECTOR_BYTES / sizeof(T), PITCH = SIDE / LANES };                            \
    for (int64_t row = 0; row < rows; row += STRIP) {                                           \
      for (int64_t at = 0; at * LANES < columns; at += 2) {                                     \
        const element *a = (const element *)work->a + row * DEPTH;                              \
        const vector *b = (const vector *)work->b + at;                                         \
        vector *c = (vector *)work->c + row * PITCH + at, sums[STRIP][2];                       \
        EACH_SUM sums[i / 2][i % 2] = c[i / 2 * PITCH + i % 2];                                 \
        for (int64_t k = 0; k < depth; k++) {                                                   \
          EACH_SUM sums[i / 2][i % 2] += a[i / 2 * DEPTH + k] * b[k * PITCH + i % 2];           \
        }                                                                                       \
        EACH_SUM c[i / 2 * PITCH + i % 2] = sums[i / 2][i % 2];                                 \
      }                                                                                         \
    }                                                                                           \
  }                                                                                             \
  static void name##_blend(void *sums, const void *old, const thx_product *product,             \
                           int64_t count) {                                                     \
    typedef T element __attribute__((may_alias));                                               \
    element *sum = sums, alpha = (T)product->alpha.member, beta = (T)product->beta.member;      \
    for (int64_t i = 0; i < count; i++) {                                                       \
      sum[i] = alpha * sum[i] + beta * ((const element *)old)[i];                               \
    }                                                                                           \
  }                                                                                             \
  static const arithmetic name = {THX_DTYPE_##type, name##_multiply, name##_blend};
#define EACH_SUM _Pragma("GCC unroll 8") for (int i = 0; i < 2 * STRIP; i++)

DEFINE_ARITHMETIC(floats, float, Float, floating)
DEFINE_ARITHMETIC(doubles, double, Double, floating)
DEFINE_ARITHMETIC(integers, uint64_t, Long, integer)

static thx_matrix part_of(thx_matrix m, thx_dtype dtype, int64_t row, int64_t rows, int64_t column,
                          int64_t columns) {
  m.data += (row * m.row_stride + column * m.column_stride) * thx_element_size(dtype);
  m.rows = thx_min(rows, m.rows - row);
  m.columns = thx_min(columns, m.columns - column);
  return m;
}

static void load_row(char *to, thx_dtype as, thx_matrix m, thx_dtype dtype, int64_t row) {
  int64_t size = thx_element_size(dtype), raw[SIDE];
  const char *from = m.data + row * m.row_stride * size;
  if (m.column_stride != 1) {
    char *packed = as == dtype ? to : (char *)raw;
    thx_elements_move(packed, size, from, m.column_stride * size, m.columns, size);
    from = packed;
  }
  if (from != to) thx_elements_cast(as, to, dtype, from, m.columns);
}

static void store_row(thx_matrix m, thx_dtype dtype, int64_t row, const char *from, thx_dtype as) {
  int64_t size = thx_element_size(dtype), raw[SIDE];
  thx_elements_cast(dtype, raw, as, from, m.columns);
  thx_elements_move(m.data + row * m.row_stride * size, m.column_stride * size, (char *)raw, size,
                    m.columns, size);
}

static void load_tile(char *tile, int64_t pitch, thx_dtype as, thx_matrix m, thx_dtype dtype) {
  for (int64_t row = 0; row < m.rows; row++) {
    load_row(tile + row * pitch * thx_element_size(as), as, m, dtype, row);
  }
}

static void compute_tile(const thx_product *product, const arithmetic *math, int64_t row,
                         int64_t column) {
  thx_dtype dtype = product->dtype, as = math->dtype;
  thx_matrix c = part_of(product->c, dtype, row, SIDE, column, SIDE);
  int64_t depth = thx_wide_is_zero(product->alpha, dtype) ? 0 : product->a.columns;
  int64_t size = thx_element_size(as), rows = (c.rows + STRIP - 1) / STRIP * STRIP, old[SIDE] = {0};
  tiles work;
  memset(work.a, 0, (size_t)(rows * DEPTH * size));
  memset(work.b, 0, (size_t)(thx_min(depth, DEPTH) * SIDE * size));
  memset(work.c, 0, (size_t)(rows * SIDE * size));
  for (int64_t k = 0; k < depth; k += DEPTH) {
    load_tile(work.a, DEPTH, as, part_of(product->a, dtype, row, SIDE, k, DEPTH), dtype);
    load_tile(work.b, SIDE, as, part_of(product->b, dtype, k, DEPTH, column, SIDE), dtype);
    math->multiply(&work, c.rows, c.columns, thx_min(depth - k, DEPTH));
  }
  for (int64_t i = 0; i < c.rows; i++) {
    if (!thx_wide_is_zero(product->beta, dtype)) load_row((char *)old, as, c, dtype, i);
    math->blend(work.c + i * SIDE * size, old, product, c.columns);
    store_row(c, dtype, i, work.c + i * SIDE * size, as);
  }
}

void thx_gemm_blocked(const thx_product *product) {
  bool pads_less = product->c.columns < STRIP && product->c.rows > product->c.columns;
  thx_product turned = pads_less ? thx_product_transposed(product) : *product;
  const arithmetic *math = !thx_is_floating(turned.dtype)     ? &integers
                           : turned.dtype == THX_DTYPE_Double ? &doubles
                                                              : &floats;
  for (int64_t row = 0; row < turned.c.rows; row += SIDE) {
    for (int64_t column = 0; column < turned.c.columns; column += SIDE) {
      compute_tile(&turned, math, row, column);
    }
  }
}

void thx_gemm(const thx_product *product) {
  if (product->c.rows == 0 || product->c.columns == 0) return;
  if (thx_product_is_light(product) && thx_gemm_unpacked(product, product->c.data)) return;
  if (thx_gemm_with_blas(product)) return;
  /* Copying tiles pays for floats from a small size on, and for integers once b leaves the cache.
   */
  int64_t most = thx_is_floating(product->dtype) ? 1 << 10 : 1 << 16;
  bool is_small = product->b.rows <= most / product->b.columns;
  if (!is_small || !thx_gemm_unpacked(product, product->c.data)) thx_gemm_blocked(product);
}
