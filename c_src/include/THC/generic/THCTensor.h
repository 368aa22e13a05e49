/* See ../../TH/generic/THTensor.h. A new tensor is on the device of the storage or the tensor that
 * it is made from, or else on the current one, and stays there. */
#ifndef CReal /* old code includes this file directly */
#include "../THCTensor.h"
#else

struct THX_ATTRIBUTE(may_alias) THCTensor {
  THX_TENSOR_FIELDS(THCStorage)
};

THC_API THCTensor *THCTensor_(new)(THCState *state);
/* -1 for a tensor that has no storage. */
THC_API int THCTensor_(getDevice)(THCState *state, const THCTensor *self);
/* Whether `count` tensors of any types are all on the current device. NULL and empty ones pass. */
THC_API int THCTensor_(checkGPU)(THCState *state, unsigned int count, ...);

#define THX_FORWARD(type, name, parameters, ...) \
  THC_API THX_CUDA_PROTOTYPE(type, THCTensor_(name), parameters);
#define THX_NEW(name, parameters, ...) THX_FORWARD(THCTensor *, name, parameters, )
#define THX_COPY THX_DECLARE_CUDA_COPY
#include "THCTensorTable.h"
#undef THX_FORWARD
#undef THX_NEW
#undef THX_COPY

#endif
