/* Includes THC_GENERIC_FILE for half, float and double. */
#ifndef THC_GENERIC_FILE
#error "define THC_GENERIC_FILE before including THCGenerateFloatTypes.h"
#endif

#define THX_GENERATING_CUDA_TYPES
#include "THCGenerateHalfType.h"
#include "THCGenerateFloatType.h"
#include "THCGenerateDoubleType.h"
#undef THX_GENERATING_CUDA_TYPES
#undef THC_GENERIC_FILE
