/* See ../../TH/generic/THStorageTable.h. New storages are on the current device. */
#ifndef CReal /* old code includes this file directly */
#include "../THCStorage.h"
#else

/* `allocator` and `allocatorContext` are the library's own, even with a THCDeviceAllocator. */
struct THX_ATTRIBUTE(may_alias) THCStorage {
  THX_STORAGE_FIELDS(real, THCStorage)
  int device;
};

THC_API THCStorage *THCStorage_(new)(THCState *state);
/* On success, owns `data` if THCudaMalloc gave it. Any other memory stays the caller's. */
THC_API THCStorage *THCStorage_(newWithData)(THCState *state, THX_STOLEN real *data,
                                             ptrdiff_t size);
/* `allocator` must outlive the storage. */
THC_API THCStorage *THCStorage_(newWithAllocator)(THCState *state, ptrdiff_t size,
                                                  THCDeviceAllocator *allocator, void *context);
THC_API THCStorage *THCStorage_(newWithDataAndAllocator)(THCState *state, THX_STOLEN real *data,
                                                         ptrdiff_t size,
                                                         THCDeviceAllocator *allocator,
                                                         void *context);

THC_API int THCStorage_(elementSize)(THCState *state);
THC_API int THCStorage_(getDevice)(THCState *state, const THCStorage *self);
/* `source` is on the storage's device. */
THC_API void THCStorage_(rawCopy)(THCState *state, THCStorage *self, real *source);

#define THX_FOR_THC
#define THX_S THCStorage
#define THX_FUNCTION(type, name, parameters, ...) \
  THC_API THX_CUDA_PROTOTYPE(type, THCStorage_(name), parameters);
#define THX_ACCESSOR THX_FUNCTION
#include "../../TH/generic/THStorageTable.h"
#include "../../TH/thx_table_end.h"

#define THX_COPY THX_DECLARE_CUDA_COPY
THX_CUDA_COPIES(Storage)
#undef THX_COPY

#endif
