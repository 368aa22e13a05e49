/* THC's state, streams, raw device memory and error checks.
 *
 * The device backend holds all that THCState once did, so no function looks inside its `state`
 * argument, which may be NULL. */
#ifndef THX_THC_GENERAL_H
#define THX_THC_GENERAL_H

#include "../TH/THAllocator.h"
#include "thx_cuda_types.h"

#define THC_EXTERNC TH_EXTERNC
#define THC_API TH_API
#define THC_CLASS

typedef struct THCState {
  char thx_unused;
} THCState;

THC_API THCState *THCState_alloc(void);
THC_API void THCState_free(THCState *state);
/* Raises unless a backend is registered. */
THC_API void THCudaInit(THCState *state);
/* Forgets the handler of THCSetGCHandler. */
THC_API void THCudaShutdown(THCState *state);

THC_API int THCState_getNumDevices(THCState *state);
/* The device of new tensors, and of the pointers that THCudaBlas takes. */
THC_API int THCState_getCurrentDevice(THCState *state);
THC_API cudaStream_t THCState_getCurrentStream(THCState *state);
THC_API cudaStream_t THCState_getCurrentStreamOnDevice(THCState *state, int device);

/* ---- Device memory, from the backend's allocator ---- */

/* These do not raise. A size of 0 gives NULL, and any pointer but NULL or one that THCudaMalloc
 * gave is cudaErrorInvalidValue. */
THC_API cudaError_t THCudaMalloc(THCState *state, void **data, size_t nbytes);
THC_API cudaError_t THCudaFree(THCState *state, void *data);
/* PyTorch 0.4.1's THCudaMalloc(state, nbytes), which raises if it fails. */
THC_API void *thx_cuda_malloc(THCState *state, size_t nbytes);
/* When THCudaMalloc fails, it calls `collect` and tries once more. */
THC_API void THCSetGCHandler(THCState *state, void (*collect)(void *data), void *data);

/* Only malloc and free are used. */
typedef struct _THCDeviceAllocator {
  cudaError_t (*malloc)(void *context, void **data, size_t nbytes, cudaStream_t stream);
  cudaError_t (*realloc)(void *context, void **data, size_t old_nbytes, size_t nbytes,
                         cudaStream_t stream);
  cudaError_t (*free)(void *context, void *data);
  cudaError_t (*emptyCache)(void *context);
  cudaError_t (*cacheInfo)(void *context, int device, size_t *cached, size_t *largest);
  void *state;
} THCDeviceAllocator;

/* THCudaMalloc and THCudaFree, as an allocator. */
THC_API THCDeviceAllocator *THCState_getDeviceAllocator(THCState *state);
THC_API THCDeviceAllocator *THCCachingAllocator_get(void);

/* ---- Checks ---- */

#define THCAssertSameGPU(condition)                                       \
  do {                                                                    \
    if (!(condition)) THError("arguments are located on different GPUs"); \
  } while (0)
#define THCudaCheck(error) __THCudaCheck(error, __FILE__, __LINE__)
#define THCudaCheckWarn(error) __THCudaCheckWarn(error, __FILE__, __LINE__)
#define THCublasCheck(status) __THCublasCheck(status, __FILE__, __LINE__)
#define THCusparseCheck(status) __THCusparseCheck(status, __FILE__, __LINE__)

#ifndef THX_PROTOTYPES_ONLY
#include "thx_cuda_inline.h"
#endif

/* The number of arguments chooses between the two forms of THCudaMalloc. */
#if defined(__cplusplus)
extern "C++" inline void *THCudaMalloc(THCState *state, size_t nbytes) {
  return thx_cuda_malloc(state, nbytes);
}
#elif !defined(THX_PROTOTYPES_ONLY) && !defined(THX_CORE_OBJECT_H) /* not for the library itself \
                                                                    */
#define THX_CHOOSE_MALLOC(a, b, c, chosen, ...) chosen
#define THCudaMalloc(...) THX_CHOOSE_MALLOC(__VA_ARGS__, (THCudaMalloc), thx_cuda_malloc, )(__VA_ARGS__)
#endif

#endif
