/* Arithmetic on plain arrays, for Torch7's seven types. */
#ifndef TH_VECTOR_INC
#define TH_VECTOR_INC

#include "THGeneral.h"

#define THVector_(NAME) TH_CONCAT_4(TH, Real, Vector_, NAME)

#include "thx_generate_save.h"
#include "generic/THVector.h"
#include "THGenerateAllTypes.h"
#include "thx_generate_restore.h"

#endif
