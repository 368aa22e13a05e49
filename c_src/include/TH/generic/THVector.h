/* Each array has `n` adjacent elements. `out` may be one of the others, but not part of one. */
#ifndef TH_GENERIC_FILE
#define TH_GENERIC_FILE "generic/THVector.h"
#else

TH_API void THVector_(fill)(real *out, real value, ptrdiff_t n);
TH_API void THVector_(copy)(real *out, const real *x, ptrdiff_t n);
TH_API void THVector_(adds)(real *out, const real *x, real value, ptrdiff_t n);
TH_API void THVector_(muls)(real *out, const real *x, real value, ptrdiff_t n);
TH_API void THVector_(divs)(real *out, const real *x, real value, ptrdiff_t n);
/* out = x + scale * y */
TH_API void THVector_(cadd)(real *out, const real *x, const real *y, real scale, ptrdiff_t n);
TH_API void THVector_(cmul)(real *out, const real *x, const real *y, ptrdiff_t n);
TH_API void THVector_(cdiv)(real *out, const real *x, const real *y, ptrdiff_t n);
/* Ignored: the library picks its instructions when it loads. */
TH_API void THVector_(vectorDispatchInit)(void);

#endif
