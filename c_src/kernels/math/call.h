/* One request in progress. An implementation finds its inputs open, and checks them. It then takes
 * its scratch memory and opens its outputs, and after that it cannot fail. Whatever it returns,
 * the call releases everything, and after a failure it gives the outputs their old shapes back. */
#ifndef THX_KERNELS_MATH_CALL_H
#define THX_KERNELS_MATH_CALL_H

#include "kernels/math/request.h"
#include "kernels/math/stream.h"

/* What undoes the resize of an output. */
typedef struct {
  bool pending;
  thx_geometry geometry;
  int64_t nbytes;     /* of the storage, or -1 if there was none */
  thx_storage *spare; /* holds the storage's old memory, if it was moved to grow */
} thx_undo;

/* Operands have TH's shapes: an empty one has rank 0, and a scalar is [1]. The stride of a
 * dimension of size 1 is 0. */
typedef struct {
  const thx_request *request;
  int variant;
  thx_wide answer;
  int input_count, output_count;
  thx_operand *in, out[THX_MAX_OUTPUTS];
  /* Bit i: the work reads each element of in[i] only to write the same element of out[0], so the
   * two may be one view. */
  unsigned in_step;
  /* The work updates out[0] one element after another, so several elements may share an address. */
  bool accumulates;

  int open_outputs;
  union thx_scratch *scratch;
  thx_undo undo[THX_MAX_OUTPUTS];
  thx_operand inline_inputs[3];
} thx_call;

THX_MUST_CHECK thx_status thx_call_open_inputs(thx_call *self, int count,
                                               const thx_tensor *const *tensors);
THX_MUST_CHECK thx_status thx_call_end(thx_call *self, thx_status status);

/* Room for `count` items, until the end of the call. NULL on failure. */
void *thx_call_scratch(thx_call *self, int64_t count, int64_t item_size);
/* The elements of `operand` in row-major order, in scratch memory. NULL on failure. */
void *thx_call_gather(thx_call *self, const thx_operand *operand, thx_dtype as);

/* These open all outputs. Inputs that overlap one move to a snapshot, so streams and views of the
 * inputs must be made again afterwards. A size that is not positive, or rank 0, means empty. */
THX_MUST_CHECK thx_status thx_call_output(thx_call *self, int rank, const int64_t *size);
THX_MUST_CHECK thx_status thx_call_output_like(thx_call *self, const thx_operand *like);
/* The shape of `like`, with `length` in `dim`. */
THX_MUST_CHECK thx_status thx_call_output_along(thx_call *self, const thx_operand *like, int dim,
                                                int64_t length);
/* The shape of in[0] without the request's dim, which the operands keep at size 1 regardless. */
THX_MUST_CHECK thx_status thx_call_output_reduced(thx_call *self);
THX_MUST_CHECK thx_status thx_call_output_listed(thx_call *self);
THX_MUST_CHECK thx_status thx_call_output_in_place(thx_call *self);
/* For outputs that differ in shape: give each one its shape, then open them all in place. With a
 * NULL `stride`, an output that has the sizes already keeps its strides. */
THX_MUST_CHECK thx_status thx_call_shape_output(thx_call *self, int which, int rank,
                                                const int64_t *size, const int64_t *stride);

/* The request's list of sizes. They end at the first 0 or -1. */
THX_MUST_CHECK thx_status thx_call_listed_shape(const thx_call *self, thx_geometry *shape);

static inline bool thx_have_same_shape(const thx_operand *first, const thx_operand *second) {
  return thx_geometry_has_sizes(&first->geometry, second->geometry.rank, second->geometry.size);
}

static inline thx_text thx_shape_text(const thx_operand *self) {
  return thx_list_text(self->geometry.rank, self->geometry.size);
}

/* One of the request's values that is an element of its dtype, as a double. */
static inline double thx_call_real(const thx_call *self, int which) {
  thx_wide value = self->request->values[which];
  return thx_is_floating(self->request->dtype) ? value.floating : (double)value.integer;
}

THX_MUST_CHECK thx_status thx_check_dim(const thx_operand *self, int dim);
THX_MUST_CHECK thx_status thx_check_rank(const thx_operand *self, int rank, const char *what);
THX_MUST_CHECK thx_status thx_check_not_empty(const thx_operand *self);
THX_MUST_CHECK thx_status thx_check_same_count(const thx_operand *first, const thx_operand *second);

#endif
