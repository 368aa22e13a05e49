/* Jobs for the backend, and the copies and fills that become one. */
#include "kernels/offload.h"

#include "kernels/copy.h"

static thx_status accept_if(bool condition) { return condition ? THX_OK : THX_DECLINED; }

/* ---- Jobs ---- */

static thx_status locate(thx_job *self, const thx_tensor *tensor, thx_access access) {
  thx_operand *operand = &self->tensors[self->tensor_count];
  THX_TRY(accept_if(thx_operand_locate(operand, tensor, access) == THX_OK));
  self->tensor_count++;
  for (int d = 0; d < operand->geometry.rank; d++) {
    if (operand->geometry.size[d] == 1) operand->geometry.stride[d] = 1; /* it could be anything */
  }
  return accept_if(operand->data);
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
  return self->numel == other->numel &&
         (thx_geometry_has_sizes(&self->geometry, shape->rank, shape->size) ||
          thx_geometry_view(&self->geometry, shape->rank, shape->size));
}

thx_status thx_job_add_result(thx_job *self, thx_tensor *tensor) {
  THX_TRY(locate(self, tensor, THX_WRITE));
  self->has_result = true;
  publish(self, &self->tensors[0]);
  return accept_if(is_plainly_distinct(&self->tensors[0].geometry));
}

thx_status thx_job_add_input(thx_job *self, const thx_tensor *tensor, bool in_step) {
  thx_operand *first = &self->tensors[0], *input = &self->tensors[self->tensor_count];
  THX_TRY(locate(self, tensor, THX_READ));
  if (in_step) THX_TRY(accept_if(take_shape_of(input, first)));
  publish(self, input);
  bool overlaps = input->device == first->device && thx_operands_may_overlap(first, input);
  return accept_if(!self->has_result || !overlaps || (in_step && is_same_view(first, input)));
}

void thx_job_add_number(thx_job *self, bool is_floating, void *number) {
  self->operands[self->count++] = (thx_backend_operand){
      .dtype = is_floating ? THX_DTYPE_Double : THX_DTYPE_Long,
      .device = THX_DEVICE_CPU,
      .data = number,
      .nbytes = sizeof(int64_t),
  };
}

thx_status thx_job_run(thx_job *self, const char *name) {
  const thx_backend *backend = thx_backend_current();
  THX_TRY(accept_if(backend && backend->run));
  for (int i = 0; i < self->tensor_count; i++) {
    thx_device device = self->tensors[i].device;
    THX_TRY(accept_if(thx_device_is_cuda(device) && device < backend->device_count));
  }
  return backend->run(backend->context, name, self->count, self->operands);
}

thx_status thx_job_end(thx_job *self, thx_status status) {
  for (int i = 0; i < self->tensor_count; i++) {
    status = thx_operand_close(&self->tensors[i], status);
  }
  return status;
}

/* ---- Copies and fills ---- */

static thx_status copy(thx_job *job, thx_tensor *self, const thx_tensor *source, bool flat) {
  const thx_operand *to = &job->tensors[0], *from = &job->tensors[1];
  THX_TRY(accept_if(self && source && self->thx_type < THX_DTYPE_ComplexFloat &&
                    source->thx_type < THX_DTYPE_ComplexFloat));
  thx_shape ours = thx_tensor_shape(self), theirs = thx_tensor_shape(source);
  THX_TRY(thx_job_add_result(job, self));
  THX_TRY(thx_job_add_input(job, source, true));
  THX_TRY(accept_if(
      flat || (ours.rank == theirs.rank && thx_lists_equal(ours.rank, ours.size, theirs.size))));
  if (to->device == from->device && to->data == from->data) return THX_OK;
  return thx_job_run(job, "copy");
}

thx_status thx_offload_copy(thx_tensor *self, const thx_tensor *source, bool flat) {
  thx_job job = {0};
  return thx_job_end(&job, copy(&job, self, source, flat));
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
  thx_job job = {0};
  return thx_job_end(&job, fill(&job, self, dtype, value));
}
