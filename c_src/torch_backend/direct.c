/* The work that is only a memset, a copy or a cuBLAS call, done without Python.
 *
 * Whatever does not fit, is not on the current device, or fails, goes on to Python. There torch
 * does the same work, or raises its own error. */
#include "backend.h"

#include <limits.h>
#include <string.h>

typedef thx_backend_operand operand;

thx_status thx_direct_query(void *context, thx_query query, thx_device device, int64_t *answer) {
  const thx_direct_functions *direct = &((thx_torch_backend *)context)->direct;
  int32_t index;
  void *handle;
#define TRY(function, ...) (direct->function && direct->function(__VA_ARGS__) == 0)
  if (query == THX_QUERY_DEVICE && TRY(aoti_torch_get_current_device_index, &index)) {
    *answer = index;
  } else if ((query == THX_QUERY_STREAM &&
              TRY(aoti_torch_get_current_cuda_stream, device, &handle)) ||
             (query == THX_QUERY_BLAS_HANDLE && TRY(torch_get_current_cuda_blas_handle, &handle))) {
    *answer = (intptr_t)handle;
  } else {
    return thx_python_query(context, query, device, answer);
  }
  return THX_OK;
}

/* Finds the stream or the cuBLAS handle for work on `device`, if that is the current one. */
static bool find(thx_torch_backend *self, thx_query query, thx_device device, void **handle) {
  int64_t answer;
  if (thx_direct_query(self, THX_QUERY_DEVICE, 0, &answer) || answer != device) return false;
  if (thx_direct_query(self, query, device, &answer)) return false;
  *handle = (void *)(intptr_t)answer;
  return true;
}

/* ---- Copies and fills ---- */

static bool copy_bytes(thx_torch_backend *self, thx_device device, void *to, const void *from,
                       int64_t nbytes) {
  const thx_direct_functions *direct = &self->direct;
  void *stream;
  return find(self, THX_QUERY_STREAM, device, &stream) &&
         TRY(cudaMemcpyAsync, to, from, (size_t)nbytes, THX_DEVICE_TO_DEVICE, stream);
}

thx_status thx_direct_transfer(void *context, thx_device to_device, void *to,
                               thx_device from_device, const void *from, int64_t nbytes) {
  if (to_device == from_device && copy_bytes(context, to_device, to, from, nbytes)) return THX_OK;
  return thx_python_transfer(context, to_device, to, from_device, from, nbytes);
}

/* Whether a result fills its span. The library has checked that its elements are distinct. */
static bool has_no_gaps(const operand *result) {
  int64_t nbytes = (int64_t)thx_dtype_size(result->dtype);
  for (int d = 0; d < result->rank; d++) nbytes *= result->size[d];
  return nbytes == result->nbytes;
}

static bool copy(thx_torch_backend *self, const operand *to, const operand *from) {
  return to->dtype == from->dtype && to->device == from->device && has_no_gaps(to) &&
         memcmp(to->stride, from->stride, (size_t)to->rank * sizeof *to->stride) == 0 &&
         copy_bytes(self, to->device, to->data, from->data, to->nbytes);
}

static bool fill(thx_torch_backend *self, const operand *to, const operand *value) {
  const thx_direct_functions *direct = &self->direct;
  int64_t bits;
  void *stream;
  memcpy(&bits, value->data, sizeof bits);
  bool is_one_byte = bits == 0 || thx_dtype_size(to->dtype) == 1;
  return is_one_byte && has_no_gaps(to) && find(self, THX_QUERY_STREAM, to->device, &stream) &&
         TRY(cudaMemsetAsync, to->data, (int)(bits & 0xff), (size_t)to->nbytes, stream);
}

/* ---- Products: c = beta * c + alpha * a * b ---- */

typedef struct {
  void *data;
  int64_t count, step; /* of a batch */
  int64_t rows, columns, row_stride, column_stride;
} matrices;

/* A vector is a column. */
static matrices matrices_of(const operand *tensor) {
  const int64_t *size = tensor->size, *stride = tensor->stride;
  if (tensor->rank == 1) return (matrices){tensor->data, 1, 0, size[0], 1, stride[0], 1};
  int at = tensor->rank - 2;
  return (matrices){tensor->data, at ? size[0] : 1, at ? stride[0] : 0, size[at],
                    size[at + 1], stride[at],       stride[at + 1]};
}

static matrices turned(matrices self) {
  return (matrices){self.data, self.count,         self.step,      self.columns,
                    self.rows, self.column_stride, self.row_stride};
}

/* The leading dimension, or 0 unless the columns lie as cuBLAS wants them. */
static int leading_of(matrices self) {
  int64_t leading = self.columns == 1 ? self.rows : self.column_stride;
  bool fits = (self.rows == 1 || self.row_stride == 1) && leading >= self.rows &&
              leading <= INT_MAX && self.columns <= INT_MAX && self.count <= INT_MAX;
  return fits ? (int)leading : 0;
}

typedef struct {
  thx_dtype dtype;
  bool are_pointers; /* whether each `data` is an array of pointers */
  matrices c, a, b;
  double beta, alpha;
  int turn_a, turn_b, lda, ldb, ldc;
} product;

static bool plan(product *self) {
  if (self->a.rows != self->c.rows || self->b.columns != self->c.columns ||
      self->a.columns != self->b.rows || self->a.count != self->c.count ||
      self->b.count != self->c.count) {
    return false;
  }
  if (!leading_of(self->c)) { /* a result that lies by rows is the transpose of b' * a' */
    matrices a = self->a;
    self->c = turned(self->c), self->a = turned(self->b), self->b = turned(a);
  }
  self->turn_a = !leading_of(self->a), self->turn_b = !leading_of(self->b);
  self->lda = leading_of(self->turn_a ? turned(self->a) : self->a);
  self->ldb = leading_of(self->turn_b ? turned(self->b) : self->b);
  self->ldc = leading_of(self->c);
  return self->lda && self->ldb && self->ldc;
}

static bool call_gemm(const thx_direct_functions *direct, void *handle, const product *p) {
  bool is_double = p->dtype == THX_DTYPE_Double;
  int type = is_double ? THX_REAL_64 : p->dtype == THX_DTYPE_Float ? THX_REAL_32 : THX_REAL_16;
  int precision = is_double ? THX_COMPUTE_64 : THX_COMPUTE_32;
  int m = (int)p->c.rows, n = (int)p->c.columns, k = (int)p->a.columns, count = (int)p->c.count;
  float narrow_alpha = (float)p->alpha, narrow_beta = (float)p->beta;
  const void *alpha = is_double ? (const void *)&p->alpha : &narrow_alpha;
  const void *beta = is_double ? (const void *)&p->beta : &narrow_beta;
  if (p->are_pointers) {
    return TRY(cublasGemmBatchedEx, handle, p->turn_a, p->turn_b, m, n, k, alpha, p->a.data, type,
               p->lda, p->b.data, type, p->ldb, beta, p->c.data, type, p->ldc, count, precision,
               THX_ANY_ALGORITHM);
  }
  if (count == 1) {
    return TRY(cublasGemmEx, handle, p->turn_a, p->turn_b, m, n, k, alpha, p->a.data, type, p->lda,
               p->b.data, type, p->ldb, beta, p->c.data, type, p->ldc, precision,
               THX_ANY_ALGORITHM);
  }
  return TRY(cublasGemmStridedBatchedEx, handle, p->turn_a, p->turn_b, m, n, k, alpha, p->a.data,
             type, p->lda, p->a.step, p->b.data, type, p->ldb, p->b.step, beta, p->c.data, type,
             p->ldc, p->c.step, count, precision, THX_ANY_ALGORITHM);
}

/* torch's handle may be set to TF32, which THC never used. It belongs to this thread alone. */
static bool call_gemm_precisely(const thx_direct_functions *direct, void *handle,
                                const product *p) {
  int mode, precise = p->dtype == THX_DTYPE_Half ? THX_FULL_PRECISION_SUMS : THX_PLAIN_MATH;
  if (!TRY(cublasGetMathMode, handle, &mode)) return false;
  if (mode != precise && !TRY(cublasSetMathMode, handle, precise)) return false;
  bool is_done = call_gemm(direct, handle, p);
  if (mode != precise) direct->cublasSetMathMode(handle, mode);
  return is_done;
}

static const struct product_kind {
  const char *name;
  int ranks[3]; /* of the result and the two factors */
  bool is_outer, are_pointers;
} product_kinds[] = {{"addmm", {2, 2, 2}, false, false},
                     {"addmv", {1, 2, 1}, false, false},
                     {"addr", {2, 1, 1}, true, false},
                     {"baddbmm", {3, 3, 3}, false, false},
                     {"gemmBatched", {3, 3, 3}, false, true}};

enum { RESULT, BASE, LEFT, RIGHT, BETA, ALPHA };

static bool multiply(thx_torch_backend *self, const struct product_kind *kind, const operand *of) {
  thx_dtype dtype = of[RESULT].dtype;
  if ((dtype != THX_DTYPE_Float && dtype != THX_DTYPE_Double && dtype != THX_DTYPE_Half) ||
      of[RESULT].rank != kind->ranks[0] || of[LEFT].rank != kind->ranks[1] ||
      of[RIGHT].rank != kind->ranks[2]) {
    return false;
  }
  product p = {.dtype = dtype,
               .are_pointers = kind->are_pointers,
               .c = matrices_of(&of[RESULT]),
               .a = matrices_of(&of[LEFT]),
               .b = kind->is_outer ? turned(matrices_of(&of[RIGHT])) : matrices_of(&of[RIGHT]),
               .beta = *(double *)of[BETA].data,
               .alpha = *(double *)of[ALPHA].data};
  void *handle;
  if (!self->direct.cublasGemmEx || !plan(&p)) return false;
  if (p.beta != 0 && of[BASE].data != of[RESULT].data && thx_direct_run(self, "copy", 2, of)) {
    return false;
  }
  return find(self, THX_QUERY_BLAS_HANDLE, of[RESULT].device, &handle) &&
         call_gemm_precisely(&self->direct, handle, &p);
}

static bool run(thx_torch_backend *self, const char *name, const operand *operands) {
  if (strcmp(name, "fill") == 0) return fill(self, &operands[0], &operands[1]);
  if (strcmp(name, "copy") == 0) return copy(self, &operands[0], &operands[1]);
  for (size_t i = 0; i < sizeof product_kinds / sizeof *product_kinds; i++) {
    if (strcmp(name, product_kinds[i].name) == 0)
      return multiply(self, &product_kinds[i], operands);
  }
  return false;
}

thx_status thx_direct_run(void *context, const char *name, int count, const operand *operands) {
  return run(context, name, operands) ? THX_OK : thx_python_run(context, name, count, operands);
}
