/* Stands in for the functions of torch, the CUDA runtime and cuBLAS that the backend calls
 * directly. It checks its arguments as they do, and works on the test device's memory. Where
 * NVIDIA's headers are installed, its definitions are compiled against their declarations. */
#include <THC/THC.h>

#include <assert.h>

#ifndef THX_HAS_CUDA_RUNTIME
enum cudaMemcpyKind { cudaMemcpyDeviceToDevice = 3 };
typedef enum { CUDA_R_32F = 0, CUDA_R_64F = 1, CUDA_R_16F = 2 } cudaDataType;
#endif
#ifndef THX_HAS_CUBLAS
#ifdef THX_HAS_CUDA_RUNTIME
#include <library_types.h>
#endif
typedef struct cublasContext *cublasHandle_t;
typedef int cublasStatus_t;
typedef enum { CUBLAS_OP_N = 0, CUBLAS_OP_T = 1 } cublasOperation_t;
typedef enum { CUBLAS_DEFAULT_MATH = 0, CUBLAS_TF32_TENSOR_OP_MATH = 3 } cublasMath_t;
typedef enum { CUBLAS_COMPUTE_32F = 68, CUBLAS_COMPUTE_64F = 70 } cublasComputeType_t;
typedef enum { CUBLAS_GEMM_DEFAULT = -1 } cublasGemmAlgo_t;
#endif

#define DEVICE_BIT ((uintptr_t)1 << 54)

/* The tests read and set these. */
int mock_calls, mock_allows_tf32, mock_fails;

struct cublasContext {
  cublasMath_t mode;
  int device;
  void *stream;
};
static __thread struct cublasContext context;
static __thread int current_device;
static __thread void *streams[2];

void mock_set_device(int device) { current_device = device; }
void mock_set_stream(int device, void *stream) { streams[device] = stream; }

int aoti_torch_get_current_device_index(int32_t *device) { return *device = current_device, 0; }

int aoti_torch_get_current_cuda_stream(int32_t device, void **stream) {
  return *stream = streams[device], 0;
}

int torch_get_current_cuda_blas_handle(void **handle) {
  context.mode = mock_allows_tf32 ? CUBLAS_TF32_TENSOR_OP_MATH : CUBLAS_DEFAULT_MATH;
  context.device = current_device;
  context.stream = streams[current_device];
  return *handle = &context, 0;
}

static char *on_host(const void *address) {
  assert((uintptr_t)address & DEVICE_BIT);
  return (char *)((uintptr_t)address ^ DEVICE_BIT);
}

static int starts_on(void *stream) {
  assert(stream == streams[current_device]);
  __atomic_add_fetch(&mock_calls, !mock_fails, __ATOMIC_RELAXED);
  return !mock_fails;
}

cudaError_t cudaMemsetAsync(void *to, int byte, size_t nbytes, cudaStream_t stream) {
  if (!starts_on(stream)) return 1;
  return memset(on_host(to), byte, nbytes), 0;
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t nbytes, enum cudaMemcpyKind kind,
                            cudaStream_t stream) {
  assert(kind == cudaMemcpyDeviceToDevice);
  assert((char *)to + nbytes <= (char *)from || (char *)from + nbytes <= (char *)to);
  if (!starts_on(stream)) return 1;
  return memcpy(on_host(to), on_host(from), nbytes), 0;
}

cublasStatus_t cublasGetMathMode(cublasHandle_t handle, cublasMath_t *mode) {
  return *mode = handle->mode, 0;
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode) {
  return handle->mode = mode, 0;
}

static double load(const void *data, cudaDataType type, long at) {
  if (type == CUDA_R_16F) return TH_half2float(((THHalf *)on_host(data))[at]);
  return type == CUDA_R_32F ? ((float *)on_host(data))[at] : ((double *)on_host(data))[at];
}

static void store(void *data, cudaDataType type, long at, double value) {
  if (type == CUDA_R_16F) ((THHalf *)on_host(data))[at] = TH_float2half((float)value);
  if (type == CUDA_R_32F) ((float *)on_host(data))[at] = (float)value;
  if (type == CUDA_R_64F) ((double *)on_host(data))[at] = value;
}

static double factor(cublasHandle_t handle, const void *data, cudaDataType type, long at) {
  double value = load(data, type, at);
  if (type != CUDA_R_32F || handle->mode != CUBLAS_TF32_TENSOR_OP_MATH) return value;
  return TH_half2float(TH_float2half((float)value)); /* which has as many digits as TF32 */
}

cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t turn_a,
                            cublasOperation_t turn_b, int m, int n, int k, const void *alpha,
                            const void *a, cudaDataType a_type, int lda, const void *b,
                            cudaDataType b_type, int ldb, const void *beta, void *c,
                            cudaDataType type, int ldc, cublasComputeType_t precision,
                            cublasGemmAlgo_t algorithm) {
  int is_double = type == CUDA_R_64F;
  assert(handle == &context && handle->device == current_device && a_type == type &&
         b_type == type);
  assert(precision == (is_double ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F));
  assert(turn_a <= CUBLAS_OP_T && turn_b <= CUBLAS_OP_T && algorithm == CUBLAS_GEMM_DEFAULT);
  assert(m > 0 && n > 0 && k > 0 && lda >= (turn_a ? k : m) && ldb >= (turn_b ? n : k) && ldc >= m);
  if (!starts_on(handle->stream)) return 1;
  double scale = is_double ? *(double *)alpha : *(float *)alpha;
  double kept = is_double ? *(double *)beta : *(float *)beta;
  for (long j = 0; j < n; j++) {
    for (long i = 0; i < m; i++) {
      double sum = 0;
      for (long l = 0; l < k && scale != 0; l++) {
        sum += factor(handle, a, type, turn_a ? l + i * lda : i + l * lda) *
               factor(handle, b, type, turn_b ? j + l * ldb : l + j * ldb);
      }
      store(c, type, i + j * ldc, scale * sum + (kept ? kept * load(c, type, i + j * ldc) : 0));
    }
  }
  return 0;
}

cublasStatus_t cublasGemmBatchedEx(cublasHandle_t handle, cublasOperation_t turn_a,
                                   cublasOperation_t turn_b, int m, int n, int k, const void *alpha,
                                   const void *const a[], cudaDataType a_type, int lda,
                                   const void *const b[], cudaDataType b_type, int ldb,
                                   const void *beta, void *const c[], cudaDataType type, int ldc,
                                   int count, cublasComputeType_t precision,
                                   cublasGemmAlgo_t algorithm) {
  void **as = (void **)on_host(a), **bs = (void **)on_host(b), **cs = (void **)on_host(c);
  cublasStatus_t status = 0;
  for (int i = 0; i < count && !status; i++) {
    status = cublasGemmEx(handle, turn_a, turn_b, m, n, k, alpha, as[i], a_type, lda, bs[i], b_type,
                          ldb, beta, cs[i], type, ldc, precision, algorithm);
  }
  return status;
}

cublasStatus_t cublasGemmStridedBatchedEx(
    cublasHandle_t handle, cublasOperation_t turn_a, cublasOperation_t turn_b, int m, int n, int k,
    const void *alpha, const void *a, cudaDataType a_type, int lda, long long a_step, const void *b,
    cudaDataType b_type, int ldb, long long b_step, const void *beta, void *c, cudaDataType type,
    int ldc, long long c_step, int count, cublasComputeType_t precision,
    cublasGemmAlgo_t algorithm) {
  long size = type == CUDA_R_64F ? 8 : type == CUDA_R_32F ? 4 : 2;
  cublasStatus_t status = 0;
  for (long i = 0; i < count && !status; i++) {
    status = cublasGemmEx(handle, turn_a, turn_b, m, n, k, alpha, (char *)a + i * a_step * size,
                          a_type, lda, (char *)b + i * b_step * size, b_type, ldb, beta,
                          (char *)c + i * c_step * size, type, ldc, precision, algorithm);
  }
  return status;
}
