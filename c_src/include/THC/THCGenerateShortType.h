/* Includes THC_GENERIC_FILE for short. */
#ifndef THC_GENERIC_FILE
#error "define THC_GENERIC_FILE before including THCGenerateShortType.h"
#endif

#define real short
#define accreal long
#define Real Short
#define CReal CudaShort
#define THC_REAL_IS_SHORT
#include THC_GENERIC_FILE
#undef THC_REAL_IS_SHORT
#include "thx_generate_end.h"
