/* Running work on a cuda device, instead of staging it through the host.
 *
 * This is only ever a short cut. It takes the calls that are plainly valid, and answers
 * THX_DECLINED to all others, whose checks and messages stay with the host's kernels. */
#ifndef THX_KERNELS_OFFLOAD_H
#define THX_KERNELS_OFFLOAD_H

#include "kernels/operand.h"

enum { THX_DECLINED = THX_ERROR_UNSUPPORTED, THX_JOB_TENSORS = 4, THX_JOB_NUMBERS = 4 };

static inline bool thx_tensor_is_cuda(const thx_tensor *self) {
  return self && thx_device_is_cuda(thx_tensor_home(self));
}

/* If either tensor is on a cuda device, returns the status of `attempt` unless that declines. */
#define THX_OFFLOAD(first, second, attempt)                                      \
  do {                                                                           \
    if (THX_UNLIKELY(thx_tensor_is_cuda(first) || thx_tensor_is_cuda(second))) { \
      thx_status offloaded_ = (attempt);                                         \
      if (offloaded_ != THX_DECLINED) return offloaded_;                         \
    }                                                                            \
  } while (0)

/* With `flat`, the shapes may differ, as in TH. */
THX_MUST_CHECK thx_status thx_offload_copy(thx_tensor *self, const thx_tensor *source, bool flat);
THX_MUST_CHECK thx_status thx_offload_fill(thx_tensor *self, thx_dtype dtype, const void *value);

/* `number` is a double or an int64_t. */
static inline thx_backend_operand thx_number_operand(bool is_floating, void *number) {
  return (thx_backend_operand){.dtype = is_floating ? THX_DTYPE_Double : THX_DTYPE_Long,
                               .device = THX_DEVICE_CPU,
                               .data = number,
                               .nbytes = sizeof(int64_t)};
}

typedef struct {
  thx_operand operand;
  thx_tensor *snapshot; /* a contiguous copy, if that is what `operand` describes */
} thx_job_tensor;

/* The operands of one call of the backend, as they are put together. */
typedef struct {
  int count, tensor_count;
  bool has_result; /* whether the first tensor is written */
  thx_backend_operand *operands;
  thx_job_tensor *tensors;
  thx_backend_operand inline_operands[THX_JOB_TENSORS + THX_JOB_NUMBERS];
  thx_job_tensor inline_tensors[THX_JOB_TENSORS];
} thx_job;

/* Begin a job, add its operands in their order, and always end it. */
void thx_job_begin(thx_job *self);
/* Call this first if there are more than THX_JOB_TENSORS. */
THX_MUST_CHECK thx_status thx_job_reserve(thx_job *self, int tensor_count);
THX_MUST_CHECK thx_status thx_job_add_result(thx_job *self, thx_tensor *tensor);
/* If `in_step`, it takes the shape of the job's first tensor, and may be the very same view. One
 * whose strides do not allow that shape, or that overlaps the result, is copied on the device. */
THX_MUST_CHECK thx_status thx_job_add_input(thx_job *self, const thx_tensor *tensor, bool in_step);
/* `number` must last until the job has run. */
void thx_job_add_number(thx_job *self, bool is_floating, void *number);
/* Calls the backend's `run`. */
THX_MUST_CHECK thx_status thx_job_run(thx_job *self, const char *name);
/* Returns `status`. */
THX_MUST_CHECK thx_status thx_job_end(thx_job *self, thx_status status);

#endif
