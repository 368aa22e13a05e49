/* Old code includes this for declarations that are in THCStorage.h. */
#include "THCStorage.h"
