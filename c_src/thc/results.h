/* Giving results on the device their new shapes, in a way that a failure can undo. */
#ifndef THX_THC_RESULTS_H
#define THX_THC_RESULTS_H

#include "kernels/offload.h"

/* Below, `dropped` is the dimension that a reduction drops, or this. A result that still has that
 * dimension, at size 1, loses it and keeps its other strides, as in TH. */
enum { THX_NO_DIM = -1 };

/* False if the tensor is empty. A scalar has size [1]. */
bool thx_load_th_shape(const thx_tensor *tensor, thx_geometry *shape);

/* Resizes `result` to the sizes of `shape`, and has `write` fill it or a tensor that stands in. */
THX_MUST_CHECK thx_status thx_result_write(thx_tensor *result, const thx_geometry *shape,
                                           int dropped,
                                           thx_status (*write)(thx_tensor *, const void *context),
                                           const void *context);

/* Whether no element of the results is read-only or shared. */
bool thx_results_are_writable(int count, thx_tensor *const *results);
/* Resizes each result as its computed tensor, and copies that into it. */
THX_MUST_CHECK thx_status thx_results_deliver(int count, thx_tensor *const *results,
                                              thx_tensor *const *computed, int dropped);

#endif
