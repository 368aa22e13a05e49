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

THC_API half THC_float2half(float value);
THC_API float THC_half2float(half value);

#endif
