/* What the THGenerate*Type.h headers share: include the template, then forget the type. */
#ifndef TH_GENERIC_FILE
#error "define TH_GENERIC_FILE before including a THGenerate header"
#endif

#ifndef TH_CONVERT_REAL_TO_ACCREAL
#define TH_CONVERT_REAL_TO_ACCREAL(value) (accreal)(value)
#define TH_CONVERT_ACCREAL_TO_REAL(value) (real)(value)
#endif

#include TH_GENERIC_FILE

#undef Real
#undef real
#undef accreal
#undef THInf
#undef TH_CONVERT_REAL_TO_ACCREAL
#undef TH_CONVERT_ACCREAL_TO_REAL

#ifndef THGenerateManyTypes
#undef TH_GENERIC_FILE
#endif
