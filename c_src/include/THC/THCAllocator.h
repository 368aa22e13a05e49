/* Page-locked host memory, which CUDA calls pinned. */
#ifndef THX_THC_ALLOCATOR_H
#define THX_THC_ALLOCATOR_H

#include "THCGeneral.h"

/* For THStorage_(newWithAllocator). The backend caches the memory, so all four names are one. */
THC_API THAllocator THCudaHostAllocator;
THC_API THAllocator *THCState_getCudaHostAllocator(THCState *state);
#define THCCachingHostAllocator THCudaHostAllocator
#define getTHCCachingHostAllocator() (&THCudaHostAllocator)

/* Raises if it fails. A size of 0 gives NULL. */
THC_API void *THCudaHostAlloc(THCState *state, size_t nbytes);
THC_API void THCudaHostFree(THCState *state, void *data);
/* Call this after an asynchronous copy from or to `data`. If it is then freed, it is not given out
 * again before the current stream has done that copy. */
THC_API void THCudaHostRecord(THCState *state, void *data);

#endif
