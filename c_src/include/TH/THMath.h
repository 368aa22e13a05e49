/* Scalar functions that libm lacks, for double and, with an f, for float. */
#ifndef TH_MATH_INC
#define TH_MATH_INC

#include "THGeneral.h"

#ifndef THX_PROTOTYPES_ONLY
#define THX_SCALAR_FUNCTIONS(T, f)                                    \
  static inline T TH_sigmoid##f(T x) { return 1 / (1 + exp##f(-x)); } \
  static inline T TH_frac##f(T x) { return x - trunc##f(x); }         \
  static inline T TH_rsqrt##f(T x) { return 1 / sqrt##f(x); }         \
  static inline T TH_lerp##f(T from, T to, T weight) { return from + weight * (to - from); }
THX_SCALAR_FUNCTIONS(double, )
THX_SCALAR_FUNCTIONS(float, f)
#undef THX_SCALAR_FUNCTIONS
#endif

#endif
