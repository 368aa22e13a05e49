/* THBlas and THVector for one type. */

void THVector_(fill)(real *out, real value, ptrdiff_t n) {
  MAP(fill, n, ARRAY(out, 1), value, 1, ARRAY(out, 1));
}

void THVector_(copy)(real *out, const real *x, ptrdiff_t n) {
  MAP(copy, n, ARRAY(out, 1), 0, 1, ARRAY(x, 1));
}

void THVector_(adds)(real *out, const real *x, real value, ptrdiff_t n) {
  MAP(add, n, ARRAY(out, 1), value, 1, ARRAY(x, 1));
}

void THVector_(muls)(real *out, const real *x, real value, ptrdiff_t n) {
  MAP(mul, n, ARRAY(out, 1), value, 1, ARRAY(x, 1));
}

void THVector_(divs)(real *out, const real *x, real value, ptrdiff_t n) {
  MAP(div, n, ARRAY(out, 1), value, 1, ARRAY(x, 1));
}

void THVector_(cadd)(real *out, const real *x, const real *y, real scale, ptrdiff_t n) {
  MAP(add_scaled, n, ARRAY(out, 1), scale, 2, ARRAY(x, 1), ARRAY(y, 1));
}

void THVector_(cmul)(real *out, const real *x, const real *y, ptrdiff_t n) {
  MAP(mul, n, ARRAY(out, 1), 0, 2, ARRAY(x, 1), ARRAY(y, 1));
}

void THVector_(cdiv)(real *out, const real *x, const real *y, ptrdiff_t n) {
  MAP(div, n, ARRAY(out, 1), 0, 2, ARRAY(x, 1), ARRAY(y, 1));
}

void THVector_(vectorDispatchInit)(void) {}

void THBlas_(swap)(long n, real *x, long incx, real *y, long incy) {
  THX_RAISE(thx_arrays_swap(THX_REAL_DTYPE, n, ARRAY(x, incx), ARRAY(y, incy)));
}

/* As in Torch7, a factor of 0 clears NaNs too. */
void THBlas_(scal)(long n, real alpha, real *x, long incx) {
  if (alpha == 0) {
    MAP(fill, n, ARRAY(x, incx), alpha, 1, ARRAY(x, incx));
  } else {
    MAP(mul, n, ARRAY(x, incx), alpha, 1, ARRAY(x, incx));
  }
}

void THBlas_(copy)(long n, real *x, long incx, real *y, long incy) {
  MAP(copy, n, ARRAY(y, incy), 0, 1, ARRAY(x, incx));
}

void THBlas_(axpy)(long n, real alpha, real *x, long incx, real *y, long incy) {
  MAP(add_scaled, n, ARRAY(y, incy), alpha, 2, ARRAY(y, incy), ARRAY(x, incx));
}

real THBlas_(dot)(long n, real *x, long incx, real *y, long incy) {
  thx_wide answer = {0};
  THX_RAISE(thx_arrays_dot(THX_REAL_DTYPE, n, ARRAY(x, incx), ARRAY(y, incy), &answer));
  return (real)THX_WIDE_AS(real, answer);
}

void THBlas_(gemv)(char trans, long m, long n, real alpha, real *a, long lda, real *x, long incx,
                   real beta, real *y, long incy) {
  bool as_is = trans == 'n' || trans == 'N';
  THX_RAISE(thx_arrays_gemm(THX_REAL_DTYPE, as_is ? m : n, 1, as_is ? n : m, THX_WIDEN(alpha),
                            MATRIX(a, lda, trans), COLUMN(x, incx), THX_WIDEN(beta),
                            COLUMN(y, incy)));
}

void THBlas_(ger)(long m, long n, real alpha, real *x, long incx, real *y, long incy, real *a,
                  long lda) {
  THX_RAISE(thx_arrays_gemm(THX_REAL_DTYPE, m, n, 1, THX_WIDEN(alpha), COLUMN(x, incx),
                            MATRIX(y, incy, 'n'), THX_WIDEN((real)1), MATRIX(a, lda, 'n')));
}

void THBlas_(gemm)(char transa, char transb, long m, long n, long k, real alpha, real *a, long lda,
                   real *b, long ldb, real beta, real *c, long ldc) {
  THX_RAISE(thx_arrays_gemm(THX_REAL_DTYPE, m, n, k, THX_WIDEN(alpha), MATRIX(a, lda, transa),
                            MATRIX(b, ldb, transb), THX_WIDEN(beta), MATRIX(c, ldc, 'n')));
}
