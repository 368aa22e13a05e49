/* Casts between runs of adjacent elements. */
#include "kernels/cast_element.h"
#include "kernels/copy.h"
#include "kernels/copy_kernels.h"

THX_DEFINE_CAST(extern, thx_cast_portable, thx_run_cast, )

void thx_elements_cast(thx_dtype to_dtype, void *to, thx_dtype from_dtype, const void *from,
                       int64_t count) {
  if (count <= 0) return;
  if (to_dtype == from_dtype) {
    thx_kernels->copy(to, from, count * thx_element_size(to_dtype));
  } else {
    thx_kernels->cast(to_dtype, to, from_dtype, from, count);
  }
}
