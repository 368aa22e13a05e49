/* Includes THC_GENERIC_FILE for int. */
#ifndef THC_GENERIC_FILE
#error "define THC_GENERIC_FILE before including THCGenerateIntType.h"
#endif

#define real int
#define accreal long
#define Real Int
#define CReal CudaInt
#define THC_REAL_IS_INT
#include THC_GENERIC_FILE
#undef THC_REAL_IS_INT
#include "thx_generate_end.h"
