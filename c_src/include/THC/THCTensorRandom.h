/* Old code includes this for declarations that are in THCTensorMath.h. */
#include "THCTensorMath.h"
