#include "core/brief.h"

#include <pthread.h>
#include <sched.h>
#include <string.h>

thx_lane thx_lanes[1 << THX_LANE_BITS];

void thx_brief_wait(void) {
  for (thx_lane *lane = thx_lanes; lane < thx_lanes + (1 << THX_LANE_BITS); lane++) {
    unsigned turn = __atomic_load_n(&lane->turn, __ATOMIC_SEQ_CST);
    while (turn & 1 && __atomic_load_n(&lane->turn, __ATOMIC_ACQUIRE) == turn) sched_yield();
  }
}

/* The threads that were in the lanes do not exist in a child process. */
static void empty_lanes(void) { memset(thx_lanes, 0, sizeof thx_lanes); }

__attribute__((constructor)) static void survive_fork(void) {
  pthread_atfork(NULL, NULL, empty_lanes);
}
