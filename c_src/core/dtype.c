/* The public view of the element-type table. */
#include "core/dtype.h"

size_t thx_dtype_size(thx_dtype dtype) {
  return (unsigned)dtype < THX_DTYPE_COUNT ? (size_t)thx_element_size(dtype) : 0;
}

const char *thx_dtype_name(thx_dtype dtype) {
#define NAME_ENTRY(name, shift) [THX_DTYPE_##name] = #name,
  static const char *const names[] = {THX_DTYPE_LIST(NAME_ENTRY)};
  return (unsigned)dtype < THX_DTYPE_COUNT ? names[dtype] : NULL;
}
