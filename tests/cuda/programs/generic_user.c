/* THC's generic macros and public fields, as old C and C++ use them. */
#ifndef THC_GENERIC_FILE
#include <THC/THC.h>

#include "host_device.h"

#define THC_GENERIC_FILE "generic_user.c"
#include <THC/THCGenerateAllTypes.h>

static void fail_cuda(void *unused) { THCudaCheck(cudaErrorMemoryAllocation); }
static void fail_cublas(void *unused) { THCublasCheck(7); }
static void fail_cusparse(void *unused) { THCusparseCheck(3); }
static void start(void *unused) { THCudaInit(NULL); }

int main(void) {
  CHECK(raises(start, NULL, "THC needs a device backend"));
  register_backend();
  current_device = 1;
  CHECK(size_CudaByte() == 1 && size_CudaChar() == 1 && size_CudaShort() == 2);
  CHECK(size_CudaInt() == 4 && size_CudaLong() == 8 && size_CudaHalf() == 2);
  CHECK(size_Cuda() == 4 && size_CudaDouble() == 8);
  THCudaCheck(cudaSuccess);
  CHECK(raises(fail_cuda, NULL, "cuda runtime error (2) : out of memory at "));
  CHECK(raises(fail_cublas, NULL, "cublasStatus_t 7"));
  CHECK(raises(fail_cusparse, NULL, "cusparseStatus_t 3"));
  THCudaCheckWarn(cudaErrorMemoryAllocation);
  return 0;
}
#else

static size_t TH_CONCAT_2(size_, CReal)(void) {
  THCTensor *tensor = THCTensor_(newWithSize2d)(NULL, 2, 3);
#ifdef THC_REAL_IS_HALF
  THCTensor_(fill)(NULL, tensor, THC_float2half(1.5f));
  CHECK(THC_half2float(THCTensor_(maxall)(NULL, tensor)) == 1.5f);
  CHECK(THCTensor_(sumall)(NULL, tensor) == 9);
#else
  THCTensor_(fill)(NULL, tensor, 2);
  CHECK(THCTensor_(sumall)(NULL, tensor) == (accreal)12);
#endif
  CHECK(tensor->nDimension == 2 && tensor->size[1] == 3 && tensor->stride[0] == 3);
  CHECK(tensor->storage->size == 6 && tensor->storage->device == 1);
  real *first = THCTensor_(data)(NULL, tensor);
  CHECK(first == tensor->storage->data);
  THCTensor_(free)(NULL, tensor);
  return sizeof *first;
}

#endif
