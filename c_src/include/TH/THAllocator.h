/* The allocators that come with the library. THAllocator itself is in th_compat.h. */
#ifndef TH_ALLOCATOR_INC
#define TH_ALLOCATOR_INC

#include "THGeneral.h"

/* With no flags, a file is mapped copy-on-write and never changed. */
#define TH_ALLOCATOR_MAPPED_SHARED 1    /* writes reach the file, which is made or grown to fit */
#define TH_ALLOCATOR_MAPPED_SHAREDMEM 2 /* likewise, for a POSIX shared-memory object */
#define TH_ALLOCATOR_MAPPED_EXCLUSIVE 4 /* it must not exist yet */
#define TH_ALLOCATOR_MAPPED_NOCREATE 8  /* it must exist */
#define TH_ALLOCATOR_MAPPED_KEEPFD 16   /* keep the descriptor open while mapped */
#define TH_ALLOCATOR_MAPPED_FROMFD 32   /* map the context's descriptor, and take it over */
#define TH_ALLOCATOR_MAPPED_UNLINK 64   /* remove the name once mapped */

TH_API THAllocator THDefaultAllocator;

/* These two take a THMapAllocatorContext, which serves one mapping and is freed with it. The
 * second counts the processes that share the memory, and the last one removes its name. */
TH_API THAllocator THMapAllocator;
TH_API THAllocator THRefcountedMapAllocator;

typedef struct THMapAllocatorContext_ THMapAllocatorContext;
TH_API THMapAllocatorContext *THMapAllocatorContext_new(const char *filename, int flags);
TH_API THMapAllocatorContext *THMapAllocatorContext_newWithFd(const char *filename, int fd,
                                                              int flags);
TH_API char *THMapAllocatorContext_filename(THMapAllocatorContext *context);
TH_API int THMapAllocatorContext_fd(THMapAllocatorContext *context);
TH_API ptrdiff_t THMapAllocatorContext_size(THMapAllocatorContext *context);
/* Only for a context that holds no mapping. Accepts NULL. */
TH_API void THMapAllocatorContext_free(THMapAllocatorContext *context);

TH_API void THRefcountedMapAllocator_incref(THMapAllocatorContext *context, void *data);
/* Returns whether the count reached 0. */
TH_API int THRefcountedMapAllocator_decref(THMapAllocatorContext *context, void *data);

#endif
