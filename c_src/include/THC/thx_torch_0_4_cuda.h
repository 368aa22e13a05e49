/* THC's share of ../TH/thx_torch_0_4.h. */
#ifndef THX_TORCH_0_4_CUDA_H
#define THX_TORCH_0_4_CUDA_H

#include "../TH/thx_torch_0_4.h"
#include "THCTensor.h"

#ifdef THX_HAS_0_4_SPELLINGS
#define THC_GENERIC_FILE "generic/thx_torch_0_4_cuda.h"
#include "THCGenerateAllTypes.h"

#ifndef __cplusplus
#define THX_CALL_WITH_4(function, a, b, c, d, ...) function(a, b, c, d)
#define THX_WITH_DEVICE_ALLOCATOR(Name, ...) \
  THX_CALL_WITH_4((TH##Name##Storage_newWithAllocator), __VA_ARGS__, NULL, )
#define THCudaByteStorage_newWithAllocator(...) THX_WITH_DEVICE_ALLOCATOR(CudaByte, __VA_ARGS__)
#define THCudaCharStorage_newWithAllocator(...) THX_WITH_DEVICE_ALLOCATOR(CudaChar, __VA_ARGS__)
#define THCudaShortStorage_newWithAllocator(...) THX_WITH_DEVICE_ALLOCATOR(CudaShort, __VA_ARGS__)
#define THCudaIntStorage_newWithAllocator(...) THX_WITH_DEVICE_ALLOCATOR(CudaInt, __VA_ARGS__)
#define THCudaLongStorage_newWithAllocator(...) THX_WITH_DEVICE_ALLOCATOR(CudaLong, __VA_ARGS__)
#define THCudaHalfStorage_newWithAllocator(...) THX_WITH_DEVICE_ALLOCATOR(CudaHalf, __VA_ARGS__)
#define THCudaStorage_newWithAllocator(...) THX_WITH_DEVICE_ALLOCATOR(Cuda, __VA_ARGS__)
#define THCudaDoubleStorage_newWithAllocator(...) THX_WITH_DEVICE_ALLOCATOR(CudaDouble, __VA_ARGS__)
#endif

#endif
#endif
