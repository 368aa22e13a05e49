/* A small thread pool that survives fork. */
#ifndef THX_KERNELS_THREADS_H
#define THX_KERNELS_THREADS_H

#include "core/status.h"

typedef void (*thx_range_task)(int64_t begin, int64_t end, void *context);

/* Runs `task` over 0..count, in pieces of at least `grain`, and returns when all are done. It
 * cannot fail: without workers, the caller does everything. Tasks must not raise. */
void thx_parallel_for(int64_t count, int64_t grain, thx_range_task task, void *context);
/* The processors that this process may run on. */
int thx_processor_count(void);

#endif
