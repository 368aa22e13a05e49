/* THLapack. */
#include "kernels/lapack/routine.h"

#include "legacy/raise.h"
#include "TH/THLapack.h"
#include "TH/THStorage.h"

#define CALL(name, ...) \
  THX_RAISE(            \
      thx_lapack_call(THX_LAPACK_##name, THX_REAL_DTYPE, THX_LAPACK_ARGUMENTS(__VA_ARGS__), info))
#define WANTS_VECTORS(job) (thx_letter_is(job, 'A') || thx_letter_is(job, 'S'))

#define TH_GENERIC_FILE "legacy/generic/lapack.h"
#include "TH/THGenerateFloatTypes.h"
