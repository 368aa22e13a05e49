/* THC as C++ extensions used it beside ATen. It has no tensors. */
#pragma once

#include <ATen/Context.h>
#include <TH/TH.h>

/* Many sources for the CPU include this header and use none of it. */
#if __has_include(<c10/cuda/impl/cuda_cmake_macros.h>) && __has_include(<cuda_runtime.h>)
#include "THCBlas.h"
#include "THCGeneral.h"

inline cudaDeviceProp *THCState_getCurrentDeviceProperties(THCState *) {
  return at::cuda::getCurrentDeviceProperties();
}

inline cudaDeviceProp *THCState_getDeviceProperties(THCState *, int device) {
  return at::cuda::getDeviceProperties(static_cast<c10::DeviceIndex>(device));
}
#elif defined(__CUDACC__)
#error "This torch was built without CUDA. Install a CUDA build of torch to compile CUDA sources."
#endif
