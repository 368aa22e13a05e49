/* Math on tensors of Torch7's seven types. The functions are listed in generic/THTensorMathTable.h
 * and generic/THTensorRandomTable.h. */
#ifndef TH_TENSOR_MATH_INC
#define TH_TENSOR_MATH_INC

#include "THRandom.h"
#include "THTensor.h"

#if TH_INDEX_BASE != 0
#error "this TH counts indices from 0: TH_INDEX_BASE cannot be changed"
#endif

#define THX_MATH(name, parameters, ...) TH_API void THTensor_(name) parameters;
#define THX_MATH_VALUE(type, name, parameters, ...) TH_API type THTensor_(name) parameters;
#include "thx_generate_save.h"
#include "generic/THTensorMath.h"
#include "THGenerateAllTypes.h"
#include "thx_generate_restore.h"
#undef THX_MATH
#undef THX_MATH_VALUE

#include "thx_short_reductions.h"

#endif
