/* See ../../TH/generic/THTensorTable.h. A new tensor is on the device of the storage or the tensor
 * that it is made from, or else on the current one, and stays there. */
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

#define THX_FOR_THC
#define THX_T THCTensor
#define THX_S THCStorage
#define THX_FUNCTION(type, name, parameters, ...) \
  THC_API THX_CUDA_PROTOTYPE(type, THCTensor_(name), parameters);
#define THX_ACCESSOR THX_FUNCTION
#include "../../TH/generic/THTensorTable.h"
#include "../../TH/thx_table_end.h"

#define THX_COPY THX_DECLARE_CUDA_COPY
THX_CUDA_TENSOR_COPIES
#undef THX_COPY

#endif
