/* Includes TH_GENERIC_FILE for the two complex types. */
#ifndef THGenerateManyTypes
#define THGenerateManyTypes
#define THX_GENERATING_ComplexTypes
#endif

#include "THGenerateComplexFloatType.h"
#include "THGenerateComplexDoubleType.h"

#ifdef THX_GENERATING_ComplexTypes
#undef THX_GENERATING_ComplexTypes
#undef THGenerateManyTypes
#undef TH_GENERIC_FILE
#endif
