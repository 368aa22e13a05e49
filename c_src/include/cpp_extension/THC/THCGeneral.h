/* THC's checks, memory and streams, which are now c10's. TH/THGeneral.h says why they are
 * templates. Each ignores its `state`. */
#pragma once

#include <ATen/Context.h>
#include <TH/THGeneral.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAException.h>
#include <c10/cuda/CUDAStream.h>
#include <cuda.h>
#include <cuda_runtime.h>

#include <type_traits>

#ifndef __CUDACC__ /* the nvcc wrapper puts it first, where it must be */
#include "../../THC/thx_removed_cuda.h"
#endif

template <typename = void>
void(THCudaCheck)(cudaError_t error, const char *file = __builtin_FILE(),
                  int line = __builtin_LINE()) {
  if (error == cudaSuccess) return;
  (void)cudaGetLastError(); /* or the next check would report it again */
  TORCH_CHECK(false, "cuda runtime error (", static_cast<int>(error),
              ") : ", cudaGetErrorString(error), " at ", file, ":", line);
}

template <typename = void>
void(THCudaCheckWarn)(cudaError_t error) {
  C10_CUDA_CHECK_WARN(error);
}

#ifndef THCAssertSameGPU
#define THCAssertSameGPU(same) THX_THROW_UNLESS(same, "arguments are located on different GPUs")
#endif

template <typename = void>
void *(THCudaMalloc)(THCState *, size_t nbytes) {
  at::globalContext().lazyInitDevice(c10::kCUDA);
  return c10::cuda::CUDACachingAllocator::raw_alloc(nbytes);
}

/* The form of torch 0.4.0. */
template <typename = void>
cudaError_t(THCudaMalloc)(THCState *state, void **block, size_t nbytes) {
  *block = (THCudaMalloc<>)(state, nbytes);
  return cudaSuccess;
}

template <typename = void>
cudaError_t(THCudaFree)(THCState *, void *block) {
  c10::cuda::CUDACachingAllocator::raw_delete(block);
  return cudaSuccess;
}

template <typename = void>
cudaStream_t(THCState_getCurrentStream)(THCState *) {
  return c10::cuda::getCurrentCUDAStream();
}

template <typename = void>
cudaStream_t(THCState_getCurrentStreamOnDevice)(THCState *, int device) {
  return c10::cuda::getCurrentCUDAStream(static_cast<c10::DeviceIndex>(device));
}

template <typename = void>
int(THCState_getNumDevices)(THCState *) {
  return c10::cuda::device_count();
}

/* Two type parameters, so that a project's own template of one is preferred. */
template <typename A, typename B>
__host__ __device__ std::common_type_t<A, B>(THCCeilDiv)(A value, B divisor) {
  return (value + (divisor - 1)) / divisor;
}

template <typename A, typename B>
__host__ __device__ std::common_type_t<A, B>(THCRoundUp)(A value, B multiple) {
  return (value + (multiple - 1)) / multiple * multiple;
}
