/* Convolutions against their definitions, written as plain loops. */
#include "check.h"

typedef enum { VALID, FULL, DILATED } kind;

typedef struct {
  kind kind;
  bool flips;
  long input[3], kernel[3], step[3], output[3];
} shape;

static unsigned short seed[3] = {1, 2, 3};
static long pick(long least, long most) { return least + nrand48(seed) % (most - least + 1); }
static long count(const long *size) { return size[0] * size[1] * size[2]; }

/* Rows are often wider than the 32 elements of the widest vector. */
static shape random_shape(kind of, int axes) {
  shape self = {.kind = of, .flips = of != DILATED && pick(0, 1)};
  for (int d = 0; d < 3; d++) {
    long most = d < 3 - axes ? 1 : d < 2 ? 3 + 2 * d : pick(0, 1) ? 6 : 40;
    long k = self.kernel[d] = pick(1, d == 2 && pick(0, 5) == 0 ? most : THMin(most, 4));
    long s = self.step[d] = most == 1 || pick(0, 1) ? 1 : pick(2, 3), n = pick(1, most);
    self.output[d] = of == FULL ? (n - 1) * s + k : n;
    self.input[d] = of == FULL    ? n
                    : of == VALID ? (n - 1) * s + k + pick(0, s - 1)
                                  : n + (k - 1) * s;
  }
  return self;
}

static void add_reference(const shape *self, double *output, double alpha, const double *input,
                          const double *kernel) {
  const long *walked = self->kind == FULL ? self->input : self->output;
  long taps = count(self->kernel);
  for (long at = 0; at < count(walked) * taps; at++) {
    long in = 0, out = 0, place = at / taps, tap = at % taps;
    double weight = kernel[self->flips != (self->kind == FULL) ? taps - 1 - tap : tap];
    for (long d = 2, in_stride = 1, out_stride = 1; d >= 0; d--) {
      long i = place % walked[d], k = tap % self->kernel[d], s = self->step[d];
      in += in_stride * (self->kind == FULL ? i : self->kind == VALID ? i * s + k : i + k * s);
      out += out_stride * (self->kind == FULL ? i * s + k : i);
      place /= walked[d], tap /= self->kernel[d];
      in_stride *= self->input[d], out_stride *= self->output[d];
    }
    output[out] += alpha * weight * input[in];
  }
}

static THDoubleTensor *random_tensor(int rank, long *size) {
  THDoubleTensor *t = OWN(THDoubleTensor_new());
  THDoubleTensor_resizeNd(t, rank, size, NULL);
  for (long i = 0; i < THDoubleTensor_nElement(t); i++) t->storage->data[i] = (double)pick(-9, 9);
  return t;
}

static THDoubleTensor *random_array(const long *size) {
  return random_tensor(1, (long[]){count(size)});
}

/* ---- Plain arrays, of exactly their size, so that a sanitizer sees any overrun ---- */

#define CHECK_ARRAYS(Real, real, s, axes, before, input, kernel, expected)                         \
  do {                                                                                             \
    real *arrays[3];                                                                               \
    for (int a = 0; a < 3; a++) {                                                                  \
      THDoubleTensor *from = (THDoubleTensor *[]){before, input, kernel}[a];                       \
      arrays[a] = malloc((size_t)from->size[0] * sizeof(real));                                    \
      for (long i = 0; i < from->size[0]; i++) arrays[a][i] = (real)(long)from->storage->data[i];  \
    }                                                                                              \
    int which = 2 * (int)s.kind + s.flips;                                                         \
    if (axes == 2) {                                                                               \
      FUNCTIONS(Real, 2D)                                                                          \
      [which](arrays[0], 3, arrays[1], s.input[1], s.input[2], arrays[2], s.kernel[1],             \
              s.kernel[2], s.step[1], s.step[2]);                                                  \
    } else {                                                                                       \
      FUNCTIONS(Real, 3D)                                                                          \
      [which](arrays[0], 3, arrays[1], s.input[0], s.input[1], s.input[2], arrays[2], s.kernel[0], \
              s.kernel[1], s.kernel[2], s.step[0], s.step[1], s.step[2]);                          \
    }                                                                                              \
    for (long i = 0; i < before->size[0]; i++) {                                                   \
      CHECK_EQUAL(arrays[0][i], (real)(long)expected->storage->data[i]);                           \
    }                                                                                              \
    for (int a = 0; a < 3; a++) free(arrays[a]);                                                   \
  } while (0)
#define FUNCTIONS(Real, D)                                                     \
  ((__typeof__(&TH##Real##Tensor_validConv##D##ptr)[]){                        \
      TH##Real##Tensor_validXCorr##D##ptr, TH##Real##Tensor_validConv##D##ptr, \
      TH##Real##Tensor_fullXCorr##D##ptr, TH##Real##Tensor_fullConv##D##ptr,   \
      TH##Real##Tensor_validXCorr##D##Revptr})

TEST(arrays_of_every_type) {
  for (int round = 0; round < 420; round++) {
    int axes = 2 + round % 2;
    shape s = random_shape((kind)(round / 2 % 3), axes);
    THDoubleTensor *before = random_array(s.output), *input = random_array(s.input);
    THDoubleTensor *kernel = random_array(s.kernel),
                   *expected = OWN(THDoubleTensor_newClone(before));
    add_reference(&s, expected->storage->data, 3, input->storage->data, kernel->storage->data);
    CHECK_ARRAYS(Byte, unsigned char, s, axes, before, input, kernel, expected);
    CHECK_ARRAYS(Char, THX_CHAR, s, axes, before, input, kernel, expected);
    CHECK_ARRAYS(Short, short, s, axes, before, input, kernel, expected);
    CHECK_ARRAYS(Int, int, s, axes, before, input, kernel, expected);
    CHECK_ARRAYS(Long, long, s, axes, before, input, kernel, expected);
    CHECK_ARRAYS(Float, float, s, axes, before, input, kernel, expected);
    CHECK_ARRAYS(Double, double, s, axes, before, input, kernel, expected);
    check_unwatch();
  }
}

TEST(an_infinite_weight_reaches_only_the_outputs_that_use_it) {
  float input[] = {1, 2, 3, 4}, kernel[] = {INFINITY, 1, 1, 1}, output[9] = {0};
  THFloatTensor_fullConv2Dptr(output, 1, input, 2, 2, kernel, 2, 2, 1, 1);
  float expected[] = {INFINITY, INFINITY, 2, INFINITY, INFINITY, 6, 3, 7, 4};
  for (int i = 0; i < 9; i++) CHECK_EQUAL(output[i], expected[i]);
}

/* ---- Tensors ---- */

/* The plane indices of each tensor: 'a' and 'b' are the result's, and 'c' is summed over. */
typedef struct {
  const char *input, *kernel, *output;
  __typeof__(&THDoubleTensor_conv2Dmul) in_2d;
  __typeof__(&THDoubleTensor_conv3Dmul) in_3d;
} pairing;

#define DILATED_2D(name)                                                                      \
  static void name(THDoubleTensor *r, double beta, double alpha, THDoubleTensor *t,           \
                   THDoubleTensor *k, long srow, long scol, const char *vf, const char *xc) { \
    (void)vf, (void)xc, THDoubleTensor_##name(r, beta, alpha, t, k, srow, scol);              \
  }
DILATED_2D(conv2DRevger)
DILATED_2D(conv2DRevgerm)

static void conv3DRevger(THDoubleTensor *r, double beta, double alpha, THDoubleTensor *t,
                         THDoubleTensor *k, long sdepth, long srow, long scol, const char *vf,
                         const char *xc) {
  (void)vf, (void)xc, THDoubleTensor_conv3DRevger(r, beta, alpha, t, k, sdepth, srow, scol);
}

enum { FIRST_DILATED = 5, PAIRINGS = 7 };
static const pairing pairings[PAIRINGS] = {
    {"", "", "", THDoubleTensor_conv2Dmul, THDoubleTensor_conv3Dmul},
    {"a", "a", "a", THDoubleTensor_conv2Dcmul, THDoubleTensor_conv3Dcmul},
    {"b", "a", "ab", THDoubleTensor_conv2Dger, THDoubleTensor_conv3Dger},
    {"c", "ac", "a", THDoubleTensor_conv2Dmv, THDoubleTensor_conv3Dmv},
    {"ac", "bc", "ab", THDoubleTensor_conv2Dmm, NULL},
    {"b", "a", "ab", conv2DRevger, conv3DRevger},
    {"cb", "ca", "ab", conv2DRevgerm, NULL}};

static THDoubleTensor *random_planes(const char *indices, const long *planes, int axes,
                                     const long *size) {
  long full[5];
  int rank = 0;
  while (*indices) full[rank++] = planes[*indices++ - 'a'];
  for (int d = 3 - axes; d < 3; d++) full[rank++] = size[d];
  return random_tensor(rank, full);
}

static double *plane_at(THDoubleTensor *t, const char *indices, const long *index) {
  double *data = t->storage->data;
  for (int d = 0; indices[d]; d++) data += index[indices[d] - 'a'] * t->stride[d];
  return data;
}

/* A copy, which half of the time lies in memory with two dimensions swapped. */
static THDoubleTensor *rearranged(THDoubleTensor *t) {
  int first = (int)pick(0, t->nDimension - 1), second = pick(0, 1) ? first : t->nDimension - 1;
  THDoubleTensor *swapped = OWN(THDoubleTensor_newTranspose(t, first, second));
  return OWN(THDoubleTensor_newTranspose(OWN(THDoubleTensor_newClone(swapped)), first, second));
}

static void check_pairing(const pairing *p, shape s, int axes, const long *most_planes) {
  long planes[3];
  for (int i = 0; i < 3; i++) {
    planes[i] = strchr(p->input, 'a' + i) || strchr(p->kernel, 'a' + i) ? most_planes[i] : 1;
  }
  THDoubleTensor *input = random_planes(p->input, planes, axes, s.input);
  THDoubleTensor *kernel = random_planes(p->kernel, planes, axes, s.kernel);
  THDoubleTensor *expected = random_planes(p->output, planes, axes, s.output);
  bool is_new = pick(0, 2) == 0;
  double beta = (double)pick(0, 2);
  THDoubleTensor *result = is_new ? OWN(THDoubleTensor_new()) : rearranged(expected);
  THDoubleTensor_mul(expected, expected, is_new ? 0 : beta);
  for (long i = 0; i < count(planes); i++) {
    long at[] = {i % planes[0], i / planes[0] % planes[1], i / planes[0] / planes[1]};
    add_reference(&s, plane_at(expected, p->output, at), -2, plane_at(input, p->input, at),
                  plane_at(kernel, p->kernel, at));
  }
  input = rearranged(input), kernel = rearranged(kernel);
  const char *vf = s.kind == FULL ? "F" : "V", *xc = s.flips ? "C" : "X";
  if (axes == 2) p->in_2d(result, beta, -2, input, kernel, s.step[1], s.step[2], vf, xc);
  if (axes == 3) p->in_3d(result, beta, -2, input, kernel, s.step[0], s.step[1], s.step[2], vf, xc);
  CHECK(THDoubleTensor_equal(result, expected));
  check_unwatch();
}

TEST(tensors_in_every_pairing_and_layout) {
  for (int round = 0; round < 60 * PAIRINGS; round++) {
    const pairing *p = &pairings[round % PAIRINGS];
    int axes = p->in_3d && pick(0, 2) == 0 ? 3 : 2;
    shape s = random_shape(p >= pairings + FIRST_DILATED ? DILATED : (kind)pick(0, 1), axes);
    check_pairing(p, s, axes, (long[]){pick(1, 3), pick(1, 2), pick(1, 3)});
  }
}

TEST(planes_are_shared_among_threads) {
  THSetNumThreads(3);
  shape s = {VALID, false, {1, 40, 40}, {1, 5, 5}, {1, 1, 1}, {1, 36, 36}};
  check_pairing(&pairings[4], s, 2, (long[]){3, 4, 4});
}

TEST(the_result_may_be_an_input) {
  THDoubleTensor *input = random_tensor(2, (long[]){5, 9}),
                 *kernel = random_tensor(2, (long[]){2, 3});
  THDoubleTensor *expected = OWN(THDoubleTensor_new());
  THDoubleTensor_conv2Dmul(expected, 0, 1, input, kernel, 1, 1, "F", "C");
  THDoubleTensor_conv2Dmul(input, 1, 1, input, kernel, 1, 1, "F", "C");
  CHECK(THDoubleTensor_equal(input, expected));
}

TEST(a_beta_of_zero_clears_nans) {
  THDoubleTensor *one = random_tensor(2, (long[]){1, 1}),
                 *result = random_tensor(2, (long[]){1, 1});
  THDoubleTensor_fill(one, 3), THDoubleTensor_fill(result, NAN);
  THDoubleTensor_conv2Dmul(result, 0, 1, one, one, LONG_MAX, LONG_MAX, "F", "X");
  CHECK_EQUAL(THDoubleTensor_get2d(result, 0, 0), 9);
}

TEST(refusals) {
  THDoubleTensor *r = random_tensor(1, (long[]){2}), *small = random_tensor(3, (long[]){2, 3, 3});
  THDoubleTensor *large = random_tensor(3, (long[]){3, 4, 4});
  CHECK_REFUSED(THDoubleTensor_conv2Dmul(r, 0, 1, large, small, 1, 1, "V", "X"), "to be 2D");
  CHECK_REFUSED(THDoubleTensor_conv2Dcmul(r, 0, 1, large, small, 1, 1, "V", "X"), "planes");
  CHECK_REFUSED(THDoubleTensor_conv2Dger(r, 0, 1, small, large, 1, 1, "V", "X"), "smaller than");
  CHECK_REFUSED(THDoubleTensor_conv2DRevger(r, 0, 1, large, small, 2, 1), "spreads out");
  CHECK_REFUSED(THDoubleTensor_conv2Dger(r, 0, 1, large, small, 1, 0, "V", "X"), "positive");
  CHECK_REFUSED(THDoubleTensor_conv2Dger(r, 0, 1, large, small, 1, 1, "S", "X"), "vf is \"S\"");
  CHECK_REFUSED(THDoubleTensor_conv2Dger(r, 0, 1, large, small, 1, 1, "V", NULL), "xc is NULL");
  CHECK_REFUSED(THDoubleTensor_conv2Dger(r, 0, 1, large, small, LONG_MAX, 1, "F", "X"), "large");
  double *data = large->storage->data;
  CHECK_REFUSED(THDoubleTensor_validConv2Dptr(data, 1, data, 2, 2, data, 0, 1, 1, 1), "positive");
  CHECK_REFUSED(THDoubleTensor_fullConv2Dptr(data, 1, data, 1L << 40, 1L << 40, data, 1, 1, 1, 1),
                "overflow");
}
