/* The heap's size, the collector, and the record of THAlloc's small blocks. */
#include "core/heap.h"

#include <pthread.h>
#include <search.h>

#include "core/device.h"

/* ---- The collector ---- */

enum { FIRST_LIMIT = 300000000 }; /* Torch7's, as is the growth of 1.4 */

bool thx_heap_counting;
static int64_t heap_bytes;

static _Thread_local struct {
  void (*collect)(void *);
  void *data;
  double limit;
} collector;

void thx_heap_set_collector(void (*collect)(void *data), void *data) {
  if (collect) __atomic_store_n(&thx_heap_counting, true, __ATOMIC_RELAXED);
  collector.collect = collect;
  collector.data = data;
  collector.limit = FIRST_LIMIT;
}

bool thx_heap_collect(void) {
  if (!collector.collect) return false;
  collector.collect(collector.data);
  return true;
}

static double heap_with(int64_t nbytes) {
  return (double)__atomic_load_n(&heap_bytes, __ATOMIC_RELAXED) + (double)nbytes;
}

static void set_limit_above(double heap) {
  collector.limit = 1.4 * heap > FIRST_LIMIT ? 1.4 * heap : FIRST_LIMIT;
}

void thx_heap_expect(int64_t nbytes) {
  if (!collector.collect || nbytes < 0 || heap_with(nbytes) <= collector.limit) return;
  set_limit_above(heap_with(0)); /* so that what the collector allocates does not call it again */
  thx_heap_collect();
  set_limit_above(heap_with(0)); /* without `nbytes`, which may be too many to get */
}

/* Stops at 0, since a block may be older than the counting. */
void thx_heap_count(int64_t change) {
  int64_t old = __atomic_load_n(&heap_bytes, __ATOMIC_RELAXED), total;
  do {
    total = __builtin_add_overflow(old, change, &total) ? INT64_MAX : thx_max(total, 0);
  } while (!__atomic_compare_exchange_n(&heap_bytes, &old, total, true, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED));
  /* The collector has just run for this block, so the next small one need not call it again. */
  if (change > 0 && (double)total > collector.limit) set_limit_above((double)total);
}

void *thx_heap_reallocate(void *data, int64_t nbytes) {
  if (!thx_heap_is_counted()) return thx_host_reallocate(data, nbytes);
  int64_t old = (int64_t)malloc_usable_size(data);
  void *moved = thx_host_reallocate(data, nbytes);
  if (moved || nbytes == 0) thx_heap_count((int64_t)malloc_usable_size(moved) - old);
  return moved;
}

/* ---- Arrays that a caller may assign to a tensor ---- */

static void *arrays; /* a tsearch tree of addresses */
static pthread_mutex_t arrays_lock = PTHREAD_MUTEX_INITIALIZER;

static void lock_arrays(void) { pthread_mutex_lock(&arrays_lock); }
static void unlock_arrays(void) { pthread_mutex_unlock(&arrays_lock); }

__attribute__((constructor)) static void survive_fork(void) {
  pthread_atfork(lock_arrays, unlock_arrays, unlock_arrays);
}

static int compare_addresses(const void *a, const void *b) {
  return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

void thx_array_remember(void *data, int64_t nbytes) {
  if (!data || nbytes > THX_MAX_RANK * (int64_t)sizeof(long)) return;
  lock_arrays();
  tsearch(data, &arrays, compare_addresses); /* a failure only means that no tensor frees it */
  unlock_arrays();
}

bool thx_array_is_remembered(const void *data) {
  lock_arrays();
  bool found = tfind(data, &arrays, compare_addresses);
  unlock_arrays();
  return found;
}

bool thx_array_forget(const void *data) {
  if (!data) return false;
  lock_arrays();
  bool found = tdelete(data, &arrays, compare_addresses);
  unlock_arrays();
  return found;
}
