/* Includes TH_GENERIC_FILE for every element type. */
#ifndef THGenerateManyTypes
#define THGenerateManyTypes
#define THX_GENERATING_TwelveTypes
#endif

#include "THGenerateAllTypes.h"
#include "THGenerateHalfType.h"
#include "THGenerateBoolType.h"
#include "THGenerateBFloat16Type.h"
#include "THGenerateComplexTypes.h"

#ifdef THX_GENERATING_TwelveTypes
#undef THX_GENERATING_TwelveTypes
#undef THGenerateManyTypes
#undef TH_GENERIC_FILE
#endif
