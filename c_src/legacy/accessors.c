/* The exported copies of the inline accessors, and their slow paths. */
#include "legacy/elements.h"
#include "legacy/raise.h"

#define THX_INLINE
#include "TH/THTensor.h"

static bool succeeded(thx_status status, const char *function) {
  return thx_raise_status(status, function, __FILE__, __LINE__);
}

__attribute__((noinline)) long thx_slow_null(const char *function) {
  succeeded(thx_require(NULL, "tensor or storage"), function);
  return 0;
}

__attribute__((noinline)) long thx_slow_size(const thx_tensor *self, int dim, int of_stride,
                                             const char *function) {
  long value = 0;
  return succeeded(thx_legacy_size(self, dim, of_stride, &value), function) ? value : 0;
}

__attribute__((noinline)) void *thx_slow_data(const thx_tensor *self, const char *function) {
  void *data;
  return succeeded(thx_tensor_data(self, &data), function) ? data : NULL;
}

__attribute__((noinline)) void thx_slow_element(const void *self, thx_dtype dtype, int rank,
                                                const long *index, void *value, int is_write,
                                                const char *function) {
  thx_status status = rank == 0 ? thx_legacy_storage_element(self, dtype, *index, value, is_write)
                                : thx_legacy_element(self, dtype, rank, index, value, is_write);
  if (!succeeded(status, function) && !is_write) memset(value, 0, thx_dtype_size(dtype));
}
