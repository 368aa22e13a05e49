/* Includes TH_GENERIC_FILE for ComplexFloat. */
#include "THHalf.h"
#define Real ComplexFloat
#define real THComplexFloat
#define accreal THComplexDouble
#define TH_REAL_IS_COMPLEXFLOAT
#include "THGenerateOne.h"
#undef TH_REAL_IS_COMPLEXFLOAT
