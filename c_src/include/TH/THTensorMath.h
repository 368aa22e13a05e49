/* Math on tensors of Torch7's seven types. The functions are listed in the tables of generic/. */
#ifndef TH_TENSOR_MATH_INC
#define TH_TENSOR_MATH_INC

#include "THRandom.h"
#include "THTensor.h"

#if TH_INDEX_BASE == 0
#define THX_BASE_SUFFIX _from0
#elif TH_INDEX_BASE == 1
#define THX_BASE_SUFFIX _from1
#else
#error "TH_INDEX_BASE must be 0 or 1"
#endif

#define THX_STRING(name) TH_CONCAT_STRING_2(name, )
#define THX_SYMBOL(name, suffix) __asm__(TH_CONCAT_STRING_2(name, suffix))

#define THX_MATH(name, parameters, ...) TH_API void THTensor_(name) parameters;
#define THX_MATH_VALUE(type, name, parameters, ...) TH_API type THTensor_(name) parameters;
#include "thx_generate_save.h"
#include "generic/THTensorMath.h"
#include "THGenerateAllTypes.h"

/* Each index base has symbols of its own, so that code built for either can share a process. */
#ifndef THX_PROTOTYPES_ONLY
#define THX_INDEXED(name, parameters, ...) \
  TH_API void THTensor_(name) parameters THX_SYMBOL(THTensor_(name), THX_BASE_SUFFIX);
#include "generic/THTensorIndex.h"
#include "THGenerateAllTypes.h"
#undef THX_INDEXED
#endif
#include "thx_generate_restore.h"
#undef THX_MATH
#undef THX_MATH_VALUE

#include "thx_short_reductions.h"

#endif
