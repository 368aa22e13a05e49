/* Opening a tensor for a kernel. */
#include "kernels/operand.h"

#include <stdlib.h>

static thx_status stage(thx_operand *self, thx_access access) {
  char *device_data = self->data;
  self->data = self->buffer = thx_host_allocate(self->span);
  if (!self->buffer) return thx_fail_allocation(self->span);
  /* Also for an output: the gaps between its elements go back with them. */
  THX_TRY(thx_device_transfer(THX_DEVICE_CPU, self->buffer, self->device, device_data, self->span));
  if (access == THX_WRITE) self->device_data = device_data;
  return THX_OK;
}

static thx_status reach_memory(thx_operand *self, thx_storage *storage, int64_t end,
                               thx_access access) {
  if (storage) THX_TRY(thx_storage_pin(storage));
  self->pinned = storage;
  THX_TRY(thx_storage_check_holds(storage, end));
  if (access == THX_WRITE && storage->read_only) {
    return thx_refuse("the tensor's memory is read-only: write to a clone of it instead");
  }
  int64_t begin = self->geometry.offset << thx_element_shift(self->dtype);
  self->span = end - begin;
  if (self->device == THX_DEVICE_META) return THX_OK;
  THX_TRY(thx_require(storage->data, "storage's data pointer"));
  self->data = (char *)storage->data + begin;
  return THX_OK;
}

thx_status thx_operand_locate(thx_operand *self, const thx_tensor *tensor, thx_access access) {
  int64_t end;
  THX_TRY(thx_tensor_load(tensor, &self->geometry));
  THX_TRY(thx_geometry_measure(&self->geometry, tensor->thx_type, &end));
  self->data = self->device_data = self->buffer = NULL;
  self->pinned = NULL;
  self->dtype = tensor->thx_type;
  self->device = thx_tensor_home(tensor);
  self->numel = thx_geometry_numel(&self->geometry);
  self->span = 0;
  thx_status status = end > 0 ? reach_memory(self, tensor->storage, end, access) : THX_OK;
  self->geometry.offset = 0;
  return status == THX_OK ? THX_OK : thx_operand_close(self, status);
}

thx_status thx_operand_open(thx_operand *self, const thx_tensor *tensor, thx_access access) {
  THX_TRY(thx_operand_locate(self, tensor, access));
  if (THX_LIKELY(!thx_device_is_cuda(self->device)) || !self->data) return THX_OK;
  thx_status status = stage(self, access);
  return status == THX_OK ? THX_OK : thx_operand_close(self, status);
}

thx_status thx_operand_close(thx_operand *self, thx_status status) {
  if (THX_UNLIKELY(self->buffer)) {
    if (self->device_data && status == THX_OK) {
      status = thx_device_transfer(self->device, self->device_data, THX_DEVICE_CPU, self->buffer,
                                   self->span);
    }
    free(self->buffer);
  }
  thx_storage_unpin(self->pinned);
  return status;
}
