/* The TH_TENSOR_APPLY and TH_TENSOR_DIM_APPLY macros, used as old code uses them. */
#include "check.h"

/* Each element is its own offset in the storage. */
static THFloatTensor *numbered(long first, long second, long third) {
  THFloatTensor *self = OWN(THFloatTensor_newWithSize3d(first, second, third));
  for (long i = 0; i < self->storage->size; i++) self->storage->data[i] = (float)i;
  return self;
}

static float nth(THFloatTensor *self, long n) {
  return THFloatTensor_get3d(self, n / self->size[2] / self->size[1],
                             n / self->size[2] % self->size[1], n % self->size[2]);
}

/* Views of 24 elements, whose dimensions merge in different ways. */
enum { LAYOUTS = 6 };
static THFloatTensor *layout(int which) {
  switch (which) {
    case 0:
      return numbered(2, 3, 4);
    case 1:
      return OWN(THFloatTensor_newTranspose(numbered(4, 3, 2), 0, 2));
    case 2:
      return OWN(THFloatTensor_newNarrow(numbered(2, 3, 6), 2, 1, 4));
    case 3:
      return OWN(THFloatTensor_newNarrow(numbered(2, 5, 4), 1, 2, 3));
    case 4:
      return OWN(THFloatTensor_newNarrow(numbered(4, 6, 3), 2, 1, 1));
    default:
      return OWN(THFloatTensor_newWithStorage3d(numbered(1, 1, 8)->storage, 0, 3, 0, 1, 99, 8, 1));
  }
}

TEST(apply_pairs_elements_in_row_major_order) {
  for (int i = 0; i < LAYOUTS * LAYOUTS; i++) {
    THFloatTensor *a = layout(i / LAYOUTS), *b = layout(i % LAYOUTS);
    THLongTensor *sums = OWN(THLongTensor_newWithSize2d(6, 4));
    long n = 0;
    TH_TENSOR_APPLY(float, a, CHECK_EQUAL(*a_data, nth(a, n++)););
    CHECK_EQUAL(n, 24);
    TH_TENSOR_APPLY2(float, b, float, a, n--; CHECK_EQUAL(*b_data, nth(b, 23 - n));
                     CHECK_EQUAL(*a_data, nth(a, 23 - n));)
    CHECK_EQUAL(n, 0);
    TH_TENSOR_APPLY3(float, a, int64_t, sums, float, b, *sums_data = *a_data + 100 * *b_data;)
    for (; n < 24; n++) CHECK_EQUAL(sums->storage->data[n], nth(a, n) + 100 * nth(b, n));
    check_unwatch();
  }
}

TEST(apply_code_may_take_a_run_at_a_time) {
  for (int i = 0; i < LAYOUTS * LAYOUTS; i++) {
    THFloatTensor *a = layout(i / LAYOUTS), *b = layout(i % LAYOUTS);
    double dot = 0;
    TH_TENSOR_APPLY2(float, a, float, b, {
      long n = THMin(a_size - a_i, b_size - b_i);
      dot += THFloatBlas_dot(n, a_data, a_stride, b_data, b_stride);
      a_i += n, b_i += n, a_data += n * a_stride, b_data += n * b_stride;
      break;
    })
    CHECK_EQUAL(dot, THFloatTensor_dot(a, b));
    check_unwatch();
  }
}

TEST(apply_stops_early_and_skips_empty_tensors) {
  THFloatTensor *a = layout(1), *empty = OWN(THFloatTensor_new());
  int visits = 0;
  TH_TENSOR_APPLY(float, empty, visits++;)
  TH_TENSOR_APPLY(
      float, a, if (++visits == 6) {
        TH_TENSOR_APPLY_hasFinished = 1;
        break;
      })
  CHECK_EQUAL(visits, 6);
}

TEST(apply_d_gives_the_index_along_a_dimension) {
  for (int i = 0; i < 3 * LAYOUTS; i++) {
    THFloatTensor *a = layout(i / 3);
    long n = 0, below[] = {a->size[1] * a->size[2], a->size[2], 1};
    int dim = i % 3;
    TH_TENSOR_APPLY_D(float, a, dim, CHECK_EQUAL(*a_data, nth(a, n));
                      CHECK_EQUAL(*a_dimOffset, n++ / below[dim] % a->size[dim]);)
    CHECK_EQUAL(n, 24);
    check_unwatch();
  }
}

TEST(dim_apply_visits_each_line_with_the_first_index_fastest) {
  for (int i = 0; i < LAYOUTS; i++) {
    THFloatTensor *a = layout(i);
    long line = 0;
    TH_TENSOR_DIM_APPLY(float, a, 1, {
      long *at = TH_TENSOR_DIM_APPLY_counter;
      CHECK_EQUAL(at[0] + at[2] * a->size[0], line++);
      for (long j = 0; j < a_size; j++) {
        CHECK_EQUAL(a_data[j * a_stride], THFloatTensor_get3d(a, at[0], j, at[2]));
      }
    })
    CHECK_EQUAL(line, a->size[0] * a->size[2]);
  }
}

/* A size check in the manner of PyTorch 0.3's. */
#define COUNT_DIMS(A, B, C, DIM)                                                    \
  for (TH_TENSOR_DIM_APPLY_i = 0; TH_TENSOR_DIM_APPLY_i < A->nDimension; checked++) \
    TH_TENSOR_DIM_APPLY_i++;
#define TWO_NAMES long one = 1, two = 2;

TEST(dim_apply3_has_both_forms) {
  THFloatTensor *a = layout(1), *b = layout(2), *last = OWN(THFloatTensor_newWithSize3d(2, 1, 4));
  int checked = 0;
  TH_TENSOR_DIM_APPLY2(float, a, float, last, 1, *last_data = a_data[(a_size - 1) * a_stride];)
  TH_TENSOR_DIM_APPLY3(float, a, float, b, float, last, 1, *last_data += *b_data;)
  TH_TENSOR_DIM_APPLY3(float, a, float, b, float, last, 1, TWO_NAMES *last_data *= one + two;)
  TH_TENSOR_DIM_APPLY3(float, a, float, b, float, last, 1, TH_TENSOR_DIM_APPLY3_SIZE_EQ_EXCEPT_DIM,
                       TWO_NAMES *last_data -= *a_data * (two - one);)
  TH_TENSOR_DIM_APPLY3(float, last, float, b, float, a, 1, COUNT_DIMS, *last_data += b_size;)
  CHECK_EQUAL(checked, 3);
  for (long n = 0; n < 8; n++) {
    long top = n / 4 * 12 + n % 4;
    CHECK_EQUAL(nth(last, n), 3 * (nth(a, top + 8) + nth(b, top)) - nth(a, top) + 3);
  }
}

/* ---- Errors, which are the caller's own THError ---- */

static THFloatTensor *left, *right;

static void apply2(void *unused) { TH_TENSOR_APPLY2(float, left, float, right, (void)unused;) }
static void apply_as_double(void *unused) { TH_TENSOR_APPLY(double, left, (void)unused;) }
static void dim_apply2(void *dim) {
  TH_TENSOR_DIM_APPLY2(float, left, float, right, *(int *)dim, ;)
}
static void unchecked_dim_apply3(void *dim) {
  THFloatTensor *again = left;
  int checked = 0;
  TH_TENSOR_DIM_APPLY3(float, left, float, again, float, right, *(int *)dim, COUNT_DIMS, ;)
}
static void free_and_raise(void *unused) {
  (void)unused;
  TH_TENSOR_DIM_APPLY(float, left, 0, {
    THFree(TH_TENSOR_DIM_APPLY_counter);
    TH_TENSOR_APPLY(float, right, THFree(right_counter); THError("Invalid index");)
  })
}

TEST(bad_tensors_raise) {
  left = layout(0), right = numbered(2, 3, 3);
  CHECK_REFUSED(thx_pcall(apply2, NULL), "left has 24 elements and right has 18");
  CHECK_REFUSED(thx_pcall(apply_as_double, NULL), "left is a Float tensor");
  CHECK_REFUSED(thx_pcall(dim_apply2, &(int){3}), "invalid dimension 3");
  CHECK_REFUSED(thx_pcall(dim_apply2, &(int){0}), "in dimension 2, left has size 4");
  CHECK_REFUSED(thx_pcall(unchecked_dim_apply3, &(int){0}), "right has size 3");
  CHECK_REFUSED(thx_pcall(free_and_raise, NULL), "Invalid index");
  THFloatStorage_resize(right->storage, 2);
  CHECK_REFUSED(thx_pcall(apply2, NULL), "right: the tensor needs");
  right = OWN(THFloatTensor_newWithSize1d(24));
  CHECK_REFUSED(thx_pcall(dim_apply2, &(int){0}), "left has 3 dimensions and right has 1");
  right = NULL;
  CHECK_REFUSED(thx_pcall(apply2, NULL), "right: the tensor is NULL");
  right = OWN(thx_tensor_empty(THX_DTYPE_Float, THX_DEVICE_META, 1, (int64_t[]){24}, 0));
  CHECK_REFUSED(thx_pcall(apply2, NULL), "right is not on the cpu");
}
