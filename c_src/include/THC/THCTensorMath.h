/* Math on THC tensors. */
#include "THCTensor.h"
