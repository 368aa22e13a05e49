/* As in Fortran's BLAS, matrices are column-major and results must not overlap the other arrays.
 * Sizes and increments must not be negative. Integers wrap. */
#ifndef TH_GENERIC_FILE
#define TH_GENERIC_FILE "generic/THBlas.h"
#else

TH_API void THBlas_(swap)(long n, THX_VECTOR(n, incx) real *x, long incx,
                          THX_VECTOR(n, incy) real *y, long incy);
TH_API void THBlas_(scal)(long n, real alpha, THX_VECTOR(n, incx) real *x, long incx);
TH_API void THBlas_(copy)(long n, THX_VECTOR(n, incx) real *x, long incx,
                          THX_VECTOR(n, incy) real *y, long incy);
TH_API void THBlas_(axpy)(long n, real alpha, THX_VECTOR(n, incx) real *x, long incx,
                          THX_VECTOR(n, incy) real *y, long incy);
TH_API real THBlas_(dot)(long n, THX_VECTOR(n, incx) real *x, long incx,
                         THX_VECTOR(n, incy) real *y, long incy);

TH_API void THBlas_(gemv)(char trans, long m, long n, real alpha,
                          THX_MATRIX('n', m, n, lda) real *a, long lda,
                          THX_VECTOR(THX_AS_IS(trans) ? n : m, incx) real *x, long incx, real beta,
                          THX_VECTOR(THX_AS_IS(trans) ? m : n, incy) real *y, long incy);
TH_API void THBlas_(ger)(long m, long n, real alpha, THX_VECTOR(m, incx) real *x, long incx,
                         THX_VECTOR(n, incy) real *y, long incy, THX_MATRIX('n', m, n, lda) real *a,
                         long lda);
TH_API void THBlas_(gemm)(char transa, char transb, long m, long n, long k, real alpha,
                          THX_MATRIX(transa, m, k, lda) real *a, long lda,
                          THX_MATRIX(transb, k, n, ldb) real *b, long ldb, real beta,
                          THX_MATRIX('n', m, n, ldc) real *c, long ldc);

#endif
