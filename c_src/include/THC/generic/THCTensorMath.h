/* Applies THX_MATH, THX_MATH_VALUE and THX_FROM_HOST to every math function of one tensor type. */
#ifndef CReal /* old code includes this file directly */
#include "../THCTensorMath.h"
#else

#define THX_T THCTensor
#define THX_LONG THCudaLongTensor
#define THX_BYTE THCudaByteTensor
#define THX_FLOAT THCudaTensor
#define THX_DOUBLE THCudaDoubleTensor
#define THX_DRAWN(parameter) parameter
#if defined(THC_REAL_IS_HALF) || defined(THC_REAL_IS_FLOAT) || defined(THC_REAL_IS_DOUBLE)
#define THX_MATH_FLOATING
#endif

#include "../../TH/generic/THTensorMathTable.h"
#include "../../TH/generic/THTensorRandomTable.h"

// clang-format off
#ifdef THC_REAL_IS_BYTE
THX_MATH_VALUE(int, logicalall, (THX_T *a), IN(a))
THX_MATH_VALUE(int, logicalany, (THX_T *a), IN(a))
THX_MATH_VALUE(int, logicalAndAll, (THX_T *a), IN(a))
THX_MATH_VALUE(int, logicalAnyAll, (THX_T *a), IN(a))
THX_MATH_REDUCTION(logicalAnd) THX_MATH_REDUCTION(logicalAny)
#endif

/* THX_FROM_HOST(name, (parameters), operation, roles...): the index or the mask is on the cpu. */
THX_FROM_HOST(indexSelect_long, (THX_T *result, THX_T *source, int dim, THLongTensor *index),
              indexSelect, OUT(result), IN(index, source), .dim = dim)
THX_FROM_HOST(indexCopy_long, (THX_T *self, int dim, THLongTensor *index, THX_T *source),
              indexCopy, OUT(self), IN(index, source), .dim = dim)
THX_FROM_HOST(indexAdd_long, (THX_T *self, int dim, THLongTensor *index, THX_T *source),
              indexAdd, OUT(self), IN(index, source), .dim = dim)
THX_FROM_HOST(indexFill_long, (THX_T *self, int dim, THLongTensor *index, real value),
              indexFill, OUT(self), IN(index), VALUES(value), .dim = dim)
THX_FROM_HOST(maskedFillByte, (THX_T *self, THByteTensor *mask, real value),
              maskedFill, OUT(self), IN(mask), VALUES(value))
THX_FROM_HOST(maskedCopyByte, (THX_T *self, THByteTensor *mask, THX_T *source),
              maskedCopy, OUT(self), IN(mask, source))
THX_FROM_HOST(maskedSelectByte, (THX_T *result, THX_T *source, THByteTensor *mask),
              maskedSelect, OUT(result), IN(mask, source))
// clang-format on

#undef THX_T
#undef THX_LONG
#undef THX_BYTE
#undef THX_FLOAT
#undef THX_DOUBLE
#undef THX_DRAWN
#undef THX_MATH_FLOATING

#endif
