/* Includes TH_GENERIC_FILE for Bool. */
#include "THHalf.h"
#define Real Bool
#define real THBool
#define accreal long
#define THInf 1
#define TH_REAL_IS_BOOL
#include "THGenerateOne.h"
#undef TH_REAL_IS_BOOL
