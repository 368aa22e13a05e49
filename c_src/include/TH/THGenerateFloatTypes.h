/* Includes TH_GENERIC_FILE for Float and Double. */
#ifndef THGenerateManyTypes
#define THGenerateManyTypes
#define THX_GENERATING_FloatTypes
#endif

#include "THGenerateFloatType.h"
#include "THGenerateDoubleType.h"

#ifdef THX_GENERATING_FloatTypes
#undef THX_GENERATING_FloatTypes
#undef THGenerateManyTypes
#undef TH_GENERIC_FILE
#endif
