/* Convolutions on plain arrays. Those on tensors are in generic/THTensorConvTable.h. */
#ifndef TH_TENSOR_CONV_INC
#define TH_TENSOR_CONV_INC

#include "THTensor.h"

/* The result's size along one axis. */
#define THX_VALID_SIZE(i, k, s) ((s) > 0 ? ((i) - (k)) / (s) + 1 : 0)
#define THX_FULL_SIZE(i, k, s) (((i)-1) * (s) + (k))
#define THX_DILATED_SIZE(i, k, s) ((i) - ((k)-1) * (s))
#define THX_PLANE_SIZE(kind) THX_##kind##_SIZE(ir, kr, sr) * THX_##kind##_SIZE(ic, kc, sc)

// clang-format off
#define THX_CONV_2D_PROTOTYPE(name, kind)                                             \
  void THTensor_(name)(THX_LENGTH(THX_PLANE_SIZE(kind)) real *result, real alpha,     \
                       THX_LENGTH(ir * ic) real *input, long ir, long ic,             \
                       THX_LENGTH(kr * kc) real *kernel, long kr, long kc, long sr, long sc)
#define THX_CONV_3D_PROTOTYPE(name, kind)                                                    \
  void THTensor_(name)(                                                                      \
      THX_LENGTH(THX_##kind##_SIZE(it, kt, st) * THX_PLANE_SIZE(kind)) real *result,         \
      real alpha, THX_LENGTH(it * ir * ic) real *input, long it, long ir, long ic,           \
      THX_LENGTH(kt * kr * kc) real *kernel, long kt, long kr, long kc, long st, long sr, long sc)
// clang-format on

#define THX_CONV_2D_ARRAYS(name, kind, flips) TH_API THX_CONV_2D_PROTOTYPE(name, kind);
#define THX_CONV_3D_ARRAYS(name, kind, flips) TH_API THX_CONV_3D_PROTOTYPE(name, kind);
#include "thx_generate_save.h"
#include "generic/THTensorConv.h"
#include "THGenerateAllTypes.h"
#include "thx_generate_restore.h"
#undef THX_CONV_2D_ARRAYS
#undef THX_CONV_3D_ARRAYS

#endif
