/* The calling thread's device and stream. Every file of thc/ includes this first. */
#ifndef THX_THC_CURRENT_H
#define THX_THC_CURRENT_H

#define THX_WITHOUT_CUDA /* the library is the same whether or not a toolkit is installed */

#include "legacy/raise.h"

#include "THC/THCTensor.h"

/* No THC function looks at its `state`. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

/* Refused without a backend. */
THX_MUST_CHECK thx_status thx_cuda_current_device(thx_device *device);

/* A storage on the current device whose memory comes from `allocator`; it begins with `data` if
 * `adopts`. */
thx_storage *thx_cuda_storage_with(thx_dtype dtype, bool adopts, void *data, int64_t size,
                                   THCDeviceAllocator *allocator, void *context);

#endif
