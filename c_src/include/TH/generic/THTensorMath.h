/* Applies THX_MATH and THX_MATH_VALUE to every math function of one tensor type. */
#ifndef TH_GENERIC_FILE
#define TH_GENERIC_FILE "generic/THTensorMath.h"
#else

#define THX_T THTensor
#define THX_LONG THLongTensor
#define THX_BYTE THByteTensor
#define THX_FLOAT THFloatTensor
#define THX_DOUBLE THDoubleTensor
#define THX_DRAWN(parameter) parameter, THGenerator *generator
#if defined(TH_REAL_IS_FLOAT) || defined(TH_REAL_IS_DOUBLE)
#define THX_MATH_FLOATING
#endif

#include "THTensorMathTable.h"
#include "THTensorRandomTable.h"
#include "THTensorConvTable.h"
#ifdef THX_MATH_FLOATING
#include "THTensorLapackTable.h"
#endif

#ifdef TH_REAL_IS_BYTE
// clang-format off
THX_MATH_VALUE(int, logicalall, (THX_T *a), IN(a))
THX_MATH_VALUE(int, logicalany, (THX_T *a), IN(a))
/* PyTorch 0.4's names for those two, and its forms along a dimension. */
THX_MATH_VALUE(int, logicalAndAll, (THX_T *a), IN(a))
THX_MATH_VALUE(int, logicalAnyAll, (THX_T *a), IN(a))
THX_MATH_REDUCTION(logicalAnd) THX_MATH_REDUCTION(logicalAny)
THX_MATH(getRNGState, (THGenerator *generator, THX_T *result), OUT(result), .generator = generator)
THX_MATH(setRNGState, (THGenerator *generator, THX_T *state), IN(state), .generator = generator)
// clang-format on
#endif

#undef THX_T
#undef THX_LONG
#undef THX_BYTE
#undef THX_FLOAT
#undef THX_DOUBLE
#undef THX_DRAWN
#undef THX_MATH_FLOATING

#endif
