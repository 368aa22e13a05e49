/* The names with which extensions wrote layers in the manner of THCUNN. Its own layers, the
 * THNN_Cuda* functions, are not here. */
#ifndef THX_THCUNN_H
#define THX_THCUNN_H

#include "THC.h"

typedef int64_t THCIndex_t;
#define THCIndexTensor THCudaLongTensor
#define THCIndexTensor_(NAME) THCudaLongTensor_##NAME
#define THNN_(NAME) TH_CONCAT_3(THNN_, CReal, NAME)

#endif
