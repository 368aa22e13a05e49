/* TH_TENSOR_APPLY(type, tensor, code) runs `code` for each element, in row-major order. APPLY2 and
 * APPLY3 walk tensors of equal element counts in step.
 *
 * `tensor` is a plain name, and `code` sees these variables:
 *   tensor_data                  the element
 *   tensor_size, tensor_stride   the run of evenly spaced elements that it lies in
 *   tensor_i                     its place in that run. Code that handles several elements moves
 *                                tensor_i and tensor_data past them, and then breaks
 *   tensor_n                     the number of elements
 *   tensor_dimOffset             in the _D forms, points to the index along `dim`
 *   TH_TENSOR_APPLY_hasFinished  set it and break to stop early
 * The loops allocate nothing. tensor_counter is NULL, for code that frees it before a THError. */
#ifndef TH_TENSOR_APPLY_INC
#define TH_TENSOR_APPLY_INC

#include "THGeneral.h"

#ifndef THX_PROTOTYPES_ONLY

/* The first element, once it is known that the host may walk the tensor. */
static inline void *thx_apply_data(const thx_tensor *tensor, size_t element_size,
                                   const char *name) {
  void *data = NULL;
  if (thx_tensor_data(tensor, &data) != THX_OK) THError("%s: %s", name, thx_error_message());
  if (thx_tensor_device(tensor) != THX_DEVICE_CPU) THError("%s is not on the cpu", name);
  if (thx_dtype_size(tensor->thx_type) != element_size) {
    THError("%s is a %s tensor, but the loop reads elements of %d bytes", name,
            thx_dtype_name(tensor->thx_type), (int)element_size);
  }
  return data;
}

/* Dimensions with their neighbours merged, innermost first. */
typedef struct {
  int rank;
  int kept;    /* the one that stands for `dim` */
  long offset; /* of the current run */
  long size[THX_MAX_RANK], stride[THX_MAX_RANK], index[THX_MAX_RANK];
} thx_apply_runs;

static inline void thx_apply_start(thx_apply_runs *runs, const thx_tensor *tensor, int dim) {
  int d, last = -1;
  runs->kept = 0;
  runs->offset = runs->size[0] = runs->stride[0] = 0;
  for (d = tensor->nDimension - 1; d >= 0; d--) {
    long size = tensor->size[d], stride = size == 1 ? 1 : tensor->stride[d];
    if (last < 0 || d == dim || d + 1 == dim ||
        (size != 1 && runs->size[last] != 1 && stride != runs->size[last] * runs->stride[last])) {
      runs->size[++last] = 1;
      runs->index[last] = 0;
    }
    if (runs->size[last] == 1) runs->stride[last] = stride;
    runs->size[last] *= size;
    if (d == dim) runs->kept = last;
  }
  runs->rank = last + 1;
}

/* Moves to the next run, and says whether there is one. */
static inline int thx_apply_advance(thx_apply_runs *runs) {
  int d;
  for (d = 1; d < runs->rank; d++) {
    if (++runs->index[d] < runs->size[d]) {
      runs->offset += runs->stride[d];
      return 1;
    }
    runs->offset -= (runs->size[d] - 1) * runs->stride[d];
    runs->index[d] = 0;
  }
  return 0;
}

#endif

#define THX_APPLY_DECLARE(TYPE, T, DIM)                                                 \
  thx_apply_runs T##_thx_runs;                                                          \
  TYPE *const T##_thx_first = (TYPE *)thx_apply_data(THX_TENSOR(T), sizeof(TYPE), #T);  \
  TYPE *T##_data = (thx_apply_start(&T##_thx_runs, THX_TENSOR(T), DIM), T##_thx_first); \
  long T##_size = T##_thx_runs.size[0];                                                 \
  long T##_stride = T##_thx_runs.stride[0];                                             \
  long T##_i = 0;                                                                       \
  long T##_n = thx_tensor_numel(THX_TENSOR(T));                                         \
  long *T##_counter THX_ATTRIBUTE(unused) = NULL;                                       \
  long *T##_dimOffset THX_ATTRIBUTE(unused) =                                           \
      T##_thx_runs.kept ? &T##_thx_runs.index[T##_thx_runs.kept] : &T##_i;

#define THX_APPLY_MATCH(A, B)                                                                      \
  if (A##_n != B##_n) {                                                                            \
    THError("inconsistent tensor size: %s has %ld elements and %s has %ld", #A, A##_n, #B, B##_n); \
  }

#define THX_APPLY_STEP(T) T##_i++, T##_data += T##_stride

#define THX_APPLY_NEXT_RUN(T)                       \
  {                                                 \
    if (!thx_apply_advance(&T##_thx_runs)) break;   \
    T##_data = T##_thx_first + T##_thx_runs.offset; \
    T##_i = 0;                                      \
  }

#define TH_TENSOR_APPLY_D(TYPE, A, DIM, ...)        \
  {                                                 \
    THX_APPLY_DECLARE(TYPE, A, DIM)                 \
    int TH_TENSOR_APPLY_hasFinished = A##_n == 0;   \
    while (!TH_TENSOR_APPLY_hasFinished) {          \
      for (; A##_i < A##_size; THX_APPLY_STEP(A)) { \
        __VA_ARGS__                                 \
      }                                             \
      THX_APPLY_NEXT_RUN(A)                         \
    }                                               \
  }

#define TH_TENSOR_APPLY2_D(TYPE_A, A, TYPE_B, B, DIM, ...)                                 \
  {                                                                                        \
    THX_APPLY_DECLARE(TYPE_A, A, DIM)                                                      \
    THX_APPLY_DECLARE(TYPE_B, B, DIM)                                                      \
    int TH_TENSOR_APPLY_hasFinished = A##_n == 0;                                          \
    THX_APPLY_MATCH(A, B)                                                                  \
    while (!TH_TENSOR_APPLY_hasFinished) {                                                 \
      for (; A##_i < A##_size && B##_i < B##_size; THX_APPLY_STEP(A), THX_APPLY_STEP(B)) { \
        __VA_ARGS__                                                                        \
      }                                                                                    \
      if (A##_i >= A##_size) THX_APPLY_NEXT_RUN(A)                                         \
      if (B##_i >= B##_size) THX_APPLY_NEXT_RUN(B)                                         \
    }                                                                                      \
  }

#define TH_TENSOR_APPLY3_D(TYPE_A, A, TYPE_B, B, TYPE_C, C, DIM, ...)  \
  {                                                                    \
    THX_APPLY_DECLARE(TYPE_A, A, DIM)                                  \
    THX_APPLY_DECLARE(TYPE_B, B, DIM)                                  \
    THX_APPLY_DECLARE(TYPE_C, C, DIM)                                  \
    int TH_TENSOR_APPLY_hasFinished = A##_n == 0;                      \
    THX_APPLY_MATCH(A, B)                                              \
    THX_APPLY_MATCH(A, C)                                              \
    while (!TH_TENSOR_APPLY_hasFinished) {                             \
      for (; A##_i < A##_size && B##_i < B##_size && C##_i < C##_size; \
           THX_APPLY_STEP(A), THX_APPLY_STEP(B), THX_APPLY_STEP(C)) {  \
        __VA_ARGS__                                                    \
      }                                                                \
      if (A##_i >= A##_size) THX_APPLY_NEXT_RUN(A)                     \
      if (B##_i >= B##_size) THX_APPLY_NEXT_RUN(B)                     \
      if (C##_i >= C##_size) THX_APPLY_NEXT_RUN(C)                     \
    }                                                                  \
  }

#define TH_TENSOR_APPLY(TYPE, A, ...) TH_TENSOR_APPLY_D(TYPE, A, -1, __VA_ARGS__)
#define TH_TENSOR_APPLY2(TYPE_A, A, TYPE_B, B, ...) \
  TH_TENSOR_APPLY2_D(TYPE_A, A, TYPE_B, B, -1, __VA_ARGS__)
#define TH_TENSOR_APPLY3(TYPE_A, A, TYPE_B, B, TYPE_C, C, ...) \
  TH_TENSOR_APPLY3_D(TYPE_A, A, TYPE_B, B, TYPE_C, C, -1, __VA_ARGS__)

#endif
