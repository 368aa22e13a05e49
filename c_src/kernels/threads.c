/* Workers start on first use. The pool serves one job at a time; a caller that finds it taken, a
 * task included, works alone. Callers never wait for a worker to start or to wake. */
#include "kernels/threads.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
  MAX_THREADS = 256,
  MAX_DEFAULT_THREADS = 8, /* the kernels are bound by memory, which a few cores saturate */
  PIECES_PER_THREAD = 4,   /* lets the others make up for a thread that starts late */
  SPIN_NANOSECONDS = 50000 /* about the cost of sleeping and being woken */
};

typedef struct {
  thx_range_task task;
  void *context;
  int64_t count;
  int pieces;
  int next_piece; /* atomic */
} pool_job;

/* Changed only under the mutex. Spinning threads read `seats` and `working` without it. */
typedef struct {
  pthread_mutex_t mutex;
  pthread_cond_t posted, finished;
  pool_job *job;
  int workers;
  int seats;   /* how many more workers may join the job */
  int working; /* how many have joined it and not left */
} thread_pool;

#define EMPTY_POOL                                                          \
  {                                                                         \
    .mutex = PTHREAD_MUTEX_INITIALIZER, .posted = PTHREAD_COND_INITIALIZER, \
    .finished = PTHREAD_COND_INITIALIZER                                    \
  }

static thread_pool pool = EMPTY_POOL;
static int thread_limit; /* atomic; 0 until it is first needed */
static bool survives_fork;

int thx_processor_count(void) {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return (int)thx_max(sysconf(_SC_NPROCESSORS_ONLN), 1);
}

static int default_thread_limit(void) {
  const char *setting = getenv("OMP_NUM_THREADS");
  long count = setting ? strtol(setting, NULL, 10) : 0;
  if (count > 0) return (int)thx_min(count, MAX_THREADS);
  return (int)thx_min(thx_processor_count(), MAX_DEFAULT_THREADS);
}

int thx_threads_get(void) {
  int limit = __atomic_load_n(&thread_limit, __ATOMIC_RELAXED);
  if (limit > 0) return limit;
  __atomic_compare_exchange_n(&thread_limit, &limit, default_thread_limit(), false,
                              __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  return __atomic_load_n(&thread_limit, __ATOMIC_RELAXED);
}

thx_status thx_threads_set(int count) {
  if (count < 1) return thx_refuse("set_num_threads expects a positive integer, not %d", count);
  __atomic_store_n(&thread_limit, count, __ATOMIC_RELAXED);
  return THX_OK;
}

static int64_t nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

/* Returns with the mutex held, once whether `*counter` is positive equals `positive`. */
static void await(const int *counter, bool positive, pthread_cond_t *changed) {
  int64_t deadline = nanoseconds() + SPIN_NANOSECONDS;
  for (;;) {
    bool ready = (__atomic_load_n(counter, __ATOMIC_RELAXED) > 0) == positive;
    if (ready && pthread_mutex_trylock(&pool.mutex) == 0) break;
    if (nanoseconds() < deadline) continue;
    pthread_mutex_lock(&pool.mutex);
    break;
  }
  while ((*counter > 0) != positive) pthread_cond_wait(changed, &pool.mutex);
}

static void publish(int *counter, int value) { __atomic_store_n(counter, value, __ATOMIC_RELAXED); }

static int64_t piece_start(const pool_job *job, int piece) {
  return job->count / job->pieces * piece + thx_min(piece, job->count % job->pieces);
}

static void run_pieces(pool_job *job) {
  for (int piece;
       (piece = __atomic_fetch_add(&job->next_piece, 1, __ATOMIC_RELAXED)) < job->pieces;) {
    job->task(piece_start(job, piece), piece_start(job, piece + 1), job->context);
  }
}

static void *worker_main(void *unused) {
  for (;;) {
    await(&pool.seats, true, &pool.posted);
    pool_job *job = pool.job;
    publish(&pool.seats, pool.seats - 1);
    publish(&pool.working, pool.working + 1);
    pthread_mutex_unlock(&pool.mutex);
    run_pieces(job);
    pthread_mutex_lock(&pool.mutex);
    publish(&pool.seats, 0); /* no piece is left */
    publish(&pool.working, pool.working - 1);
    if (pool.working == 0) pthread_cond_signal(&pool.finished);
    pthread_mutex_unlock(&pool.mutex);
  }
  return unused;
}

/* Signals stay with the program's own threads. */
static void start_workers(int wanted) {
  sigset_t all, previous;
  sigfillset(&all);
  sigdelset(&all, SIGSEGV); /* faults must still reach a handler */
  sigdelset(&all, SIGBUS);
  pthread_sigmask(SIG_SETMASK, &all, &previous);
  for (pthread_t thread; pool.workers < wanted; pool.workers++) {
    if (pthread_create(&thread, NULL, worker_main, NULL) != 0) break;
    pthread_setname_np(thread, "th_compat");
    pthread_detach(thread);
  }
  pthread_sigmask(SIG_SETMASK, &previous, NULL);
}

/* A child has none of the workers, and none of the threads that may have held the pool. */
static void forget_pool(void) { pool = (thread_pool)EMPTY_POOL; }

__attribute__((constructor)) static void watch_forks(void) {
  survives_fork = pthread_atfork(NULL, NULL, forget_pool) == 0;
}

/* False if another job has the pool. */
static bool post(pool_job *job, int helpers) {
  pthread_mutex_lock(&pool.mutex);
  bool vacant = !pool.job;
  if (vacant) {
    if (pool.workers < helpers) start_workers(helpers);
    pool.job = job;
    publish(&pool.seats, helpers);
  }
  pthread_mutex_unlock(&pool.mutex);
  for (int i = 0; vacant && i < helpers; i++) pthread_cond_signal(&pool.posted);
  return vacant;
}

static void withdraw(void) {
  int cancel_state; /* the workers use this thread's stack, so it must outlive the wait */
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
  pthread_mutex_lock(&pool.mutex);
  publish(&pool.seats, 0);
  pthread_mutex_unlock(&pool.mutex);
  await(&pool.working, false, &pool.finished);
  pool.job = NULL;
  pthread_mutex_unlock(&pool.mutex);
  pthread_setcancelstate(cancel_state, NULL);
}

void thx_parallel_for(int64_t count, int64_t grain, thx_range_task task, void *context) {
  if (count <= 0) return;
  int64_t most_pieces = count / thx_max(grain, 1);
  int threads = (int)thx_min(thx_min(thx_threads_get(), MAX_THREADS), most_pieces);
  pool_job job = {task, context, count, (int)thx_min(most_pieces, threads * PIECES_PER_THREAD), 0};
  if (threads > 1 && survives_fork && post(&job, threads - 1)) {
    run_pieces(&job);
    withdraw();
  } else {
    task(0, count, context);
  }
}
