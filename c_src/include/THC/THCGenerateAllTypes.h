/* Includes THC_GENERIC_FILE for each of THC's eight types. */
#ifndef THC_GENERIC_FILE
#error "define THC_GENERIC_FILE before including THCGenerateAllTypes.h"
#endif

#define THX_GENERATING_CUDA_TYPES
#include "THCGenerateByteType.h"
#include "THCGenerateCharType.h"
#include "THCGenerateShortType.h"
#include "THCGenerateIntType.h"
#include "THCGenerateLongType.h"
#include "THCGenerateHalfType.h"
#include "THCGenerateFloatType.h"
#include "THCGenerateDoubleType.h"
#undef THX_GENERATING_CUDA_TYPES
#undef THC_GENERIC_FILE
