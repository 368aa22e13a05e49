/* Includes TH_GENERIC_FILE for ComplexDouble. */
#include "THHalf.h"
#define Real ComplexDouble
#define real THComplexDouble
#define accreal THComplexDouble
#define TH_REAL_IS_COMPLEXDOUBLE
#include "THGenerateOne.h"
#undef TH_REAL_IS_COMPLEXDOUBLE
