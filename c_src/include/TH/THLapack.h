/* LAPACK's routines on plain arrays, for Float and Double. */
#ifndef TH_LAPACK_INC
#define TH_LAPACK_INC

#include "THBlas.h"

#define THLapack_(NAME) TH_CONCAT_4(TH, Real, Lapack_, NAME)

/* Raise an error unless `info` is 0. For a positive one, `format` gets the routine's name, `info`
 * and any further arguments. */
#define THLapackCheck(format, routine, ...) THLapackCheckWithCleanup(format, , routine, __VA_ARGS__)
#define THLapackCheckWithCleanup(format, cleanup, routine, ...)                \
  {                                                                            \
    int thx_info = THX_LAPACK_INFO(__VA_ARGS__, 0);                            \
    if (thx_info != 0) {                                                       \
      cleanup;                                                                 \
      if (thx_info > 0) THError(format, routine, __VA_ARGS__);                 \
      THError("Lapack Error in %s : Illegal Argument %d", routine, -thx_info); \
    }                                                                          \
  }
#define THX_LAPACK_INFO(info, ...) (info)

/* For THX_LENGTH: a column-major matrix, an option's letter, and how many vectors gesvd gives. */
#define THX_COLUMNS(rows, columns, leading) THX_LENGTH(THX_SPAN(columns, rows, leading))
#define THX_IS(letter, capital) (((letter) | 32) == ((capital) | 32))
#define THX_VECTORS(job, all) (THX_IS(job, 'A') ? (all) : THX_IS(job, 'S') ? THMin(m, n) : 0)

#include "thx_generate_save.h"
#include "generic/THLapack.h"
#include "THGenerateFloatTypes.h"
#include "thx_generate_restore.h"

#endif
