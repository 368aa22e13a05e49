/* Old code includes this for declarations that are in THCAllocator.h. */
#include "THCAllocator.h"
