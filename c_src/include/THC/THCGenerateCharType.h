/* Includes THC_GENERIC_FILE for int8_t, as in PyTorch 0.3 and later; Lua's THC had char. */
#ifndef THC_GENERIC_FILE
#error "define THC_GENERIC_FILE before including THCGenerateCharType.h"
#endif

#define real int8_t
#define accreal long
#define Real Char
#define CReal CudaChar
#define THC_REAL_IS_CHAR
#include THC_GENERIC_FILE
#undef THC_REAL_IS_CHAR
#include "thx_generate_end.h"
