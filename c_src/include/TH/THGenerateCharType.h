/* Includes TH_GENERIC_FILE for Char, which is signed even where plain char is not. */
#define Real Char
#ifdef __CHAR_UNSIGNED__
#define real signed char
#else
#define real char
#endif
#define accreal long
#define THInf SCHAR_MAX
#define TH_REAL_IS_CHAR
#include "THGenerateOne.h"
#undef TH_REAL_IS_CHAR
