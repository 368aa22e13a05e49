/* Includes TH_GENERIC_FILE for Torch7's seven types. Old code has no case for the other five. */
#ifndef THGenerateManyTypes
#define THGenerateManyTypes
#define THX_GENERATING_AllTypes
#endif

#include "THGenerateIntTypes.h"
#include "THGenerateFloatTypes.h"

#ifdef THX_GENERATING_AllTypes
#undef THX_GENERATING_AllTypes
#undef THGenerateManyTypes
#undef TH_GENERIC_FILE
#endif
