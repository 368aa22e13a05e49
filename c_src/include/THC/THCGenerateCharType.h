/* Includes THC_GENERIC_FILE for char. */
#ifndef THC_GENERIC_FILE
#error "define THC_GENERIC_FILE before including THCGenerateCharType.h"
#endif

#define real char
#define accreal long
#define Real Char
#define CReal CudaChar
#define THC_REAL_IS_CHAR
#include THC_GENERIC_FILE
#undef THC_REAL_IS_CHAR
#include "thx_generate_end.h"
