/* The cpu's allocator. */
#include <stdlib.h>
#include <sys/mman.h>

#include "core/device.h"
#include "core/heap.h"

enum {
  CACHE_LINE = 64,
  ALIGNED_FROM = 32 << 10, /* below this, aligning costs more than it saves */
  PAGE = 4 << 10,
  HUGE_PAGES_FROM = 4 << 20
};

/* Huge pages make the first write to a large block several times faster. */
static void *advised(void *data, int64_t nbytes) {
#ifdef MADV_HUGEPAGE
  if (data && nbytes >= HUGE_PAGES_FROM) {
    /* From the page boundary below: splitting the mapping would stop realloc from remapping it. */
    size_t lead = (uintptr_t)data % PAGE;
    madvise((void *)((uintptr_t)data - lead), (size_t)nbytes + lead, MADV_HUGEPAGE);
  }
#endif
  return data;
}

void *thx_host_allocate(int64_t nbytes) {
  if (nbytes < ALIGNED_FROM) return nbytes > 0 ? malloc((size_t)nbytes) : NULL;
  void *data;
  return posix_memalign(&data, CACHE_LINE, (size_t)nbytes) ? NULL : advised(data, nbytes);
}

void *thx_host_reallocate(void *data, int64_t nbytes) {
  if (!data || nbytes < 0) return thx_host_allocate(nbytes);
  if (nbytes > 0) return advised(realloc(data, (size_t)nbytes), nbytes);
  free(data);
  return NULL;
}

static void *default_malloc(void *context, ptrdiff_t nbytes) {
  (void)context;
  return thx_heap_reallocate(NULL, nbytes);
}

static void *default_realloc(void *context, void *data, ptrdiff_t nbytes) {
  (void)context;
  return thx_heap_reallocate(data, nbytes);
}

static void default_free(void *context, void *data) {
  (void)context;
  thx_heap_free(data);
}

THAllocator THDefaultAllocator = {default_malloc, default_realloc, default_free};
