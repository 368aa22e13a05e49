/* Includes TH_GENERIC_FILE for Short. */
#define Real Short
#define real short
#define accreal long
#define THInf SHRT_MAX
#define TH_REAL_IS_SHORT
#include "THGenerateOne.h"
#undef TH_REAL_IS_SHORT
