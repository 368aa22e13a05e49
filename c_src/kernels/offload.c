/* Jobs for the backend, and the copies and fills that become one. */
#include "kernels/offload.h"

#include <stdlib.h>

#include "kernels/copy.h"

static thx_status accept_if(bool condition) { return condition ? THX_OK : THX_DECLINED; }

/* ---- Jobs ---- */

void thx_job_begin(thx_job *self) {
  self->count = self->tensor_count = 0;
  self->has_result = false;
  self->operands = self->inline_operands;
  self->tensors = self->inline_tensors;
}

thx_status thx_job_reserve(thx_job *self, int tensor_count) {
  if (tensor_count <= THX_JOB_TENSORS) return THX_OK;
  size_t count = (size_t)tensor_count + THX_JOB_NUMBERS;
  size_t nbytes = count * (sizeof *self->tensors + sizeof *self->operands);
  thx_job_tensor *tensors = malloc(nbytes);
  if (!tensors) return thx_fail_allocation(nbytes);
  self->tensors = tensors;
  self->operands = (thx_backend_operand *)(tensors + count);
  return THX_OK;
}

/* Opens the next tensor. As in TH, a scalar has size [1], and an empty tensor [0]. */
static thx_status locate(thx_job *self, const thx_tensor *tensor, thx_access access) {
  thx_job_tensor *next = &self->tensors[self->tensor_count];
  thx_geometry *geometry = &next->operand.geometry;
  THX_TRY(accept_if(thx_operand_locate(&next->operand, tensor, access) == THX_OK));
  next->snapshot = NULL;
  self->tensor_count++;
  if (next->operand.numel == 0 || geometry->rank == 0) {
    geometry->rank = 1;
    geometry->size[0] = next->operand.numel;
  }
  for (int d = 0; d < geometry->rank; d++) {
    if (geometry->size[d] <= 1) geometry->stride[d] = 1; /* it could be anything */
  }
  return THX_OK;
}

static thx_status close_last(thx_job *self, thx_status status) {
  thx_job_tensor *last = &self->tensors[--self->tensor_count];
  status = thx_operand_close(&last->operand, status);
  thx_tensor_free(last->snapshot);
  return status;
}

static void publish(thx_job *self, const thx_operand *operand) {
  const thx_geometry *geometry = &operand->geometry;
  self->operands[self->count++] =
      (thx_backend_operand){operand->dtype, operand->device, operand->data,   operand->span,
                            geometry->rank, geometry->size,  geometry->stride};
}

/* True only if no two elements share memory: each stride steps over all the smaller ones. */
static bool is_plainly_distinct(const thx_geometry *self) {
  for (int d = 0; d < self->rank; d++) {
    int64_t reach = 0;
    for (int other = 0; other < self->rank; other++) {
      if (other != d && self->stride[other] <= self->stride[d]) {
        reach += (self->size[other] - 1) * self->stride[other];
      }
    }
    if (self->size[d] > 1 && self->stride[d] <= reach) return false;
  }
  return true;
}

static bool is_same_view(const thx_operand *first, const thx_operand *second) {
  const thx_geometry *a = &first->geometry, *b = &second->geometry;
  if (first->data != second->data || first->dtype != second->dtype) return false;
  for (int d = 0; d < a->rank; d++) {
    if (a->size[d] > 1 && a->stride[d] != b->stride[d]) return false;
  }
  return true;
}

/* Gives the operands one shape, keeping the order of their elements, if the strides allow it. */
static bool take_shape_of(thx_operand *self, const thx_operand *other) {
  const thx_geometry *shape = &other->geometry;
  return thx_geometry_has_sizes(&self->geometry, shape->rank, shape->size) ||
         thx_geometry_view(&self->geometry, shape->rank, shape->size);
}

thx_status thx_job_add_result(thx_job *self, thx_tensor *tensor) {
  thx_operand *result = &self->tensors[0].operand;
  THX_TRY(locate(self, tensor, THX_WRITE));
  self->has_result = true;
  publish(self, result);
  return accept_if(is_plainly_distinct(&result->geometry));
}

static bool can_read_in_place(const thx_job *self, thx_operand *input, bool in_step) {
  const thx_operand *first = &self->tensors[0].operand;
  if (in_step && !take_shape_of(input, first)) return false;
  bool overlaps = input->device == first->device && thx_operands_may_overlap(first, input);
  return !self->has_result || !overlaps || (in_step && is_same_view(first, input));
}

static thx_status replace_by_snapshot(thx_job *self, const thx_tensor *tensor, thx_dtype dtype) {
  thx_tensor *snapshot =
      thx_tensor_clone(tensor, dtype, thx_tensor_home(tensor), THX_FORMAT_CONTIGUOUS, NULL);
  if (!snapshot) return thx_error_status();
  thx_status status = close_last(self, THX_OK);
  if (status == THX_OK) status = locate(self, snapshot, THX_READ);
  if (status != THX_OK) return thx_tensor_free(snapshot), status;
  self->tensors[self->tensor_count - 1].snapshot = snapshot;
  return THX_OK;
}

thx_status thx_job_add_input(thx_job *self, const thx_tensor *tensor, bool in_step) {
  thx_operand *input = &self->tensors[self->tensor_count].operand;
  THX_TRY(locate(self, tensor, THX_READ));
  THX_TRY(accept_if(!in_step || input->numel == self->tensors[0].operand.numel));
  if (!can_read_in_place(self, input, in_step)) {
    THX_TRY(replace_by_snapshot(self, tensor, tensor->thx_type));
    THX_TRY(accept_if(can_read_in_place(self, input, in_step)));
  }
  publish(self, input);
  return THX_OK;
}

void thx_job_add_number(thx_job *self, bool is_floating, void *number) {
  self->operands[self->count++] = thx_number_operand(is_floating, number);
}

static bool backend_runs_jobs(void) {
  const thx_backend *backend = thx_backend_current();
  return backend && backend->run;
}

thx_status thx_job_run(thx_job *self, const char *name) {
  const thx_backend *backend = thx_backend_current();
  THX_TRY(accept_if(backend && backend->run));
  for (int i = 0; i < self->tensor_count; i++) {
    const thx_operand *tensor = &self->tensors[i].operand;
    THX_TRY(accept_if(tensor->data && thx_device_is_cuda(tensor->device) &&
                      tensor->device < backend->device_count));
  }
  return backend->run(backend->context, name, self->count, self->operands);
}

thx_status thx_job_end(thx_job *self, thx_status status) {
  while (self->tensor_count > 0) status = close_last(self, status);
  if (self->tensors != self->inline_tensors) free(self->tensors);
  return status;
}

/* ---- Copies and fills ---- */

static thx_status copy_on_device(thx_job *job, thx_tensor *self, const thx_tensor *source,
                                 bool flat) {
  const thx_operand *to = &job->tensors[0].operand, *from = &job->tensors[1].operand;
  THX_TRY(accept_if(backend_runs_jobs() && self->thx_type < THX_DTYPE_ComplexFloat &&
                    source->thx_type < THX_DTYPE_ComplexFloat));
  THX_TRY(thx_job_add_result(job, self));
  THX_TRY(thx_job_add_input(job, source, true));
  THX_TRY(accept_if(flat || !job->tensors[1].snapshot)); /* PyTorch refuses some overlaps */
  if (to->device == from->device && to->data == from->data) return THX_OK;
  return thx_job_run(job, "copy");
}

/* Between the host and a device, into a contiguous tensor. */
static thx_status transfer(thx_job *job, thx_tensor *self, const thx_tensor *source) {
  const thx_operand *to = &job->tensors[0].operand, *from = &job->tensors[1].operand;
  THX_TRY(accept_if(thx_tensor_is_contiguous(self, THX_FORMAT_CONTIGUOUS)));
  THX_TRY(locate(job, self, THX_WRITE));
  THX_TRY(locate(job, source, THX_READ));
  THX_TRY(accept_if(to->data && from->data && to->numel == from->numel));
  if (to->dtype != from->dtype || !thx_tensor_is_contiguous(source, THX_FORMAT_CONTIGUOUS)) {
    THX_TRY(accept_if(from->device == THX_DEVICE_CPU));
    THX_TRY(replace_by_snapshot(job, source, to->dtype));
  }
  return thx_device_transfer(to->device, to->data, from->device, from->data, to->span);
}

thx_status thx_offload_copy(thx_tensor *self, const thx_tensor *source, bool flat) {
  THX_TRY(accept_if(self && source));
  thx_shape ours = thx_tensor_shape(self), theirs = thx_tensor_shape(source);
  thx_tensor *expanded = NULL;
  if (!flat && (ours.rank != theirs.rank || !thx_lists_equal(ours.rank, ours.size, theirs.size))) {
    source = expanded = thx_tensor_expand(source, ours.rank, ours.size);
    THX_TRY(accept_if(expanded));
  }
  thx_job job;
  thx_job_begin(&job);
  thx_status status = thx_tensor_is_cuda(self) && thx_tensor_is_cuda(source)
                          ? copy_on_device(&job, self, source, flat)
                          : transfer(&job, self, source);
  thx_tensor_free(expanded);
  return thx_job_end(&job, status);
}

static thx_status fill(thx_job *job, thx_tensor *self, thx_dtype dtype, const void *value) {
  thx_dtype own = self->thx_type;
  bool is_floating = own > THX_DTYPE_Long && own != THX_DTYPE_Bool;
  char element[THX_MAX_ELEMENT_SIZE];
  int64_t wide;
  THX_TRY(accept_if(own < THX_DTYPE_ComplexFloat));
  THX_TRY(thx_job_add_result(job, self));
  thx_elements_cast(own, element, dtype, value, 1);
  thx_elements_cast(is_floating ? THX_DTYPE_Double : THX_DTYPE_Long, &wide, own, element, 1);
  thx_job_add_number(job, is_floating, &wide);
  return thx_job_run(job, "fill");
}

thx_status thx_offload_fill(thx_tensor *self, thx_dtype dtype, const void *value) {
  thx_job job;
  thx_job_begin(&job);
  return thx_job_end(&job, fill(&job, self, dtype, value));
}
