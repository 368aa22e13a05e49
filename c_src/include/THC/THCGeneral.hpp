/* Old code includes this for declarations that are in THCGeneral.h. */
#include "THCGeneral.h"
