/* The pool visits each index once, whoever else is using it, and also after a fork. */
#include "check.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kernels/threads.h"

enum { COUNT = 1003, GRAIN = 10 };

static void visit(int64_t begin, int64_t end, void *visits) {
  for (int64_t i = begin; i < end; i++) ((int *)visits)[i] += end - begin >= GRAIN ? 1 : 100;
}

static bool visits_each_once(int count) {
  int visits[COUNT + 1] = {0};
  thx_parallel_for(count, GRAIN, visit, visits);
  for (int i = 0; i <= COUNT; i++) {
    if (visits[i] != (i < count)) return false;
  }
  return true;
}

typedef struct {
  int arrived, expected;
} meeting;

/* Finishes only if `expected` threads are inside at once, or after ten seconds. */
static void meet(int64_t begin, int64_t end, void *context) {
  (void)begin, (void)end;
  meeting *self = context;
  __atomic_add_fetch(&self->arrived, 1, __ATOMIC_RELAXED);
  for (int waited = 0; __atomic_load_n(&self->arrived, __ATOMIC_RELAXED) < self->expected;
       waited++) {
    if (waited == 10000) __atomic_store_n(&self->arrived, 1000, __ATOMIC_RELAXED);
    usleep(1000);
  }
}

static bool runs_at_once(int threads) {
  meeting all = {0, threads};
  if (thx_threads_set(threads) != THX_OK) return false;
  thx_parallel_for(threads, 1, meet, &all);
  return all.arrived == threads;
}

TEST(pieces_cover_the_range_and_respect_the_grain) {
  for (int threads = 1; threads <= 5; threads++) {
    CHECK(thx_threads_set(threads) == THX_OK && thx_threads_get() == threads);
    CHECK(visits_each_once(0));
    for (int count = GRAIN; count <= COUNT; count += 1 + count / 8) CHECK(visits_each_once(count));
  }
}

TEST(a_bad_count_changes_nothing) {
  CHECK_OK(thx_threads_set(3));
  CHECK(thx_threads_set(0) == THX_ERROR_INVALID && strstr(thx_error_message(), "positive"));
  CHECK(thx_threads_get() == 3);
}

TEST(workers_take_part_again_after_sleeping) {
  CHECK(runs_at_once(4));
  usleep(5000);
  CHECK(runs_at_once(4));
}

static void nest(int64_t begin, int64_t end, void *successes) {
  for (int64_t i = begin; i < end; i++)
    __atomic_add_fetch((int *)successes, visits_each_once(COUNT), __ATOMIC_RELAXED);
}

static void *use_the_pool(void *successes) {
  for (int round = 0; round < 100; round++) thx_parallel_for(4, 1, nest, successes);
  return NULL;
}

TEST(callers_may_nest_and_compete) {
  int successes = 0;
  pthread_t callers[3];
  CHECK_OK(thx_threads_set(3));
  for (int i = 0; i < 3; i++)
    CHECK(pthread_create(&callers[i], NULL, use_the_pool, &successes) == 0);
  for (int i = 0; i < 3; i++) pthread_join(callers[i], NULL);
  CHECK(successes == 3 * 100 * 4);
}

/* The sanitizers' own locks do not survive a fork among threads. */
#if defined(__has_feature)
#if __has_feature(thread_sanitizer) || __has_feature(address_sanitizer)
#define SANITIZED
#endif
#elif defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__)
#define SANITIZED
#endif

#ifndef SANITIZED
TEST(a_child_forked_during_a_job_starts_its_own_workers) {
  int successes = 0, status;
  pthread_t caller;
  CHECK(runs_at_once(3));
  CHECK(pthread_create(&caller, NULL, use_the_pool, &successes) == 0);
  for (int i = 0; i < 10; i++) {
    pid_t child = fork();
    if (child == 0) {
      alarm(20);
      _exit(runs_at_once(3) && visits_each_once(COUNT) ? 0 : 1);
    }
    CHECK(waitpid(child, &status, 0) == child && status == 0);
  }
  pthread_join(caller, NULL);
  CHECK(successes == 100 * 4);
}
#endif
