/* Old code includes this for declarations that are in THTensor.h. */
#include "THTensor.h"
