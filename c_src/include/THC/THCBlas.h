/* BLAS on column-major memory of the current device, in the order of the current stream. */
#ifndef THX_THC_BLAS_H
#define THX_THC_BLAS_H

#include "THCHalf.h"

/* X(BLAS's letter, TH's name, the element) */
#define THX_CUDA_BLAS_TYPES(X) X(S, Float, float) X(D, Double, double) X(H, Half, half)

/* Batched takes arrays of pointers that are themselves in device memory. */
#define THX_DECLARE_BLAS(P, Name, T)                                                               \
  THC_API T THCudaBlas_##P##dot(THCState *state, long n, T *x, long incx, T *y, long incy);        \
  THC_API void THCudaBlas_##P##gemv(THCState *state, char trans, long m, long n, T alpha, T *a,    \
                                    long lda, T *x, long incx, T beta, T *y, long incy);           \
  THC_API void THCudaBlas_##P##ger(THCState *state, long m, long n, T alpha, T *x, long incx,      \
                                   T *y, long incy, T *a, long lda);                               \
  THC_API void THCudaBlas_##P##gemm(THCState *state, char transa, char transb, long m, long n,     \
                                    long k, T alpha, T *a, long lda, T *b, long ldb, T beta, T *c, \
                                    long ldc);                                                     \
  THC_API void THCudaBlas_##P##gemmBatched(                                                        \
      THCState *state, char transa, char transb, long m, long n, long k, T alpha, const T **a,     \
      long lda, const T **b, long ldb, T beta, T **c, long ldc, long count);                       \
  THC_API void THCudaBlas_##P##gemmStridedBatched(                                                 \
      THCState *state, char transa, char transb, long m, long n, long k, T alpha, const T *a,      \
      long lda, long stride_a, const T *b, long ldb, long stride_b, T beta, T *c, long ldc,        \
      long stride_c, long count);
THX_CUDA_BLAS_TYPES(THX_DECLARE_BLAS)
#undef THX_DECLARE_BLAS

#endif
