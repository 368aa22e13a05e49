/* Includes TH_GENERIC_FILE for BFloat16. */
#include "THHalf.h"
#define Real BFloat16
#define real THBFloat16
#define accreal float
#define THInf TH_HALF_BITS_TO_LITERAL(0x7F80U)
#define TH_CONVERT_REAL_TO_ACCREAL(value) TH_bfloat162float(value)
#define TH_CONVERT_ACCREAL_TO_REAL(value) TH_float2bfloat16(value)
#define TH_REAL_IS_BFLOAT16
#include "THGenerateOne.h"
#undef TH_REAL_IS_BFLOAT16
