/* Convolutions of one plane, on plain row-major arrays: result += alpha * (input with kernel).
 *
 * The i, k and s arguments are the input's sizes, the kernel's sizes and the steps, in depth (t),
 * rows (r) and columns (c). All must be positive. The result must not overlap the other arrays. */
#ifndef TH_GENERIC_FILE
#define TH_GENERIC_FILE "generic/THTensorConv.h"
#else

/* The includer defines these two as a declaration or a definition. */
// clang-format off
THX_CONV_2D_ARRAYS(validXCorr2Dptr, VALID, 0)      THX_CONV_3D_ARRAYS(validXCorr3Dptr, VALID, 0)
THX_CONV_2D_ARRAYS(validConv2Dptr, VALID, 1)       THX_CONV_3D_ARRAYS(validConv3Dptr, VALID, 1)
THX_CONV_2D_ARRAYS(fullXCorr2Dptr, FULL, 0)        THX_CONV_3D_ARRAYS(fullXCorr3Dptr, FULL, 0)
THX_CONV_2D_ARRAYS(fullConv2Dptr, FULL, 1)         THX_CONV_3D_ARRAYS(fullConv3Dptr, FULL, 1)
THX_CONV_2D_ARRAYS(validXCorr2DRevptr, DILATED, 0) THX_CONV_3D_ARRAYS(validXCorr3DRevptr, DILATED, 0)
// clang-format on

#endif
