/* Casts between runs of adjacent elements. */
#include "kernels/cast_element.h"
#include "kernels/copy.h"

THX_ALWAYS_INLINE void cast_run(thx_dtype to_dtype, char *restrict to, thx_dtype from_dtype,
                                const char *restrict from, int64_t count) {
  for (int64_t i = 0; i < count; i++) {
    thx_element_cast(to_dtype, to + i * thx_element_size(to_dtype), from_dtype,
                     from + i * thx_element_size(from_dtype));
  }
}

THX_ALWAYS_INLINE void cast_from(thx_dtype to_dtype, char *to, thx_dtype from_dtype,
                                 const char *from, int64_t count) {
  if (to_dtype == from_dtype) {
    memcpy(to, from, (size_t)(count * thx_element_size(to_dtype)));
    return;
  }
  switch (to_dtype) {
#define CASE(name, shift)                                    \
  case THX_DTYPE_##name:                                     \
    cast_run(THX_DTYPE_##name, to, from_dtype, from, count); \
    break;
    THX_DTYPE_LIST(CASE)
#undef CASE
  }
}

void thx_elements_cast(thx_dtype to_dtype, void *to, thx_dtype from_dtype, const void *from,
                       int64_t count) {
  if (count <= 0) return;
  switch (from_dtype) {
#define CASE(name, shift)                                   \
  case THX_DTYPE_##name:                                    \
    cast_from(to_dtype, to, THX_DTYPE_##name, from, count); \
    break;
    THX_DTYPE_LIST(CASE)
#undef CASE
  }
}
