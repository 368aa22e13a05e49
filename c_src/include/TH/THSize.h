/* Questions about bare lists of sizes. */
#ifndef TH_SIZE_INC
#define TH_SIZE_INC

#include "THGeneral.h"

TH_API int THSize_isSameSizeAs(THX_LENGTH(dimsA) const long *sizeA, long dimsA,
                               THX_LENGTH(dimsB) const long *sizeB, long dimsB);
/* 0 for no dimensions. */
TH_API ptrdiff_t THSize_nElement(long dims, THX_LENGTH(dims) long *size);

#endif
