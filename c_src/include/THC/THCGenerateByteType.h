/* Includes THC_GENERIC_FILE for unsigned char. */
#ifndef THC_GENERIC_FILE
#error "define THC_GENERIC_FILE before including THCGenerateByteType.h"
#endif

#define real unsigned char
#define accreal long
#define Real Byte
#define CReal CudaByte
#define THC_REAL_IS_BYTE
#include THC_GENERIC_FILE
#undef THC_REAL_IS_BYTE
#include "thx_generate_end.h"
