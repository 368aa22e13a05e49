/* Brief work: a cheaper way than pins to keep storages from moving.
 *
 * A pin costs four locked instructions for each storage, which is more than a small sum takes.
 * Brief work costs one in all. The thread takes a lane, and uses only storages that are not being
 * resized. A resize marks its storage first, and then waits for the work that is in the lanes.
 * So brief work must be short, and must not resize a storage or call a caller's code. */
#ifndef THX_CORE_BRIEF_H
#define THX_CORE_BRIEF_H

#include "core/storage.h"

enum { THX_LANE_BITS = 4 };

typedef struct {
  _Alignas(64) unsigned turn; /* odd while a thread is in the lane */
} thx_lane;

extern __attribute__((visibility("hidden"))) thx_lane thx_lanes[1 << THX_LANE_BITS];

/* NULL if another thread is in this thread's lane; use pins then. */
static inline thx_lane *thx_brief_begin(void) {
  char on_stack; /* tells threads apart, and is quicker to find than a thread-local variable */
  uint32_t hash = (uint32_t)((uintptr_t)&on_stack >> 16) * 0x9E3779B1u;
  thx_lane *lane = &thx_lanes[hash >> (32 - THX_LANE_BITS)];
  unsigned idle = __atomic_load_n(&lane->turn, __ATOMIC_RELAXED) & ~1u;
  bool is_taken = __atomic_compare_exchange_n(&lane->turn, &idle, idle + 1, false, __ATOMIC_SEQ_CST,
                                              __ATOMIC_RELAXED);
  return THX_LIKELY(is_taken) ? lane : NULL;
}

static inline void thx_brief_end(thx_lane *lane) {
  __atomic_store_n(&lane->turn, __atomic_load_n(&lane->turn, __ATOMIC_RELAXED) + 1,
                   __ATOMIC_RELEASE);
}

/* Ask before reading the storage's other fields. If true, its memory stays until the work ends. */
static inline bool thx_brief_may_use(const thx_storage *storage) {
  return __atomic_load_n(&storage->pins, __ATOMIC_SEQ_CST) != THX_RESIZING;
}

/* Returns once all brief work that had begun has ended. */
void thx_brief_wait(void);

#endif
