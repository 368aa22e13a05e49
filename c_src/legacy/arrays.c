/* THBlas and THVector. */
#include "kernels/math/arrays.h"

#include "legacy/raise.h"
#include "TH/THBlas.h"
#include "TH/THStorage.h"
#include "TH/THVector.h"
#include "legacy/math_forward.h"

#define ARRAY(data, stride) ((thx_array){data, stride})
#define MATRIX(data, leading, layout) ((thx_array_matrix){data, leading, layout})
/* A column vector is a transposed row, whose leading dimension is its increment. */
#define COLUMN(data, increment) MATRIX(data, increment, 't')
#define MAP(formula, n, out, value, count, ...)                                  \
  THX_RAISE(thx_arrays_map(THX_FORMULA_##formula, THX_REAL_DTYPE, n, out, count, \
                           (thx_array[]){__VA_ARGS__}, THX_WIDEN(value)))

#define TH_GENERIC_FILE "legacy/generic/arrays.h"
#include "TH/THGenerateAllTypes.h"
