/* Includes TH_GENERIC_FILE for Char. */
#include "../th_compat.h"
#define Real Char
#define real THX_CHAR
#define accreal long
#define THInf SCHAR_MAX
#define TH_REAL_IS_CHAR
#include "THGenerateOne.h"
#undef TH_REAL_IS_CHAR
