/* Includes TH_GENERIC_FILE for Long. */
#define Real Long
#define real long
#define accreal long
#define THInf LONG_MAX
#define TH_REAL_IS_LONG
#include "THGenerateOne.h"
#undef TH_REAL_IS_LONG
