/* The struct of one type, and its functions, which THStorageTable.h lists. */
#ifndef TH_GENERIC_FILE
#define TH_GENERIC_FILE "generic/THStorage.h"
#else

typedef struct THX_ATTRIBUTE(may_alias) THStorage {
  THX_STORAGE_FIELDS(real, THStorage)
} THStorage;

#define THX_S THStorage
#define THX_FUNCTION(type, name, parameters, ...) TH_API type THStorage_(name) parameters;
#define THX_ACCESSOR THX_FUNCTION
#include "THStorageTable.h"
#include "../thx_table_end.h"

#endif
