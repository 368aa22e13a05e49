/* Storages over mapped files and POSIX shared memory. */
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "legacy/elements.h"
#include "legacy/raise.h"

#include "TH/THAllocator.h"
#include "TH/THAtomic.h"

/* The counted allocator keeps its count before the data, in a header as long as Torch7's. */
enum { COUNT_HEADER = 64, ALL_FLAGS = 127 };

struct THMapAllocatorContext_ {
  int flags, fd;
  ptrdiff_t size;
  char filename[];
};
typedef THMapAllocatorContext mapping;

#define HAS(self, names) ((self)->flags & (names))
#define SHARED (TH_ALLOCATOR_MAPPED_SHARED | TH_ALLOCATOR_MAPPED_SHAREDMEM)

/* ---- The context ---- */

static mapping *new_mapping(const char *filename, int fd, int flags) {
  if (!(flags & SHARED)) flags &= ~TH_ALLOCATOR_MAPPED_NOCREATE;
  if ((flags & ~ALL_FLAGS) || ((flags & TH_ALLOCATOR_MAPPED_EXCLUSIVE) && !(flags & SHARED))) {
    return (void)thx_refuse("invalid mapping flags %d: EXCLUSIVE needs SHARED or SHAREDMEM", flags),
           NULL;
  }
  if (!filename) filename = "filename not specified";
  size_t nbytes = sizeof(mapping) + strlen(filename) + 1;
  mapping *self = malloc(nbytes);
  if (!self) return (void)thx_fail_allocation(nbytes), NULL;
  *self = (mapping){flags, fd, 0};
  strcpy(self->filename, filename);
  return self;
}

mapping *THMapAllocatorContext_new(const char *filename, int flags) {
  return THX_RAISE_NULL(new_mapping(filename, -1, flags));
}

mapping *THMapAllocatorContext_newWithFd(const char *filename, int fd, int flags) {
  return THX_RAISE_NULL(new_mapping(filename, fd, flags));
}

char *THMapAllocatorContext_filename(mapping *self) {
  return THX_RAISE(thx_require(self, "context")) ? self->filename : NULL;
}

int THMapAllocatorContext_fd(mapping *self) {
  return THX_RAISE(thx_require(self, "context")) ? self->fd : 0;
}

ptrdiff_t THMapAllocatorContext_size(mapping *self) {
  return THX_RAISE(thx_require(self, "context")) ? self->size : 0;
}

void THMapAllocatorContext_free(mapping *self) { free(self); }

/* ---- Mapping ---- */

static thx_status system_failure(const mapping *self, const char *action) {
  return thx_fail(errno == ENOMEM ? THX_ERROR_MEMORY : THX_ERROR_INVALID,
                  "unable to %s file <%s>: %m", action, self->filename);
}

static int open_name(const mapping *self, int mode) {
  mode |= O_CLOEXEC | (HAS(self, SHARED) ? O_RDWR : O_RDONLY);
  return HAS(self, TH_ALLOCATOR_MAPPED_SHAREDMEM) ? shm_open(self->filename, mode, 0600)
                                                  : open(self->filename, mode, 0600);
}

/* `is_new` says whether this call made the file, which a failure must then remove. */
static int open_file(const mapping *self, bool *is_new) {
  *is_new = false;
  if (HAS(self, TH_ALLOCATOR_MAPPED_FROMFD)) return self->fd;
  if (!HAS(self, SHARED) || HAS(self, TH_ALLOCATOR_MAPPED_NOCREATE)) return open_name(self, 0);
  int fd = open_name(self, O_CREAT | O_EXCL);
  *is_new = fd >= 0;
  return *is_new || HAS(self, TH_ALLOCATOR_MAPPED_EXCLUSIVE) ? fd : open_name(self, O_CREAT);
}

static void remove_name(const mapping *self) {
  (void)(HAS(self, TH_ALLOCATOR_MAPPED_SHAREDMEM) ? shm_unlink : unlink)(self->filename);
}

static thx_status map_descriptor(mapping *self, int fd, ptrdiff_t nbytes, void **data) {
  struct stat file;
  if (fstat(fd, &file)) return system_failure(self, "stat");
  if (nbytes <= 0) nbytes = file.st_size;
  if (nbytes == 0) return thx_refuse("unable to map file <%s>: it is empty", self->filename);
  if (nbytes > file.st_size && !HAS(self, SHARED)) {
    return thx_refuse("file <%s> size is smaller than the required mapping size <%td>",
                      self->filename, nbytes);
  }
  *data = mmap(NULL, (size_t)nbytes, PROT_READ | PROT_WRITE,
               HAS(self, SHARED) ? MAP_SHARED : MAP_PRIVATE, fd, 0);
  if (*data == MAP_FAILED) return system_failure(self, "map");
  /* Last, so that no other failure leaves the file longer. */
  if (nbytes > file.st_size && ftruncate(fd, nbytes)) {
    thx_status status = system_failure(self, "resize");
    munmap(*data, (size_t)nbytes);
    return status;
  }
  self->size = nbytes;
  return THX_OK;
}

static void *map_malloc(void *context, ptrdiff_t nbytes) {
  mapping *self = context;
  void *data = NULL;
  if (thx_require(self, "context")) return NULL;
  if (self->size) return (void)thx_refuse("cannot realloc mapped data"), NULL;
  bool is_new;
  int fd = open_file(self, &is_new);
  if (fd < 0 && !HAS(self, TH_ALLOCATOR_MAPPED_FROMFD)) return system_failure(self, "open"), NULL;
  if (map_descriptor(self, fd, nbytes, &data)) {
    if (HAS(self, TH_ALLOCATOR_MAPPED_FROMFD)) return NULL;
    if (is_new) remove_name(self);
    close(fd);
    return NULL;
  }
  self->fd = HAS(self, TH_ALLOCATOR_MAPPED_KEEPFD) ? fd : -1;
  if (self->fd < 0) close(fd);
  if (HAS(self, TH_ALLOCATOR_MAPPED_UNLINK)) remove_name(self);
  return data;
}

static void unmap(mapping *self, void *data, bool is_last_user) {
  if (self->fd >= 0) close(self->fd);
  munmap(data, (size_t)self->size);
  if (is_last_user && HAS(self, TH_ALLOCATOR_MAPPED_SHAREDMEM) &&
      !HAS(self, TH_ALLOCATOR_MAPPED_FROMFD | TH_ALLOCATOR_MAPPED_UNLINK)) {
    remove_name(self);
  }
  free(self);
}

static void map_free(void *context, void *data) {
  if (context && data) unmap(context, data, true);
}

static void *map_realloc(void *context, void *data, ptrdiff_t nbytes) {
  (void)context, (void)data, (void)nbytes;
  return (void)thx_refuse("cannot realloc mapped data"), NULL;
}

THAllocator THMapAllocator = {map_malloc, map_realloc, map_free};

thx_storage *thx_legacy_storage_map(thx_dtype dtype, const char *filename, int64_t size,
                                    int flags) {
  int64_t nbytes;
  if (thx_require(filename, "file name") ||
      thx_legacy_storage_bytes(dtype, thx_max(size, 0), &nbytes)) {
    return NULL;
  }
  /* The storage comes first, so that nothing can fail once the file has been touched. */
  mapping *context = new_mapping(filename, -1, flags);
  thx_storage *self =
      context ? thx_storage_wrap(dtype, THX_DEVICE_CPU, NULL, 0, &THMapAllocator, context, 0)
              : NULL;
  void *data = self ? map_malloc(context, nbytes) : NULL;
  if (data && thx_storage_rebind(self, data, context->size) == THX_OK) return self;
  thx_storage_free(self);
  free(context);
  return NULL;
}

/* ---- Shared memory with a count of its users ---- */

static int *count_of(void *data) { return (int *)((char *)data - COUNT_HEADER); }

static void *counted_malloc(void *context, ptrdiff_t nbytes) {
  mapping *self = context;
  int others = TH_ALLOCATOR_MAPPED_FROMFD | TH_ALLOCATOR_MAPPED_KEEPFD | TH_ALLOCATOR_MAPPED_UNLINK;
  if (!self || !HAS(self, TH_ALLOCATOR_MAPPED_SHAREDMEM) || HAS(self, others)) {
    return (void)thx_refuse(
               "THRefcountedMapAllocator needs a context with SHAREDMEM, and "
               "without FROMFD, KEEPFD or UNLINK"),
           NULL;
  }
  ptrdiff_t total = thx_checked_sum(nbytes, COUNT_HEADER);
  if (total < 0) return (void)thx_refuse("invalid mapping size %td", nbytes), NULL;
  char *base = map_malloc(self, total);
  if (!base) return NULL;
  /* A new object is all zeros, so its first user makes the count 1. */
  THAtomicIncrementRef((int *)base);
  return base + COUNT_HEADER;
}

static void counted_free(void *context, void *data) {
  if (context && data) unmap(context, count_of(data), THAtomicDecrementRef(count_of(data)));
}

THAllocator THRefcountedMapAllocator = {counted_malloc, map_realloc, counted_free};

void THRefcountedMapAllocator_incref(mapping *context, void *data) {
  (void)context;
  THAtomicIncrementRef(data ? count_of(data) : NULL);
}

int THRefcountedMapAllocator_decref(mapping *context, void *data) {
  (void)context;
  return THAtomicDecrementRef(data ? count_of(data) : NULL);
}
