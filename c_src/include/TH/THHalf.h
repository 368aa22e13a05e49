/* The element types that C has no plain name for. */
#ifndef TH_HALF_H
#define TH_HALF_H

#include "THGeneral.h"

typedef struct {
  unsigned short x;
} THHalf;
typedef struct {
  unsigned int x;
} THHalf2;
typedef struct {
  unsigned short x;
} THBFloat16;

/* Spelled so that neither <stdbool.h> nor <complex.h> is forced on callers. */
#ifdef __cplusplus
typedef bool THBool;
__extension__ typedef __complex__ float THComplexFloat;
__extension__ typedef __complex__ double THComplexDouble;
#else
typedef _Bool THBool;
typedef float _Complex THComplexFloat;
typedef double _Complex THComplexDouble;
#endif

#define TH_HALF_ZERO 0x0U
#define TH_HALF_INF 0x7C00U
#ifndef TH_HALF_BITS_TO_LITERAL
#define TH_HALF_BITS_TO_LITERAL(bits) {bits}
#endif

/* Narrowing rounds to the nearest value, and to even on a tie. */
TH_API THHalf TH_float2half(float value);
TH_API float TH_half2float(THHalf value);
TH_API void TH_float2halfbits(float *value, unsigned short *bits);
TH_API void TH_halfbits2float(unsigned short *bits, float *value);
TH_API THBFloat16 TH_float2bfloat16(float value);
TH_API float TH_bfloat162float(THBFloat16 value);

#endif
