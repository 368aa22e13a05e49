/* Includes TH_GENERIC_FILE for Half. */
#include "THHalf.h"
#define Real Half
#define real THHalf
#define accreal float
#define THInf TH_HALF_BITS_TO_LITERAL(TH_HALF_INF)
#define TH_CONVERT_REAL_TO_ACCREAL(value) TH_half2float(value)
#define TH_CONVERT_ACCREAL_TO_REAL(value) TH_float2half(value)
#define TH_REAL_IS_HALF
#include "THGenerateOne.h"
#undef TH_REAL_IS_HALF
