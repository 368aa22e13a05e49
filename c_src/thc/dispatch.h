/* Where THC's math runs: on the device if the backend takes it, and otherwise through the host. */
#ifndef THX_THC_DISPATCH_H
#define THX_THC_DISPATCH_H

#include "thc/current.h"

#include "kernels/math/request.h"

/* As thx_math_run, but the generator only marks the operation as random: it is not used. */
THX_MUST_CHECK thx_status thx_cuda_math(const thx_request *request, thx_wide *answer);

static inline thx_wide thx_wide_half(half value) {
  return (thx_wide){.floating = TH_half2float(value)};
}
static inline half thx_narrow_half(thx_wide wide) { return TH_float2half((float)wide.floating); }

/* To and from a thx_wide, for every element type of THC. */
// clang-format off
#define THX_WIDEN(value)                                                                     \
  _Generic(value, half: thx_wide_half, float: thx_wide_floating, double: thx_wide_floating, \
           default: thx_wide_integer)(value)
#define THX_NARROW(type, wide)                                                  \
  _Generic((type){0}, half: thx_narrow_half(wide), float: (float)(wide).floating, \
           double: (wide).floating, default: (wide).integer)
// clang-format on

#include "legacy/math_forward.h" /* after THX_WIDEN, which it would define without half */

#endif
