/* THCudaBlas_Sgemm and its kin, on the current device and stream. After `state` they take the
 * arguments of thx/blas.h. */
#pragma once

#include <ATen/cuda/CUDAContext.h>

#include "../thx/blas.h"
#include "THCGeneral.h"

#ifndef THCublasCheck
#define THCublasCheck TORCH_CUDABLAS_CHECK
#endif
#ifndef THCusparseCheck
#define THCusparseCheck TORCH_CUDASPARSE_CHECK
#endif

inline cublasHandle_t THCState_getCurrentBlasHandle(THCState *) {
  return at::cuda::getCurrentCUDABlasHandle();
}

inline cusparseHandle_t THCState_getCurrentSparseHandle(THCState *) {
  return at::cuda::getCurrentCUDASparseHandle();
}

namespace thx {
inline c10::Device current_gpu() { return {c10::kCUDA, c10::cuda::current_device()}; }

/* The arrays of pointers are in device memory, which ATen has no operation for. */
template <typename T, typename Routine>
void gemm_batched(Routine routine, char transa, char transb, int64_t m, int64_t n, int64_t k,
                  T alpha, const T *const *a, int64_t lda, const T *const *b, int64_t ldb, T beta,
                  T *const *c, int64_t ldc, int64_t count) {
  lda = leading_dimension("lda", lda, transa, m, k);
  ldb = leading_dimension("ldb", ldb, transb, k, n);
  ldc = leading_dimension("ldc", ldc, 'n', m, n);
  TORCH_CHECK(std::max({m, n, k, lda, ldb, ldc, count}) <= INT_MAX,
              "BLAS: gemmBatched takes sizes up to ", INT_MAX);
  const auto operation = [](char trans) {
    return is_transposed(trans) ? CUBLAS_OP_T : CUBLAS_OP_N;
  };
  TORCH_CUDABLAS_CHECK(routine(at::cuda::getCurrentCUDABlasHandle(), operation(transa),
                               operation(transb), m, n, k, &alpha, a, lda, b, ldb, &beta, c, ldc,
                               count));
}
}  // namespace thx

#define THX_CUDA_BLAS(P, T, routine)                                 \
  template <typename... Arguments>                                   \
  auto THCudaBlas_##P##routine(THCState *, Arguments... arguments) { \
    return thx::blas<T>(thx::current_gpu()).routine(arguments...);   \
  }
#define THX_CUDA_BLAS_ROUTINES(P, T) \
  THX_CUDA_BLAS(P, T, dot)           \
  THX_CUDA_BLAS(P, T, gemv)          \
  THX_CUDA_BLAS(P, T, ger)           \
  THX_CUDA_BLAS(P, T, gemm)          \
  THX_CUDA_BLAS(P, T, gemmStridedBatched)
THX_CUDA_BLAS_ROUTINES(S, float)
THX_CUDA_BLAS_ROUTINES(D, double)
THX_CUDA_BLAS_ROUTINES(H, at::Half)
#undef THX_CUDA_BLAS_ROUTINES
#undef THX_CUDA_BLAS

template <typename... Arguments>
void THCudaBlas_SgemmBatched(THCState *, Arguments... arguments) {
  thx::gemm_batched<float>(cublasSgemmBatched, arguments...);
}

template <typename... Arguments>
void THCudaBlas_DgemmBatched(THCState *, Arguments... arguments) {
  thx::gemm_batched<double>(cublasDgemmBatched, arguments...);
}
