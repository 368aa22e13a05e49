/* The functions that the table of operations names, and their variants. */
#ifndef THX_KERNELS_MATH_IMPLEMENTATIONS_H
#define THX_KERNELS_MATH_IMPLEMENTATIONS_H

#include "kernels/math/call.h"

#define THX_DECLARE_IMPLEMENTATION(name, function, ...) \
  THX_MUST_CHECK thx_status thx_math_##function(thx_call *call);
THX_OPERATIONS(THX_DECLARE_IMPLEMENTATION)
#undef THX_DECLARE_IMPLEMENTATION

typedef enum {
  THX_SUM,
  THX_PRODUCT,
  THX_MAXIMUM,
  THX_MINIMUM,
  THX_MEAN,
  THX_NORM,
  THX_VARIANCE,
  THX_DEVIATION,
  THX_ALL,
  THX_ANY
} thx_reduction;
enum { THX_WHOLE, THX_BY_ROW };
enum { THX_SORT, THX_TOP, THX_KTH, THX_MEDIAN, THX_MODE };
enum { THX_ASSIGN, THX_ADD };
enum { THX_MM, THX_MV, THX_OUTER, THX_SUMMED_MM, THX_BATCHED_MM };
enum {
  THX_PLANES_mul,
  THX_PLANES_cmul,
  THX_PLANES_ger,
  THX_PLANES_mv,
  THX_PLANES_mm,
  THX_PLANES_Revger,
  THX_PLANES_Revgerm
};
enum { THX_CLOSED, THX_HALF_OPEN };
enum { THX_LINEAR, THX_LOGARITHMIC };
enum { THX_LOWER, THX_UPPER };
enum { THX_MEANS = 1, THX_SPREADS = 2 };

#endif
