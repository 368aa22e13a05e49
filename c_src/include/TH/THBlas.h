/* BLAS routines on plain arrays, for Torch7's seven types. */
#ifndef TH_BLAS_INC
#define TH_BLAS_INC

#include "THGeneral.h"

#define THBlas_(NAME) TH_CONCAT_4(TH, Real, Blas_, NAME)

/* THX_LENGTH for BLAS's arrays. A matrix is rows x columns once `trans` has been applied. */
#define THX_AS_IS(trans) ((trans) == 'n' || (trans) == 'N')
#define THX_SPAN(runs, run, step) ((runs) > 0 && (run) > 0 ? ((runs) - 1) * (step) + (run) : 0)
#define THX_VECTOR(count, step) THX_LENGTH(THX_SPAN(count, 1, step))
#define THX_MATRIX(trans, rows, columns, step) \
  THX_LENGTH(THX_AS_IS(trans) ? THX_SPAN(columns, rows, step) : THX_SPAN(rows, columns, step))

#include "thx_generate_save.h"
#include "generic/THBlas.h"
#include "THGenerateAllTypes.h"
#include "thx_generate_restore.h"

#endif
