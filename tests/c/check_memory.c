/* What the linker's --wrap puts in the place of the C library's allocator. */
#include "check.h"

#include <errno.h>
#include <malloc.h>

void *__real_malloc(size_t nbytes);
void *__real_calloc(size_t count, size_t size);
void *__real_aligned_alloc(size_t alignment, size_t nbytes);
int __real_posix_memalign(void **data, size_t alignment, size_t nbytes);

static size_t limit = (size_t)1 << 32; /* whatever the machine's overcommit policy */
static _Thread_local int countdown;
static _Thread_local long failures;

void check_memory_fail_from(int nth) { countdown = nth; }
long check_memory_failures(void) { return failures; }

void check_memory_limit(size_t nbytes) { limit = nbytes; }

static bool fails(size_t nbytes) {
  if (countdown > 1)
    countdown--;
  else if (countdown == 1)
    return ++failures;
  return nbytes > limit;
}

void *__wrap_malloc(size_t nbytes) { return fails(nbytes) ? NULL : __real_malloc(nbytes); }

void *__wrap_calloc(size_t count, size_t size) {
  return fails(count * size) ? NULL : __real_calloc(count, size);
}

void *__wrap_aligned_alloc(size_t alignment, size_t nbytes) {
  return fails(nbytes) ? NULL : __real_aligned_alloc(alignment, nbytes);
}

int __wrap_posix_memalign(void **data, size_t alignment, size_t nbytes) {
  return fails(nbytes) ? ENOMEM : __real_posix_memalign(data, alignment, nbytes);
}

void *__wrap_realloc(void *old, size_t nbytes) {
  void *moved = __wrap_malloc(nbytes);
  if (moved && old) {
    size_t had = malloc_usable_size(old);
    memcpy(moved, old, had < nbytes ? had : nbytes);
    free(old);
  }
  return moved;
}
