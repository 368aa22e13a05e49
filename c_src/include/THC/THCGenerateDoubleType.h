/* Includes THC_GENERIC_FILE for double. */
#ifndef THC_GENERIC_FILE
#error "define THC_GENERIC_FILE before including THCGenerateDoubleType.h"
#endif

#define real double
#define accreal double
#define Real Double
#define CReal CudaDouble
#define THC_REAL_IS_DOUBLE
#include THC_GENERIC_FILE
#undef THC_REAL_IS_DOUBLE
#include "thx_generate_end.h"
