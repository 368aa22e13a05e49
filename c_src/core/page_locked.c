/* Host memory that a device can copy without the processor's help. */
#include "core/storage.h"

static void *allocate(void *context, ptrdiff_t nbytes) {
  (void)context;
  int64_t value = nbytes;
  if (nbytes <= 0 || thx_backend_control(THX_COMMAND_ALLOCATE_HOST, 0, &value)) return NULL;
  return (void *)(intptr_t)value;
}

/* If the backend has gone, so has the only way to free the memory. */
static void release(void *context, void *data) {
  (void)context;
  const thx_backend *backend = thx_backend_current();
  if (!data || !backend || !backend->control) return;
  backend->control(backend->context, THX_COMMAND_RELEASE_HOST, 0, &(int64_t){(intptr_t)data});
}

THAllocator THCudaHostAllocator = {allocate, NULL, release};

thx_storage *thx_storage_new_page_locked(thx_dtype dtype, int64_t nbytes) {
  if (thx_dtype_check(dtype)) return NULL;
  return thx_storage_allocate(dtype, THX_DEVICE_CPU, nbytes, &THCudaHostAllocator, NULL);
}

int thx_storage_is_page_locked(const thx_storage *self) {
  return self && self->allocator == &THCudaHostAllocator;
}
