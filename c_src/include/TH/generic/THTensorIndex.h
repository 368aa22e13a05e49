/* Applies THX_INDEXED to the functions of one tensor type that depend on TH_INDEX_BASE. */
#ifndef TH_GENERIC_FILE
#define TH_GENERIC_FILE "generic/THTensorIndex.h"
#else

#define THX_T THTensor
#define THX_LONG THLongTensor
#include "THTensorIndexTable.h"
#undef THX_T
#undef THX_LONG

#endif
