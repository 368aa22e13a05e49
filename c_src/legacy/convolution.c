/* The convolutions on plain arrays. */
#include "kernels/convolution/convolve.h"

#include "legacy/raise.h"
#include "TH/THTensorConv.h"
#include "legacy/math_forward.h"

#define CONVOLVE(kind, flips, it, kt, st)                                                    \
  THX_RAISE(thx_convolve_arrays(THX_REAL_DTYPE, THX_##kind, flips, result, THX_WIDEN(alpha), \
                                input, kernel, (int64_t[]){it, ir, ic, kt, kr, kc, st, sr, sc}))
#define THX_CONV_2D_ARRAYS(name, kind, flips) \
  THX_CONV_2D_PROTOTYPE(name, kind) { CONVOLVE(kind, flips, 1, 1, 1); }
#define THX_CONV_3D_ARRAYS(name, kind, flips) \
  THX_CONV_3D_PROTOTYPE(name, kind) { CONVOLVE(kind, flips, it, kt, st); }

#include "TH/generic/THTensorConv.h"
#include "TH/THGenerateAllTypes.h"
