/* BLAS routines on plain arrays, for Torch7's seven types. */
#ifndef TH_BLAS_INC
#define TH_BLAS_INC

#include "THGeneral.h"

#define THBlas_(NAME) TH_CONCAT_4(TH, Real, Blas_, NAME)

#include "thx_generate_save.h"
#include "generic/THBlas.h"
#include "THGenerateAllTypes.h"
#include "thx_generate_restore.h"

#endif
