/* THC's half: CUDA's own type where its headers exist. Every spelling of it is passed alike. */
#ifndef THX_THC_HALF_H
#define THX_THC_HALF_H

#include "../TH/THHalf.h"
#include "THCGeneral.h"

#define CUDA_HALF_TENSOR 1

#ifdef THX_HAS_CUDA_RUNTIME
#include <cuda_fp16.h>
#ifndef __cplusplus
typedef __half_raw half;
#endif
#else
typedef THHalf half;
#endif

/* Old kernels define the atomicAdd for half or double that CUDA has since added. Under another
 * name theirs no longer clashes, and this template passes every other call on to CUDA's. */
#if defined(__CUDACC__) && defined(THX_HAS_CUDA_RUNTIME)
extern "C++" template <typename T, typename Value>
__device__ __forceinline__ auto thx_atomicAdd(T *address, Value value)
    -> decltype(atomicAdd(address, value)) {
  return atomicAdd(address, value);
}
#define atomicAdd thx_atomicAdd
#endif

THC_API half THC_float2half(float value);
THC_API float THC_half2float(half value);

#endif
