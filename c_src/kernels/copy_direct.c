#include "kernels/copy_direct.h"

#include "kernels/copy.h"
#include "kernels/copy_kernels.h"
#include "kernels/copy_plan.h"

/* The elements of a contiguous tensor. */
typedef struct {
  thx_storage *storage;
  thx_shape shape;
  int64_t numel, nbytes, end;
  char *data; /* once pinned */
} run;

THX_ALWAYS_INLINE bool find_run(run *self, const thx_tensor *tensor) {
  if (!tensor || !tensor->storage || tensor->storage->device == THX_DEVICE_META) return false;
  thx_shape shape = thx_tensor_shape(tensor);
  if (shape.rank > THX_MAX_RANK || !shape.size) return false;
  int64_t numel = 1, size = thx_element_size(tensor->thx_type);
  for (int d = shape.rank - 1; d >= 0; d--) {
    if (shape.stride[d] != numel) return false;
    numel = thx_checked_product(numel, shape.size[d]);
  }
  int64_t end = thx_checked_product(thx_checked_sum(tensor->storageOffset, numel), size);
  if (numel <= 0 || end < 0) return false;
  *self = (run){tensor->storage, shape, numel, numel * size, end, NULL};
  return true;
}

THX_ALWAYS_INLINE bool pin(run *self) {
  if (thx_storage_pin(self->storage) != THX_OK) return false;
  if (!self->storage->data || self->end > thx_storage_bytes(self->storage)) {
    thx_storage_unpin(self->storage);
    return false;
  }
  self->data = (char *)self->storage->data + (self->end - self->nbytes);
  return true;
}

static bool is_short_host_work(const run *self) {
  return self->storage->device == THX_DEVICE_CPU && self->nbytes < THX_LONG_WORK_BYTES;
}

static bool are_apart(const run *first, const run *second) {
  uintptr_t a = (uintptr_t)first->data, b = (uintptr_t)second->data;
  return a >= b + (uintptr_t)second->nbytes || b >= a + (uintptr_t)first->nbytes;
}

bool thx_copy_directly(thx_tensor *self, const thx_tensor *source, bool flat, thx_status *status) {
  run to, from;
  if (!find_run(&from, source) || !find_run(&to, self) || to.storage->read_only) return false;
  bool pairs = flat ? to.numel == from.numel
                    : to.shape.rank == from.shape.rank &&
                          thx_lists_equal(to.shape.rank, to.shape.size, from.shape.size);
  bool transfers = self->thx_type == source->thx_type && (thx_device_is_cuda(to.storage->device) ||
                                                          thx_device_is_cuda(from.storage->device));
  if (!pairs || !(transfers || (is_short_host_work(&to) && is_short_host_work(&from))))
    return false;
  if (!pin(&from)) return false;
  bool pinned = pin(&to), copies = pinned && are_apart(&to, &from);
  if (copies && transfers) {
    *status = thx_device_transfer(to.storage->device, to.data, from.storage->device, from.data,
                                  to.nbytes);
  } else if (copies) {
    thx_elements_cast(self->thx_type, to.data, source->thx_type, from.data, to.numel);
    *status = THX_OK;
  }
  if (pinned) thx_storage_unpin(to.storage);
  thx_storage_unpin(from.storage);
  return copies;
}

bool thx_fill_directly(thx_tensor *self, thx_dtype dtype, const void *value) {
  run to;
  if (!find_run(&to, self) || to.storage->read_only || !is_short_host_work(&to) || !pin(&to))
    return false;
  char element[THX_MAX_ELEMENT_SIZE];
  thx_elements_cast(self->thx_type, element, dtype, value, 1);
  thx_kernels->fill(to.data, self->thx_type, element, to.numel, false);
  thx_storage_unpin(to.storage);
  return true;
}
