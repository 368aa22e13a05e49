/* Includes TH_GENERIC_FILE for the five integer types. */
#ifndef THGenerateManyTypes
#define THGenerateManyTypes
#define THX_GENERATING_IntTypes
#endif

#include "THGenerateByteType.h"
#include "THGenerateCharType.h"
#include "THGenerateShortType.h"
#include "THGenerateIntType.h"
#include "THGenerateLongType.h"

#ifdef THX_GENERATING_IntTypes
#undef THX_GENERATING_IntTypes
#undef THGenerateManyTypes
#undef TH_GENERIC_FILE
#endif
