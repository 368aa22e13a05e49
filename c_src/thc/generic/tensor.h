/* The functions of THC/generic/THCTensor.h. */

THCTensor *THCTensor_(new)(THCState *state) { MAKE(new, NULL, NULL, 0, 0, NULL, NULL); }

int THCTensor_(getDevice)(THCState *state, const THCTensor *self) {
  if (!THX_RAISE(thx_require(self, "tensor"))) return 0;
  return self->storage ? self->storage->device : -1;
}

int THCTensor_(checkGPU)(THCState *state, unsigned int count, ...) {
  va_list tensors;
  va_start(tensors, count);
  bool passed = are_on_current_device(count, tensors);
  va_end(tensors);
  return passed;
}

#define THX_FOR_THC
#define THX_T THCTensor
#define THX_S THCStorage
#define THX_FUNCTION(type, name, parameters, ...) \
  THX_CUDA_PROTOTYPE(type, THCTensor_(name), parameters) { __VA_ARGS__; }
#define THX_ACCESSOR(type, name, parameters, ...) \
  THX_CUDA_PROTOTYPE(type, THCTensor_(name), parameters) { return THTensor_(name)(__VA_ARGS__); }
#include "TH/generic/THTensorTable.h"
#include "TH/thx_table_end.h"

#define THX_COPY(function, To, From, ToName, FromName)                       \
  void function(THCState *state, To *self, From *source) {                   \
    THX_RAISE(thx_legacy_copy(self, TH_CONCAT_2(THX_DTYPE_, ToName), source, \
                              TH_CONCAT_2(THX_DTYPE_, FromName)));           \
  }
THX_CUDA_TENSOR_COPIES
#undef THX_COPY
