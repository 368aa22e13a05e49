#include "kernels/math/provider.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

void *thx_provider_routine(const thx_provider *self, thx_dtype dtype, const char *name) {
  char symbol[32];
  snprintf(symbol, sizeof symbol, self->spelling, dtype == THX_DTYPE_Float ? 's' : 'd', name);
  return dlsym(self->library, symbol);
}

static bool has_all(const thx_provider *self, const char *const *routines) {
  for (; *routines; routines++) {
    if (!thx_provider_routine(self, THX_DTYPE_Float, *routines)) return false;
    if (!thx_provider_routine(self, THX_DTYPE_Double, *routines)) return false;
  }
  return true;
}

/* Callers pass each integer as an int64_t, which reads as either width only if little-endian. */
static bool try_handle(thx_provider *self, const char *const *routines, void *library) {
  /* NumPy's and SciPy's builds of OpenBLAS rename their symbols. */
  static const char *const spellings[] = {"%c%s_", "%c%s_64_", "scipy_%c%s_", "scipy_%c%s_64_"};
  if (__BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__) return false;
  for (size_t i = 0; i < COUNT(spellings); i++) {
    thx_provider found = {.library = library, .spelling = spellings[i]};
    if (!has_all(&found, routines)) continue;
    found.set_omp_threads = (void (*)(int))dlsym(library, "omp_set_num_threads");
    found.get_omp_threads = (int (*)(void))dlsym(library, "omp_get_max_threads");
    found.swap_mkl_threads = (int (*)(int))dlsym(library, "MKL_Set_Num_Threads_Local");
    *self = found;
    return true;
  }
  return false;
}

static bool try_file(thx_provider *self, const char *const *routines, const char *path, int flags) {
  void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL | flags);
  if (library && try_handle(self, routines, library)) return true;
  if (library) dlclose(library);
  return false;
}

bool thx_provider_open(thx_provider *self, const char *const *routines, const char *path) {
  return try_file(self, routines, path, 0);
}

typedef struct {
  const char *word;
  int skip; /* matches to pass over */
  char path[PATH_MAX];
} search;

/* Only copies the name: dlopen under the loader's list lock could deadlock with another thread. */
static int match_loaded(struct dl_phdr_info *info, size_t size, void *context) {
  search *wanted = context;
  const char *file = strrchr(info->dlpi_name, '/');
  (void)size;
  if (!file || !strstr(file, wanted->word) || wanted->skip-- > 0) return 0;
  snprintf(wanted->path, sizeof wanted->path, "%s", info->dlpi_name);
  return 1;
}

/* Python loads its modules' libraries privately, so they are found by their file names. */
static bool try_loaded(thx_provider *self, const char *const *routines, const char *word) {
  for (int skip = 0;; skip++) {
    search wanted = {word, skip, ""};
    if (!dl_iterate_phdr(match_loaded, &wanted)) return false;
    if (try_file(self, routines, wanted.path, RTLD_NOLOAD)) return true;
  }
}

bool thx_provider_search(thx_provider *self, const char *const *routines) {
  static const char *const loaded[] = {"libtorch_cpu", "libmkl_rt", "blas", "liblapack"};
  static const char *const installed[] = {"libopenblas.so.0", "libmkl_rt.so", "libblas.so.3",
                                          "liblapack.so.3"};
  for (size_t i = 0; i < COUNT(loaded); i++) {
    if (try_loaded(self, routines, loaded[i])) return true;
  }
  if (try_handle(self, routines, RTLD_DEFAULT)) return true;
  for (size_t i = 0; i < COUNT(installed); i++) {
    if (try_file(self, routines, installed[i], 0)) return true;
  }
  return false;
}

/* ---- Forked children ---- */

static bool is_forked;

static void note_fork(void) { is_forked = true; }

__attribute__((constructor)) static void watch_forks(void) {
  pthread_atfork(NULL, NULL, note_fork);
}

/* Both counts belong to the calling thread. MKL's own, if it is set, overrides OpenMP's. */
static thx_thread_counts swap_counts(const thx_provider *self, thx_thread_counts wanted) {
  thx_thread_counts old = wanted;
  if (self->swap_mkl_threads) old.mkl = self->swap_mkl_threads(wanted.mkl);
  if (self->get_omp_threads && self->set_omp_threads) {
    old.omp = self->get_omp_threads();
    self->set_omp_threads(wanted.omp);
  }
  return old;
}

thx_thread_counts thx_provider_enter(const thx_provider *self) {
  thx_thread_counts single = {1, 1};
  return is_forked ? swap_counts(self, single) : single;
}

void thx_provider_leave(const thx_provider *self, thx_thread_counts saved) {
  if (is_forked) swap_counts(self, saved);
}
