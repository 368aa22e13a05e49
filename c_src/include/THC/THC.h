/* All of THC but the device templates, which are in the .cuh headers. Compiles as C99, as C++ and
 * with nvcc, and needs no CUDA toolkit. */
#ifndef THX_THC_H
#define THX_THC_H

#include "THCGeneral.h"
#include "THCAllocator.h"
#include "THCBlas.h"
#include "THCStorage.h"
#include "THCStream.h"
#include "THCTensor.h"
#include "THCTensorMath.h"
#include "THCTensorRandom.h"

#endif
