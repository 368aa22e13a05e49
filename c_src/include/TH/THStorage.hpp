/* Old code includes this for declarations that are in THStorage.h. */
#include "THStorage.h"
