/* Each array has `n` adjacent elements. `out` may be one of the others, but not part of one. */
#ifndef TH_GENERIC_FILE
#define TH_GENERIC_FILE "generic/THVector.h"
#else

TH_API void THVector_(fill)(THX_LENGTH(n) real *out, real value, ptrdiff_t n);
TH_API void THVector_(copy)(THX_LENGTH(n) real *out, THX_LENGTH(n) const real *x, ptrdiff_t n);
TH_API void THVector_(adds)(THX_LENGTH(n) real *out, THX_LENGTH(n) const real *x, real value,
                            ptrdiff_t n);
TH_API void THVector_(muls)(THX_LENGTH(n) real *out, THX_LENGTH(n) const real *x, real value,
                            ptrdiff_t n);
TH_API void THVector_(divs)(THX_LENGTH(n) real *out, THX_LENGTH(n) const real *x, real value,
                            ptrdiff_t n);
/* out = x + scale * y */
TH_API void THVector_(cadd)(THX_LENGTH(n) real *out, THX_LENGTH(n) const real *x,
                            THX_LENGTH(n) const real *y, real scale, ptrdiff_t n);
TH_API void THVector_(cmul)(THX_LENGTH(n) real *out, THX_LENGTH(n) const real *x,
                            THX_LENGTH(n) const real *y, ptrdiff_t n);
TH_API void THVector_(cdiv)(THX_LENGTH(n) real *out, THX_LENGTH(n) const real *x,
                            THX_LENGTH(n) const real *y, ptrdiff_t n);
/* Ignored: the library picks its instructions when it loads. */
TH_API void THVector_(vectorDispatchInit)(void);

#endif
