/* The functions of THC/generic/THCStorage.h. */

THCStorage *THCStorage_(new)(THCState *state) { MAKE(storage_new, NULL, 0, NULL, NULL); }

THCStorage *THCStorage_(newWithData)(THCState *state, real *data, ptrdiff_t size) {
  THCDeviceAllocator *allocator = THCState_getDeviceAllocator(state);
  return THX_RAISE_NULL(thx_cuda_storage_with(THX_REAL_DTYPE, true, data, size, allocator, NULL));
}

THCStorage *THCStorage_(newWithAllocator)(THCState *state, ptrdiff_t size,
                                          THCDeviceAllocator *allocator, void *context) {
  return THX_RAISE_NULL(
      thx_cuda_storage_with(THX_REAL_DTYPE, false, NULL, size, allocator, context));
}

THCStorage *THCStorage_(newWithDataAndAllocator)(THCState *state, real *data, ptrdiff_t size,
                                                 THCDeviceAllocator *allocator, void *context) {
  return THX_RAISE_NULL(
      thx_cuda_storage_with(THX_REAL_DTYPE, true, data, size, allocator, context));
}

int THCStorage_(elementSize)(THCState *state) { return sizeof(real); }

int THCStorage_(getDevice)(THCState *state, const THCStorage *self) {
  return THX_RAISE(thx_require(self, "storage")) ? self->device : 0;
}

void THCStorage_(rawCopy)(THCState *state, THCStorage *self, real *source) {
  THX_RAISE(thx_legacy_storage_raw_copy(self, THX_REAL_DTYPE, source, thx_storage_device(self)));
}

#define THX_FOR_THC
#define THX_S THCStorage
#define THX_FUNCTION(type, name, parameters, ...) \
  THX_CUDA_PROTOTYPE(type, THCStorage_(name), parameters) { __VA_ARGS__; }
#define THX_ACCESSOR(type, name, parameters, ...) \
  THX_CUDA_PROTOTYPE(type, THCStorage_(name), parameters) { return THStorage_(name)(__VA_ARGS__); }
#include "TH/generic/THStorageTable.h"
#include "TH/thx_table_end.h"

#define THX_COPY(function, To, From, ToName, FromName)                               \
  void function(THCState *state, To *self, From *source) {                           \
    THX_RAISE(thx_legacy_storage_copy(self, TH_CONCAT_2(THX_DTYPE_, ToName), source, \
                                      TH_CONCAT_2(THX_DTYPE_, FromName)));           \
  }
THX_CUDA_COPIES(Storage)
#undef THX_COPY
