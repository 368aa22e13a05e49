/* LAPACK: each result multiplies back to its input, and a failure changes nothing. */
#include "check.h"

typedef THDoubleTensor *matrix;
#define LAYOUT(t, expected) CHECK_LAYOUT(t, expected " +0")

static matrix empty(void) { return OWN(THDoubleTensor_new()); }
static matrix transposed(matrix a) { return OWN(THDoubleTensor_newTranspose(a, 0, 1)); }
static matrix clone(matrix a) { return OWN(THDoubleTensor_newClone(a)); }

static matrix random_matrix(long rows, long columns) {
  static unsigned short seed[3] = {1, 2, 3};
  matrix a = OWN(THDoubleTensor_newWithSize2d(rows, columns));
  for (long i = 0; i < rows * columns; i++) a->storage->data[i] = erand48(seed) - 0.5;
  return a;
}

static matrix times(matrix a, matrix b) {
  matrix product = OWN(THDoubleTensor_newWithSize2d(a->size[0], b->size[1]));
  THDoubleTensor_addmm(product, 0, product, 1, a, b);
  return product;
}

static matrix identity(long n) {
  matrix a = empty();
  THDoubleTensor_eye(a, n, n);
  return a;
}

static matrix diagonal(matrix values) {
  matrix a = empty();
  THDoubleTensor_diag(a, values, 0);
  return a;
}

static matrix positive_definite(long n) {
  matrix a = random_matrix(n + 3, n);
  return times(transposed(a), a);
}

#define CHECK_CLOSE(a, b) CHECK(are_close(a, b))
static bool are_close(matrix a, matrix b) {
  return THDoubleTensor_isSameSizeAs(a, b) && THDoubleTensor_dist(a, b, 2) < 1e-9;
}

TEST(gesv_and_getri) {
  matrix a = random_matrix(5, 5), b = random_matrix(5, 2), x = empty(), lu = empty();
  THDoubleTensor_gesv(x, lu, b, a);
  CHECK_CLOSE(times(a, x), b);
  LAYOUT(x, "[5, 2] [1, 5]"), LAYOUT(lu, "[5, 5] [1, 5]");
  matrix column = empty(), inverse = empty();
  THDoubleTensor_gesv(column, lu, OWN(THDoubleTensor_newSelect(b, 1, 1)), a);
  CHECK_CLOSE(column, OWN(THDoubleTensor_newNarrow(x, 1, 1, 1)));
  THDoubleTensor_getri(inverse, a);
  CHECK_CLOSE(times(a, inverse), identity(5));
}

TEST(an_input_that_is_its_own_result_keeps_its_strides) {
  matrix a = random_matrix(3, 3), b = random_matrix(3, 2), x = clone(b), y = clone(b);
  THDoubleTensor_gesv(x, clone(a), NULL, NULL);
  THDoubleTensor_gesv(y, empty(), y, a);
  CHECK_CLOSE(times(a, x), b), CHECK_CLOSE(x, y);
  LAYOUT(x, "[3, 2] [2, 1]"), LAYOUT(y, "[3, 2] [2, 1]");
}

TEST(a_result_may_be_a_view_of_a_larger_tensor) {
  matrix a = random_matrix(3, 3), whole = random_matrix(3, 5), before = clone(whole);
  THDoubleTensor_getri(OWN(THDoubleTensor_newNarrow(whole, 1, 2, 3)), a);
  CHECK_CLOSE(times(a, OWN(THDoubleTensor_newNarrow(whole, 1, 2, 3))), identity(3));
  CHECK_CLOSE(OWN(THDoubleTensor_newNarrow(whole, 1, 0, 2)),
              OWN(THDoubleTensor_newNarrow(before, 1, 0, 2)));
}

TEST(trtrs_reads_one_triangle) {
  matrix a = positive_definite(4), b = random_matrix(4, 2), x = empty(), triangle = empty();
  THDoubleTensor_trtrs(x, empty(), b, a, "U", "N", "N");
  THDoubleTensor_triu(triangle, a, 0);
  CHECK_CLOSE(times(triangle, x), b);
  THDoubleTensor_trtrs(x, empty(), b, a, "lower", "t", "U");
  THDoubleTensor_tril(triangle, a, -1);
  THDoubleTensor_cadd(triangle, triangle, 1, identity(4));
  CHECK_CLOSE(times(transposed(triangle), x), b);
}

TEST(gels_with_more_rows_and_with_fewer) {
  matrix a = random_matrix(6, 3), b = random_matrix(6, 2), x = empty();
  THDoubleTensor_gels(x, empty(), b, a);
  CHECK_CLOSE(times(transposed(a), times(a, x)), times(transposed(a), b));
  LAYOUT(x, "[3, 2] [1, 6]");
  matrix residuals = OWN(THDoubleTensor_newWithStorage2d(x->storage, 3, 3, 1, 2, 6));
  CHECK(fabs(THDoubleTensor_normall(residuals, 2) - THDoubleTensor_dist(times(a, x), b, 2)) < 1e-9);
  matrix c = random_matrix(3, 2), y = clone(c);
  THDoubleTensor_gels(y, empty(), y, transposed(a));
  CHECK_CLOSE(times(transposed(a), y), c);
}

TEST(eigenvalues) {
  matrix a = positive_definite(4), values = empty(), vectors = empty(), upper = clone(a);
  THDoubleTensor_set2d(upper, 3, 0, NAN); /* outside the triangle that is read */
  THDoubleTensor_syev(values, vectors, upper, "V", "U");
  CHECK_CLOSE(times(a, vectors), times(vectors, diagonal(values)));
  THDoubleTensor_geev(values, vectors, a, "V");
  LAYOUT(values, "[4, 2] [2, 1]");
  CHECK_CLOSE(times(a, vectors),
              times(vectors, diagonal(OWN(THDoubleTensor_newSelect(values, 1, 0)))));
  matrix turn = random_matrix(2, 2);
  THDoubleStorage_rawCopy(turn->storage, (double[]){3, -2, 2, 3});
  THDoubleTensor_geev(values, NULL, turn, "N");
  for (int i = 0; i < 4; i++) {
    CHECK(fabs(values->storage->data[i] - (double[]){3, 2, 3, -2}[i]) < 1e-12);
  }
}

TEST(singular_values) {
  for (long m = 3; m <= 5; m += 2) {
    matrix a = random_matrix(m, 4), u = empty(), s = empty(), v = empty(), alone = empty();
    THDoubleTensor_gesvd(u, s, v, a, "S");
    CHECK_CLOSE(times(times(u, diagonal(s)), transposed(v)), a);
    THDoubleTensor_gesvd2(u, s, v, clone(a), NULL, "A");
    CHECK_CLOSE(times(u, transposed(u)), identity(m));
    CHECK_CLOSE(times(v, transposed(v)), identity(4));
    THDoubleTensor_gesvd(u, alone, v, a, "N");
    CHECK_CLOSE(alone, s);
  }
}

TEST(cholesky) {
  for (const char *uplo = "UL"; *uplo; uplo++) {
    matrix a = positive_definite(5), b = random_matrix(5, 2), factor = empty(), x = empty();
    THDoubleTensor_potrf(factor, a, uplo);
    matrix upper = *uplo == 'U' ? factor : transposed(factor);
    CHECK_CLOSE(times(transposed(upper), upper), a);
    THDoubleTensor_potrs(x, b, factor, uplo);
    CHECK_CLOSE(times(a, x), b);
    THDoubleTensor_potri(x, factor, uplo);
    CHECK_CLOSE(times(a, x), identity(5));

    THIntTensor *pivots = OWN(THIntTensor_new());
    THDoubleTensor_pstrf(factor, pivots, a, uplo, -1);
    matrix permuted = times(transposed(upper), upper);
    for (int i = 0; i < 25; i++) {
      int *from = pivots->storage->data;
      double original = THDoubleTensor_get2d(a, from[i / 5] - 1, from[i % 5] - 1);
      CHECK(fabs(THDoubleTensor_get2d(permuted, i / 5, i % 5) - original) < 1e-12);
    }
  }
}

TEST(qr_and_reflectors) {
  for (long n = 3; n <= 5; n += 2) {
    matrix a = random_matrix(4, n), q = empty(), r = empty(), h = empty(), tau = empty();
    THDoubleTensor_qr(q, r, a);
    CHECK_CLOSE(times(q, r), a);
    CHECK_CLOSE(times(transposed(q), q), identity(THMin(n, 4)));
    CHECK_EQUAL(THDoubleTensor_get2d(r, 2, 1), 0);
    THDoubleTensor_geqrf(h, tau, a);
    matrix formed = empty(), whole = empty(), c = random_matrix(2, 4), product = empty();
    THDoubleTensor_orgqr(formed, h, tau);
    CHECK_CLOSE(OWN(THDoubleTensor_newNarrow(formed, 1, 0, q->size[1])), q);
    THDoubleTensor_ormqr(whole, clone(h), tau, identity(4), "L", "N");
    CHECK_CLOSE(OWN(THDoubleTensor_newNarrow(whole, 1, 0, q->size[1])), q);
    THDoubleTensor_ormqr(product, h, tau, c, "R", "T");
    CHECK_CLOSE(product, times(c, transposed(whole)));
  }
}

TEST(batches) {
  matrix a = random_matrix(8, 4), b = random_matrix(8, 3), lu = empty(), x = empty();
  THDoubleTensor_resize3d(a, 2, 4, 4), THDoubleTensor_resize3d(b, 2, 4, 3);
  THIntTensor *pivots = OWN(THIntTensor_new()), *info = OWN(THIntTensor_new());
  THDoubleTensor_btrifact(lu, pivots, NULL, 1, a);
  THDoubleTensor_btrisolve(x, b, lu, pivots);
  matrix product = clone(b), vectors = empty();
  THDoubleTensor_baddbmm(product, 0, product, 1, a, x);
  CHECK_CLOSE(product, b);
  THDoubleTensor_btrisolve(vectors, OWN(THDoubleTensor_newSelect(b, 2, 1)), lu, pivots);
  CHECK_CLOSE(vectors, OWN(THDoubleTensor_newSelect(x, 2, 1)));

  THIntTensor_set2d(pivots, 1, 2, 5);
  CHECK_REFUSED(THDoubleTensor_btrisolve(x, b, lu, pivots), "a pivot is 5");
  THDoubleTensor_zero(OWN(THDoubleTensor_newSelect(a, 0, 1)));
  CHECK_REFUSED(THDoubleTensor_btrifact(lu, pivots, NULL, 1, a), "batch element 1");
  THDoubleTensor_btrifact(lu, pivots, info, 1, a);
  CHECK(THIntTensor_get1d(info, 0) == 0 && THIntTensor_get1d(info, 1) == 1);
}

TEST(floats) {
  THFloatTensor *a = OWN(THFloatTensor_newWithSize2d(2, 2)), *r = OWN(THFloatTensor_new());
  THFloatStorage_rawCopy(a->storage, (float[]){4, 0, 0, 0.25});
  THFloatTensor_getri(r, a);
  CHECK(THFloatTensor_get2d(r, 0, 0) == 0.25 && THFloatTensor_get2d(r, 1, 1) == 4);
  THIntTensor *pivots = OWN(THIntTensor_new());
  THFloatTensor_pstrf(r, pivots, a, "U", 0.125f);
  CHECK_REFUSED(THFloatTensor_pstrf(r, pivots, a, "U", 0.5f), "rank deficient");
}

TEST(a_failure_changes_nothing) {
  matrix zero = random_matrix(3, 3), wide = random_matrix(3, 4), x = random_matrix(1, 2);
  matrix y = empty(), z = empty(), vector = OWN(THDoubleTensor_newSelect(wide, 0, 0));
  THDoubleTensor_zero(zero);
  CHECK_REFUSED(THDoubleTensor_gesv(wide, zero, wide, zero), "U(1,1) is zero, singular U");
  CHECK_REFUSED(THDoubleTensor_trtrs(x, y, wide, zero, "U", "N", "N"), "singular A");
  CHECK_REFUSED(THDoubleTensor_getri(zero, NULL), "singular");
  CHECK_REFUSED(THDoubleTensor_potri(x, zero, "U"), "singular");
  CHECK_REFUSED(THDoubleTensor_potrf(x, zero, "U"), "minor of order 1 is not positive definite");
  CHECK_REFUSED(THDoubleTensor_potrf(x, zero, "X"), "uplo is \"X\"");
  CHECK_REFUSED(THDoubleTensor_getri(x, wide), "A should be square");
  CHECK_REFUSED(THDoubleTensor_gesv(x, y, vector, zero), "A has 3 rows, and B has 4");
  CHECK_REFUSED(THDoubleTensor_qr(x, y, vector), "to be 2D");
  CHECK_REFUSED(THDoubleTensor_qr(x, x, wide), "overlap");
  CHECK_REFUSED(THDoubleTensor_orgqr(x, wide, vector), "tau has 4 elements");
  CHECK_REFUSED(THDoubleTensor_geev(x, NULL, zero, "V"), "NULL");
  THDoubleTensor_set2d(zero, 0, 0, 1);
  CHECK_REFUSED(THDoubleTensor_gels(x, y, wide, zero), "full rank");
  THDoubleTensor_set2d(zero, 2, 1, INFINITY);
  CHECK_REFUSED(THDoubleTensor_gesvd(x, y, z, zero, "S"), "NaN or an infinity");
  CHECK_REFUSED(THDoubleTensor_geev(x, y, zero, "N"), "NaN or an infinity");
  CHECK_REFUSED(THDoubleTensor_syev(x, y, zero, "N", "L"), "NaN or an infinity");
}

/* ---- Plain arrays ---- */

TEST(pivots_are_ints_whatever_the_library_uses) {
  double a[] = {0, 2, 4, 0}, b[] = {8, 2}, work[2];
  int pivots[] = {0, 0, 99}, info = -1;
  THDoubleLapack_getrf(2, 2, a, 2, pivots, &info);
  CHECK(info == 0 && pivots[0] == 2 && pivots[1] == 2 && pivots[2] == 99);
  THDoubleLapack_getrs('n', 2, 1, a, 2, pivots, b, 2, &info);
  CHECK(info == 0 && b[0] == 1 && b[1] == 2);
  THDoubleLapack_getri(2, NULL, 2, NULL, work, -1, &info);
  CHECK(info == 0 && work[0] >= 2);
  THDoubleLapack_getri(2, a, 2, pivots, work, 2, &info);
  CHECK(info == 0 && a[1] == 0.25 && a[2] == 0.5);
}

TEST(info_names_a_wrong_argument) {
  float a[4] = {0}, work[8];
  int pivots[2], info;
  THFloatLapack_gesv(2, 1, a, 1, pivots, work, 2, &info);
  CHECK_EQUAL(info, -4);
  THFloatLapack_potrf('?', 2, a, 2, &info);
  CHECK_EQUAL(info, -1);
  THFloatLapack_syev('N', 'U', 2, a, 2, work, work, 4, &info);
  CHECK_EQUAL(info, -8);
  THFloatLapack_orgqr(1, 2, 1, a, 2, work, work, 8, &info);
  CHECK_EQUAL(info, -2);
  THFloatLapack_potrf('U', 2, a, 2, &info);
  CHECK_EQUAL(info, 1);
  CHECK_REFUSED(THFloatLapack_potrf('U', 2, NULL, 2, &info), "NULL");
  CHECK_ABORTS(THLapackCheck("%s at %d of %d", "potrf", info, 2), "potrf at 1 of 2");
  CHECK_ABORTS(THLapackCheck("%s at %d", "gesv", -4), "gesv : Illegal Argument 4");
}
