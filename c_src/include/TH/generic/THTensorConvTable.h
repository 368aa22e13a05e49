/* Convolutions of tensors, in the form of THTensorMathTable.h.
 *
 * result = beta * result + alpha * (input convolved with kernel). The result is resized, and if
 * that changes its number of elements it counts as zero. `vf` is "V" for the valid part or "F" for
 * the full one, and `xc` is "X" to correlate or "C" to flip the kernel. docs/convolutions.md says
 * how each function pairs the planes of its input and its kernel. */

// clang-format off
#define THX_CONV(name, letter_1, letter_2, sdepth, ...)                                        \
  THX_MATH(name, (THX_T *result, real beta, real alpha, THX_T *input, THX_T *kernel,           \
                  __VA_ARGS__),                                                                \
           OUT(result), IN(input, kernel), VALUES(beta, alpha),                                \
           .list = &(thx_options){{letter_1, letter_2}, {sdepth, srow, scol}})
#define THX_CONV_2D(name) \
  THX_CONV(name, vf, xc, 1, long srow, long scol, const char *vf, const char *xc)
#define THX_CONV_3D(name) \
  THX_CONV(name, vf, xc, sdepth, long sdepth, long srow, long scol, const char *vf, const char *xc)

THX_CONV_2D(conv2Dmul) THX_CONV_2D(conv2Dcmul) THX_CONV_2D(conv2Dger) THX_CONV_2D(conv2Dmv)
THX_CONV_3D(conv3Dmul) THX_CONV_3D(conv3Dcmul) THX_CONV_3D(conv3Dger) THX_CONV_3D(conv3Dmv)
THX_CONV_2D(conv2Dmm)

/* For the gradient of a kernel: valid correlations whose steps spread out the kernel's elements. */
THX_CONV(conv2DRevger, "V", "X", 1, long srow, long scol)
THX_CONV(conv2DRevgerm, "V", "X", 1, long srow, long scol)
THX_CONV(conv3DRevger, "V", "X", sdepth, long sdepth, long srow, long scol)
    // clang-format on
