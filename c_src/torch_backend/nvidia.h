/* The few functions of torch, the CUDA runtime and cuBLAS that the backend calls directly. They are
 * declared here, so that it builds without a toolkit. All return 0 on success. */
#ifndef THX_TORCH_BACKEND_NVIDIA_H
#define THX_TORCH_BACKEND_NVIDIA_H

#include <stddef.h>
#include <stdint.h>

/* Values of cudaMemcpyKind, cudaDataType, cublasComputeType_t, cublasGemmAlgo_t and cublasMath_t.
 */
enum {
  THX_DEVICE_TO_DEVICE = 3,
  THX_REAL_32 = 0,
  THX_REAL_64 = 1,
  THX_REAL_16 = 2,
  THX_COMPUTE_32 = 68,
  THX_COMPUTE_64 = 70,
  THX_ANY_ALGORITHM = -1,
  THX_PLAIN_MATH = 0,
  THX_FULL_PRECISION_SUMS = 16
};

/* X(name, (parameters)) */
// clang-format off
#define THX_DIRECT_FUNCTIONS(X)                                                                    \
  X(aoti_torch_get_current_device_index, (int32_t *device))                                        \
  X(aoti_torch_get_current_cuda_stream, (int32_t device, void **stream))                           \
  X(torch_get_current_cuda_blas_handle, (void **handle))                                           \
  X(cudaMemsetAsync, (void *to, int byte, size_t nbytes, void *stream))                            \
  X(cudaMemcpyAsync, (void *to, const void *from, size_t nbytes, int kind, void *stream))          \
  X(cublasGetMathMode, (void *handle, int *mode))                                                  \
  X(cublasSetMathMode, (void *handle, int mode))                                                   \
  X(cublasGemmEx,                                                                                  \
    (void *handle, int turn_a, int turn_b, int m, int n, int k, const void *alpha, const void *a,  \
     int a_type, int lda, const void *b, int b_type, int ldb, const void *beta, void *c,           \
     int c_type, int ldc, int compute_type, int algorithm))                                        \
  X(cublasGemmBatchedEx,                                                                           \
    (void *handle, int turn_a, int turn_b, int m, int n, int k, const void *alpha, const void *a,  \
     int a_type, int lda, const void *b, int b_type, int ldb, const void *beta, void *c,           \
     int c_type, int ldc, int count, int compute_type, int algorithm))                             \
  X(cublasGemmStridedBatchedEx,                                                                    \
    (void *handle, int turn_a, int turn_b, int m, int n, int k, const void *alpha, const void *a,  \
     int a_type, int lda, long long a_step, const void *b, int b_type, int ldb, long long b_step,  \
     const void *beta, void *c, int c_type, int ldc, long long c_step, int count,                  \
     int compute_type, int algorithm))
// clang-format on

/* Any of them may be NULL, if this build of torch does not have it. */
typedef struct {
#define THX_POINTER(name, parameters) int(*name) parameters;
  THX_DIRECT_FUNCTIONS(THX_POINTER)
#undef THX_POINTER
} thx_direct_functions;

#endif
