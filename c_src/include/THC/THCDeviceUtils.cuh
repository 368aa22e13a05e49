/* Small helpers for kernels. */
#ifndef THX_THC_DEVICE_UTILS_CUH
#define THX_THC_DEVICE_UTILS_CUH

#include <cuda.h>
#include <cuda_runtime.h>

#define FLOAT32_MAX_CONSECUTIVE_INT 16777216.0f

template <typename T>
__host__ __device__ inline T THCCeilDiv(T value, T divisor) {
  return (value + (divisor - 1)) / divisor;
}

template <typename T>
__host__ __device__ inline T THCRoundUp(T value, T multiple) {
  return multiple * THCCeilDiv(value, multiple);
}

#ifdef __CUDACC__
template <typename T>
__device__ inline T doLdg(const T *address) {
  return __ldg(address);
}

__device__ inline unsigned ACTIVE_MASK() { return __activemask(); }

__device__ inline unsigned WARP_BALLOT(int predicate, unsigned mask = ~0u) {
  return __ballot_sync(mask, predicate);
}

#define THX_WARP_SHUFFLE(name, intrinsic, Lane)                                       \
  template <typename T>                                                               \
  __device__ inline T name(T value, Lane lane, int width = 32, unsigned mask = ~0u) { \
    return intrinsic(mask, value, lane, width);                                       \
  }
THX_WARP_SHUFFLE(WARP_SHFL, __shfl_sync, int)
THX_WARP_SHUFFLE(WARP_SHFL_XOR, __shfl_xor_sync, int)
THX_WARP_SHUFFLE(WARP_SHFL_UP, __shfl_up_sync, unsigned)
THX_WARP_SHUFFLE(WARP_SHFL_DOWN, __shfl_down_sync, unsigned)
#undef THX_WARP_SHUFFLE
#endif

#endif
