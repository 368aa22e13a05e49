/* Includes THC_GENERIC_FILE for long. */
#ifndef THC_GENERIC_FILE
#error "define THC_GENERIC_FILE before including THCGenerateLongType.h"
#endif

#define real long
#define accreal long
#define Real Long
#define CReal CudaLong
#define THC_REAL_IS_LONG
#include THC_GENERIC_FILE
#undef THC_REAL_IS_LONG
#include "thx_generate_end.h"
