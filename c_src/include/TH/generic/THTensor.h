/* The struct of one type, and its functions, which THTensorTable.h lists. */
#ifndef TH_GENERIC_FILE
#define TH_GENERIC_FILE "generic/THTensor.h"
#else

typedef struct THX_ATTRIBUTE(may_alias) THTensor {
  THX_TENSOR_FIELDS(THStorage)
} THTensor;

#define THX_T THTensor
#define THX_S THStorage
#define THX_FUNCTION(type, name, parameters, ...) TH_API type THTensor_(name) parameters;
#define THX_ACCESSOR THX_FUNCTION
#include "THTensorTable.h"
#include "../thx_table_end.h"

#endif
