/* TH_TENSOR_DIM_APPLY(type, tensor, dim, code) runs `code` for each line of elements along `dim`,
 * with the first of the other indices changing fastest. DIM_APPLY2 and DIM_APPLY3 walk tensors
 * whose other sizes agree.
 *
 * `tensor` is a plain name, and `code` sees these variables:
 *   tensor_data, tensor_size, tensor_stride   the line
 *   TH_TENSOR_DIM_APPLY_counter               its indices. They come from THAlloc, because old code
 *                                             passes them to THFree before it calls THError
 *   TH_TENSOR_DIM_APPLY_hasFinished           set it, or break, to stop early
 *
 * From PyTorch 0.3 on, DIM_APPLY3 takes a size-checking macro before `code`. Both forms work. */
#ifndef TH_TENSOR_DIM_APPLY_INC
#define TH_TENSOR_DIM_APPLY_INC

#include "THTensorApply.h"

#ifndef THX_PROTOTYPES_ONLY

/* Raises unless `other` has a line for each line of `first`, and, if `exact`, no more. */
static inline void thx_dim_apply_check(const thx_tensor *first, const char *first_name,
                                       const thx_tensor *other, const char *other_name, int dim,
                                       int exact) {
  int d;
  if (other->nDimension != first->nDimension) {
    THError("inconsistent tensor size: %s has %d dimensions and %s has %d", first_name,
            first->nDimension, other_name, other->nDimension);
  }
  if (dim < 0 || dim >= first->nDimension) {
    THError("invalid dimension %d: %s has %d", dim, first_name, first->nDimension);
  }
  for (d = 0; d < first->nDimension; d++) {
    if (d != dim && (exact ? other->size[d] != first->size[d] : other->size[d] < first->size[d])) {
      THError("inconsistent tensor size: in dimension %d, %s has size %ld and %s has size %ld", d,
              first_name, first->size[d], other_name, other->size[d]);
    }
  }
}

static inline long *thx_dim_apply_counter(const thx_tensor *tensor) {
  size_t nbytes = sizeof(long) * (size_t)tensor->nDimension;
  long *counter = (long *)THAlloc((ptrdiff_t)nbytes);
  if (counter) memset(counter, 0, nbytes);
  return counter;
}

/* Moves `counter` to the next line, and says whether there is one. */
static inline int thx_dim_apply_advance(const thx_tensor *tensor, int dim, long *counter) {
  int d;
  for (d = 0; d < tensor->nDimension; d++) {
    if (d != dim && ++counter[d] < tensor->size[d]) return 1;
    counter[d] = 0;
  }
  return 0;
}

static inline long thx_dim_apply_offset(const thx_tensor *tensor, const long *counter) {
  long offset = 0;
  int d;
  for (d = 0; d < tensor->nDimension; d++) offset += counter[d] * tensor->stride[d];
  return offset;
}

#endif

#define THX_DIM_APPLY_OPEN(TYPE, T) \
  TYPE *const T##_thx_first = (TYPE *)thx_apply_data(THX_TENSOR(T), sizeof(TYPE), #T);

#define THX_DIM_APPLY_CHECK(A, B, DIM, EXACT) \
  thx_dim_apply_check(THX_TENSOR(A), #A, THX_TENSOR(B), #B, DIM, EXACT);

#define THX_DIM_APPLY_LINE(TYPE, T, DIM)                                                \
  TYPE *T##_data THX_ATTRIBUTE(unused) =                                                \
      T##_thx_first + thx_dim_apply_offset(THX_TENSOR(T), TH_TENSOR_DIM_APPLY_counter); \
  long T##_size THX_ATTRIBUTE(unused) = (T)->size[DIM];                                 \
  long T##_stride THX_ATTRIBUTE(unused) = (T)->stride[DIM];

#define THX_DIM_APPLY_LOOP(A, DIM, ...)                                             \
  {                                                                                 \
    long *TH_TENSOR_DIM_APPLY_counter = thx_dim_apply_counter(THX_TENSOR(A));       \
    int TH_TENSOR_DIM_APPLY_hasFinished = !TH_TENSOR_DIM_APPLY_counter;             \
    for (; !TH_TENSOR_DIM_APPLY_hasFinished;                                        \
         TH_TENSOR_DIM_APPLY_hasFinished |=                                         \
         !thx_dim_apply_advance(THX_TENSOR(A), DIM, TH_TENSOR_DIM_APPLY_counter)) { \
      __VA_ARGS__                                                                   \
    }                                                                               \
    THFree(TH_TENSOR_DIM_APPLY_counter);                                            \
  }

#define TH_TENSOR_DIM_APPLY(TYPE, A, DIM, ...)                                \
  {                                                                           \
    THX_DIM_APPLY_OPEN(TYPE, A)                                               \
    THX_DIM_APPLY_CHECK(A, A, DIM, 1)                                         \
    THX_DIM_APPLY_LOOP(A, DIM, THX_DIM_APPLY_LINE(TYPE, A, DIM){__VA_ARGS__}) \
  }

#define TH_TENSOR_DIM_APPLY2(TYPE_A, A, TYPE_B, B, DIM, ...)                \
  {                                                                         \
    THX_DIM_APPLY_OPEN(TYPE_A, A)                                           \
    THX_DIM_APPLY_OPEN(TYPE_B, B)                                           \
    THX_DIM_APPLY_CHECK(A, B, DIM, 1)                                       \
    THX_DIM_APPLY_LOOP(A, DIM,                                              \
                       THX_DIM_APPLY_LINE(TYPE_A, A, DIM)                   \
                           THX_DIM_APPLY_LINE(TYPE_B, B, DIM){__VA_ARGS__}) \
  }

#define TH_TENSOR_DIM_APPLY3_SIZE_EQ_EXCEPT_DIM(A, B, C, DIM) \
  { THX_DIM_APPLY_CHECK(A, B, DIM, 1) THX_DIM_APPLY_CHECK(A, C, DIM, 1) }

/* A caller's own check may count with TH_TENSOR_DIM_APPLY_i. Whatever it lets through, the loop
 * stays inside the tensors. */
#define THX_DIM_APPLY3_CHECKED(TYPE_A, A, TYPE_B, B, TYPE_C, C, DIM, SIZE_CHECK, ...)        \
  {                                                                                          \
    int TH_TENSOR_DIM_APPLY_i THX_ATTRIBUTE(unused);                                         \
    THX_DIM_APPLY_OPEN(TYPE_A, A)                                                            \
    THX_DIM_APPLY_OPEN(TYPE_B, B)                                                            \
    THX_DIM_APPLY_OPEN(TYPE_C, C)                                                            \
    THX_DIM_APPLY_CHECK(A, B, DIM, 0)                                                        \
    THX_DIM_APPLY_CHECK(A, C, DIM, 0)                                                        \
    SIZE_CHECK(A, B, C, DIM)                                                                 \
    THX_DIM_APPLY_LOOP(A, DIM,                                                               \
                       THX_DIM_APPLY_LINE(TYPE_A, A, DIM) THX_DIM_APPLY_LINE(TYPE_B, B, DIM) \
                           THX_DIM_APPLY_LINE(TYPE_C, C, DIM){__VA_ARGS__})                  \
  }
#define THX_DIM_APPLY3_PLAIN(TYPE_A, A, TYPE_B, B, TYPE_C, C, DIM, ...) \
  THX_DIM_APPLY3_CHECKED(TYPE_A, A, TYPE_B, B, TYPE_C, C, DIM,          \
                         TH_TENSOR_DIM_APPLY3_SIZE_EQ_EXCEPT_DIM, __VA_ARGS__)

/* The ## has the arguments counted before macros in `code` expand, since those may add commas. */
#define THX_FOURTH(first, second, third, fourth, ...) fourth
#define TH_TENSOR_DIM_APPLY3(TYPE_A, A, TYPE_B, B, TYPE_C, C, DIM, ...)         \
  THX_FOURTH(~, ##__VA_ARGS__, THX_DIM_APPLY3_CHECKED, THX_DIM_APPLY3_PLAIN, ~) \
  (TYPE_A, A, TYPE_B, B, TYPE_C, C, DIM, __VA_ARGS__)

#endif
