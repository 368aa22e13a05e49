/* Old code includes this for declarations that are in THCTensor.h. */
#include "THCTensor.h"
