/* Math on THC tensors: the functions of TH/generic/THTensorMathTable.h and THTensorRandomTable.h,
 * with `state` in front and no generator, for half too. All their tensors are on one device. */
#ifndef THX_THC_TENSOR_MATH_H
#define THX_THC_TENSOR_MATH_H

#include "THCTensor.h"

#define THX_MATH(...) THX_MATH_VALUE(void, __VA_ARGS__, )
#define THX_MATH_VALUE(type, name, parameters, ...) \
  THC_API THX_CUDA_PROTOTYPE(type, THCTensor_(name), parameters);
#define THX_FROM_HOST(name, parameters, ...) THX_MATH_VALUE(void, name, parameters, )
#define THC_GENERIC_FILE "generic/THCTensorMath.h"
#include "THCGenerateAllTypes.h"
#undef THX_MATH
#undef THX_MATH_VALUE
#undef THX_FROM_HOST

#endif
