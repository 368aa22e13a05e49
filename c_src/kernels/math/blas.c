/* Finding a BLAS at run time, and calling it. gemm is all that is needed from one. */
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/math/gemm.h"

/* Fortran's convention. On a little-endian machine, one int64_t reads as either width of integer.
 */
typedef void (*gemm_function)(const char *transpose_a, const char *transpose_b, const int64_t *m,
                              const int64_t *n, const int64_t *k, const void *alpha, const void *a,
                              const int64_t *lda, const void *b, const int64_t *ldb,
                              const void *beta, void *c, const int64_t *ldc, size_t a_length,
                              size_t b_length);

static struct {
  gemm_function sgemm, dgemm;
  char failure[512];
} blas;

/* NumPy's and SciPy's builds of OpenBLAS rename their symbols. */
static bool take_symbols(void *library) {
  static const char *const names[][2] = {{"sgemm_", "dgemm_"},
                                         {"sgemm_64_", "dgemm_64_"},
                                         {"scipy_sgemm_", "scipy_dgemm_"},
                                         {"scipy_sgemm_64_", "scipy_dgemm_64_"}};
  for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
    void *sgemm = dlsym(library, names[i][0]), *dgemm = dlsym(library, names[i][1]);
    if (!sgemm || !dgemm) continue;
    blas.sgemm = (gemm_function)sgemm;
    blas.dgemm = (gemm_function)dgemm;
    return true;
  }
  return false;
}

/* A library that serves stays open for good. */
static bool try_library(const char *name, int flags) {
  void *library = dlopen(name, RTLD_LAZY | RTLD_LOCAL | flags);
  if (library && take_symbols(library)) return true;
  if (library) dlclose(library);
  return false;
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
static bool try_loaded(const char *word) {
  for (int skip = 0;; skip++) {
    search wanted = {word, skip, ""};
    if (!dl_iterate_phdr(match_loaded, &wanted)) return false;
    if (try_library(wanted.path, RTLD_NOLOAD)) return true;
  }
}

static void find_blas(void) {
  static const char *const loaded[] = {"libtorch_cpu", "libmkl_rt", "blas"};
  static const char *const installed[] = {"libopenblas.so.0", "libmkl_rt.so", "libblas.so.3"};
  const char *choice = secure_getenv("TH_COMPAT_BLAS");
  if (choice && *choice) {
    if (strcmp(choice, "none") == 0 || try_library(choice, 0)) return;
    snprintf(blas.failure, sizeof blas.failure,
             "TH_COMPAT_BLAS is '%.300s', which is not a library that loads and has sgemm_ and "
             "dgemm_: correct it, unset it, or set it to 'none'",
             choice);
    return;
  }
  for (size_t i = 0; i < sizeof loaded / sizeof *loaded; i++) {
    if (try_loaded(loaded[i])) return;
  }
  if (take_symbols(RTLD_DEFAULT)) return;
  for (size_t i = 0; i < sizeof installed / sizeof *installed; i++) {
    if (try_library(installed[i], 0)) return;
  }
}

static bool is_blas_type(thx_dtype dtype) {
  return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ &&
         (dtype == THX_DTYPE_Float || dtype == THX_DTYPE_Double);
}

thx_status thx_gemm_prepare(thx_dtype dtype) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  if (!is_blas_type(dtype)) return THX_OK;
  pthread_once(&once, find_blas);
  return *blas.failure ? thx_fail(THX_ERROR_UNSUPPORTED, "%s", blas.failure) : THX_OK;
}

/* The leading dimension of `m` as a column-major matrix, or 0 if it is not one that BLAS takes. */
static int64_t leading(thx_matrix m, thx_dtype dtype) {
  int64_t stride = m.columns == 1 ? m.rows : m.column_stride;
  bool fits = (m.rows == 1 || m.row_stride == 1) && stride >= m.rows && stride <= INT_MAX &&
              m.columns <= INT_MAX && (uintptr_t)m.data % (uintptr_t)thx_element_size(dtype) == 0;
  return fits ? stride : 0;
}

static const char *choose_layout(thx_matrix m, thx_dtype dtype, int64_t *stride) {
  *stride = leading(m, dtype);
  if (*stride) return "N";
  *stride = leading(thx_matrix_transposed(m), dtype);
  return "T";
}

bool thx_gemm_with_blas(const thx_product *product) {
  thx_dtype dtype = product->dtype;
  thx_matrix c = product->c, a = product->a, b = product->b;
  if (!is_blas_type(dtype) || !blas.sgemm || a.columns == 0) return false;
  if (!leading(c, dtype)) {
    c = thx_matrix_transposed(product->c);
    a = thx_matrix_transposed(product->b);
    b = thx_matrix_transposed(product->a);
  }
  int64_t lda, ldb, ldc = leading(c, dtype);
  const char *layout_a = choose_layout(a, dtype, &lda), *layout_b = choose_layout(b, dtype, &ldb);
  if (!lda || !ldb || !ldc) return false;
  bool is_float = dtype == THX_DTYPE_Float;
  float narrow[] = {(float)product->alpha.floating, (float)product->beta.floating};
  const void *alpha = is_float ? (const void *)&narrow[0] : &product->alpha;
  const void *beta = is_float ? (const void *)&narrow[1] : &product->beta;
  (is_float ? blas.sgemm : blas.dgemm)(layout_a, layout_b, &c.rows, &c.columns, &a.columns, alpha,
                                       a.data, &lda, b.data, &ldb, beta, c.data, &ldc, 1, 1);
  return true;
}
