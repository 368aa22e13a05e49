/* THBlas on blocks of exactly the size that it may touch, so that a sanitizer sees any overrun. */
#include "check.h"

static long *numbers(long count) {
  long *made = malloc(sizeof *made * (size_t)count);
  for (long i = 0; i < count; i++) made[i] = i * i % 11 - 5;
  return made;
}

static double *as_doubles(const long *values, long count) {
  double *made = malloc(sizeof *made * (size_t)count);
  for (long i = 0; i < count; i++) made[i] = (double)values[i];
  return made;
}

static void check_gemm(char transa, char transb, long m, long n, long k) {
  long lda = transa == 'n' ? m : k, ldb = transb == 'n' ? k : n;
  long *a = numbers(m * k), *b = numbers(k * n), *c = numbers(m * n), *before = numbers(m * n);
  double *x = as_doubles(a, m * k), *y = as_doubles(b, k * n), *z = as_doubles(c, m * n);
  THLongBlas_gemm(transa, transb, m, n, k, 2, a, lda, b, ldb, 3, c, m);
  THDoubleBlas_gemm(transa, transb, m, n, k, 2, x, lda, y, ldb, 3, z, m);
  for (long at = 0; at < m * n; at++) {
    long i = at % m, j = at / m, sum = 0;
    for (long l = 0; l < k; l++) {
      sum += a[transa == 'n' ? i + l * lda : l + i * lda] *
             b[transb == 'n' ? l + j * ldb : j + l * ldb];
    }
    CHECK_EQUAL(c[at], 2 * sum + 3 * before[at]);
    CHECK_EQUAL(z[at], c[at]);
  }
  void *blocks[] = {a, b, c, before, x, y, z};
  for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) free(blocks[i]);
}

TEST(gemm_on_ragged_tiles) {
  static const long sizes[][3] = {{1, 1, 1}, {67, 1, 35}, {1, 67, 35}, {5, 9, 1}, {65, 70, 33}};
  for (int i = 0; i < 4 * 5; i++) {
    check_gemm("nt"[i % 2], "nt"[i / 2 % 2], sizes[i / 4][0], sizes[i / 4][1], sizes[i / 4][2]);
  }
}

TEST(strided_vectors_across_blocks) {
  enum { N = 1100, SPAN = 3 * (N - 1) + 1 };
  long *x = numbers(SPAN), *y = numbers(N), *original = numbers(SPAN), dot = 0;
  for (long i = 0; i < N; i++) dot += x[3 * i] * y[i];
  CHECK_EQUAL(THLongBlas_dot(N, x, 3, y, 1), dot);
  THLongBlas_swap(N, x, 3, y, 1);
  THLongBlas_axpy(N, 2, y, 1, x, 3);
  THLongBlas_scal(N, -1, x, 3);
  for (long i = 0; i < SPAN; i++) {
    CHECK_EQUAL(x[i], i % 3 ? original[i] : -(original[i / 3] + 2 * original[i]));
  }
  THLongBlas_copy(N, original + 1, 0, y, 1);
  CHECK_EQUAL(y[N - 1], original[1]);
  free(x), free(y), free(original);
}

#define CHECK_DOT(Name, extreme)                                                 \
  for (long step = 1; step <= 2; step++) {                                       \
    enum { N = 70001 }; /* enough to overflow a 32-bit sum of bytes */           \
    TH##Name##Storage *s = TH##Name##Storage_newWithSize(2 * N);                 \
    TH##Name##Storage_fill(s, extreme);                                          \
    s->data[step * (N - 1)] = 3;                                                 \
    TH##Name##Tensor *t = TH##Name##Tensor_newWithStorage1d(s, 0, N, step);      \
    uint64_t expected = (uint64_t)(extreme) * (uint64_t)(extreme) * (N - 1) + 9; \
    CHECK_EQUAL(TH##Name##Tensor_dot(t, t), (long)expected);                     \
    TH##Name##Tensor_free(t);                                                    \
    TH##Name##Storage_free(s);                                                   \
  }

TEST(integer_dot_sums_in_64_bits){CHECK_DOT(Byte, UINT8_MAX) CHECK_DOT(Char, INT8_MIN)
                                      CHECK_DOT(Short, INT16_MIN) CHECK_DOT(Int, INT32_MIN + 1)
                                          CHECK_DOT(Long, INT64_MIN + 5)}

TEST(vectors_on_both_sides_of_the_short_cut) {
  static const long lengths[] = {1, 7, 512, 513};
  for (int k = 0; k < 4; k++) {
    long n = lengths[k], *x = numbers(n), *y = numbers(n), *z = numbers(n);
    short *narrow = malloc((size_t)n * sizeof *narrow);
    THLongVector_fill(y, 4, n);
    THLongVector_cadd(z, x, y, 3, n);
    THLongVector_muls(z, z, -2, n);
    THShortVector_fill(narrow, -300, n);
    THShortVector_adds(narrow, narrow, 1, n);
    for (long i = 0; i < n; i++) CHECK(z[i] == -2 * (x[i] + 12) && narrow[i] == -299);
    CHECK_REFUSED(THLongVector_divs(z, x, 0, n), "division by zero");
    free(x), free(y), free(z), free(narrow);
  }
}
