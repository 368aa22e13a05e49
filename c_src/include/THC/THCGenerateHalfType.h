/* Includes THC_GENERIC_FILE for half. */
#ifndef THC_GENERIC_FILE
#error "define THC_GENERIC_FILE before including THCGenerateHalfType.h"
#endif

#include "THCHalf.h"

#define real half
#define accreal float
#define Real Half
#define CReal CudaHalf
#define THC_REAL_IS_HALF
#include THC_GENERIC_FILE
#undef THC_REAL_IS_HALF
#include "thx_generate_end.h"
