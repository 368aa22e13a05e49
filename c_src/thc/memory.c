/* Raw memory on the device and the host, and storages on a caller's THCDeviceAllocator. */
#include "thc/current.h"

#include <pthread.h>
#include <search.h>

#include "THC/THCAllocator.h"
#include "legacy/elements.h"

/* ---- THCudaMalloc. Each block is a storage, found again by its address. ---- */

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *blocks;
static struct collector {
  void (*collect)(void *data);
  void *data;
} collector;

static int compare_addresses(const void *first, const void *second) {
  uintptr_t a = (uintptr_t)((const thx_storage *)first)->data;
  uintptr_t b = (uintptr_t)((const thx_storage *)second)->data;
  return (a > b) - (a < b);
}

void THCSetGCHandler(THCState *state, void (*collect)(void *data), void *data) {
  pthread_mutex_lock(&lock);
  collector = (struct collector){collect, data};
  pthread_mutex_unlock(&lock);
}

static bool collect_garbage(void) {
  pthread_mutex_lock(&lock);
  struct collector current = collector;
  pthread_mutex_unlock(&lock);
  if (current.collect) current.collect(current.data);
  return current.collect != NULL;
}

static thx_status allocate_block(size_t nbytes, void **data) {
  thx_device device;
  THX_TRY(thx_cuda_current_device(&device));
  if (nbytes == 0) return *data = NULL, THX_OK;
  thx_storage *block = thx_storage_new(THX_DTYPE_Byte, device, (int64_t)nbytes);
  if (!block && collect_garbage()) block = thx_storage_new(THX_DTYPE_Byte, device, (int64_t)nbytes);
  if (!block) return thx_error_status();
  pthread_mutex_lock(&lock);
  bool is_listed = tsearch(block, &blocks, compare_addresses);
  pthread_mutex_unlock(&lock);
  if (!is_listed) return thx_storage_free(block), thx_fail_allocation(nbytes);
  *data = block->data;
  return THX_OK;
}

cudaError_t THCudaMalloc(THCState *state, void **data, size_t nbytes) {
  if (!data) return cudaErrorInvalidValue;
  if (allocate_block(nbytes, data) == THX_OK) return cudaSuccess;
  return thx_backend_current() ? cudaErrorMemoryAllocation : cudaErrorInitializationError;
}

void *thx_cuda_malloc(THCState *state, size_t nbytes) {
  void *data = NULL;
  THX_RAISE(allocate_block(nbytes, &data));
  return data;
}

cudaError_t THCudaFree(THCState *state, void *data) {
  if (!data) return cudaSuccess;
  pthread_mutex_lock(&lock);
  thx_storage **found = tfind(&(thx_storage){.data = data}, &blocks, compare_addresses);
  thx_storage *block = found ? *found : NULL;
  if (block) tdelete(block, &blocks, compare_addresses);
  pthread_mutex_unlock(&lock);
  thx_storage_free(block); /* outside the lock, since the backend may wait for one of its own */
  return block ? cudaSuccess : cudaErrorInvalidValue;
}

static cudaError_t default_malloc(void *context, void **data, size_t nbytes, cudaStream_t stream) {
  return THCudaMalloc(NULL, data, nbytes);
}

static cudaError_t default_free(void *context, void *data) { return THCudaFree(NULL, data); }

THCDeviceAllocator *THCCachingAllocator_get(void) {
  static THCDeviceAllocator allocator = {.malloc = default_malloc, .free = default_free};
  return &allocator;
}

THCDeviceAllocator *THCState_getDeviceAllocator(THCState *state) {
  return THCCachingAllocator_get();
}

/* ---- Page-locked memory ---- */

THAllocator *THCState_getCudaHostAllocator(THCState *state) { return &THCudaHostAllocator; }

void *THCudaHostAlloc(THCState *state, size_t nbytes) {
  if (nbytes > PTRDIFF_MAX) return THX_RAISE(thx_fail_allocation(PTRDIFF_MAX)), NULL;
  return nbytes == 0 ? NULL : THX_RAISE_NULL(THCudaHostAllocator.malloc(NULL, (ptrdiff_t)nbytes));
}

void THCudaHostFree(THCState *state, void *data) { THCudaHostAllocator.free(NULL, data); }

void THCudaHostRecord(THCState *state, void *data) {
  thx_device device;
  if (!data || !THX_RAISE(thx_cuda_current_device(&device))) return;
  THX_RAISE(thx_backend_control(THX_COMMAND_RECORD_HOST, device, &(int64_t){(intptr_t)data}));
}

/* ---- A THCDeviceAllocator as a THAllocator ---- */

typedef struct {
  THCDeviceAllocator *allocator;
  void *context;
  thx_device device;
} adapter;

static thx_status adapter_allocate(const adapter *self, int64_t nbytes, void **data) {
  thx_device device;
  int64_t stream = 0;
  if (!self->allocator->malloc) return thx_refuse("the allocator has no malloc function");
  /* Such an allocator can only serve the current device. */
  THX_TRY(thx_cuda_current_device(&device));
  if (device != self->device) {
    return thx_refuse("a storage on cuda:%d cannot grow while cuda:%d is current", self->device,
                      device);
  }
  THX_TRY(thx_backend_query(THX_QUERY_STREAM, device, &stream));
  cudaError_t error =
      self->allocator->malloc(self->context, data, (size_t)nbytes, (cudaStream_t)(intptr_t)stream);
  if (error == cudaSuccess) return THX_OK;
  return thx_fail(THX_ERROR_MEMORY, "cuda runtime error (%d) : cannot allocate %ld bytes", error,
                  nbytes);
}

static void *adapter_malloc(void *context, ptrdiff_t nbytes) {
  void *data = NULL;
  return nbytes == 0 || adapter_allocate(context, nbytes, &data) ? NULL : data;
}

static void adapter_free(void *context, void *data) {
  const adapter *self = context;
  if (data && self->allocator->free) self->allocator->free(self->context, data);
}

thx_storage *thx_cuda_storage_with(thx_dtype dtype, bool adopts, void *data, int64_t size,
                                   THCDeviceAllocator *allocator, void *context) {
  static const THAllocator adapted = {adapter_malloc, NULL, adapter_free};
  thx_device device;
  if (thx_require(allocator, "allocator") || thx_cuda_current_device(&device)) return NULL;
  /* As the storage's `view`, this goes when the storage does, even if FREEMEM is cleared. */
  thx_storage *holder = thx_storage_new(THX_DTYPE_Byte, THX_DEVICE_CPU, sizeof(adapter));
  if (!holder) return NULL;
  *(adapter *)holder->data = (adapter){allocator, context, device};
  thx_storage *self =
      adopts ? thx_legacy_storage_adopt(dtype, device, data, size, &adapted, holder->data)
             : thx_legacy_storage_new(dtype, device, size, &adapted, holder->data);
  if (!self) return thx_storage_free(holder), NULL;
  self->view = holder;
  self->flag |= TH_STORAGE_VIEW;
  return self;
}
