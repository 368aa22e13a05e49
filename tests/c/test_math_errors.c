/* What the math refuses. Every tensor is watched, so each refusal must also change nothing. */
#include "check.h"

#define MAKER(Type, name)                                                        \
  static TH##Type##Tensor *name(long rows, long columns, double value) {         \
    TH##Type##Tensor *self = OWN(TH##Type##Tensor_newWithSize2d(rows, columns)); \
    TH##Type##Tensor_fill(self, value);                                          \
    return self;                                                                 \
  }
/* With 0 columns they make a vector, and with 0 rows an empty tensor. */
MAKER(Float, floats)
MAKER(Int, ints)
MAKER(Long, longs)
MAKER(Byte, bytes)

#define REFUSED(text, name, ...) CHECK_REFUSED(THFloatTensor_##name(__VA_ARGS__), text)
#define INT_REFUSED(text, name, ...) CHECK_REFUSED(THIntTensor_##name(__VA_ARGS__), text)

TEST(tensors_that_cannot_be_used) {
  THFloatTensor *out = floats(1, 0, 7), *a = floats(2, 3, 1), *shrunk = floats(2, 3, 1);
  THFloatTensor *meta = OWN(thx_tensor_empty(THX_DTYPE_Float, THX_DEVICE_META, 0, NULL, 0));
  THFloatTensor *expanded = OWN(THFloatTensor_newWithStorage2d(a->storage, 0, 2, 0, 3, 1));
  THFloatTensor *fixed = floats(2, 0, 7);
  THFloatStorage_clearFlag(fixed->storage, TH_STORAGE_RESIZABLE);
  THFloatStorage_resize(shrunk->storage, 5);
  REFUSED("tensor is NULL", add, NULL, a, 1);
  REFUSED("tensor is NULL", cmul, out, a, NULL);
  REFUSED("tensor is NULL", sumall, NULL);
  REFUSED("expected a Float tensor, but got a Int tensor", add, out, (void *)ints(2, 3, 1), 1);
  REFUSED("expected a Long tensor", max, out, (void *)ints(2, 3, 1), a, 0, 0);
  REFUSED("found cpu and meta", add, out, meta, 1);
  REFUSED("meta tensor has no elements", sumall, meta);
  REFUSED("its storage has 20", cmul, out, a, shrunk);
  REFUSED("its storage has 20", add, shrunk, a, 1);
  REFUSED("single memory location", add, expanded, a, 1);
  REFUSED("not resizable", add, fixed, a, 1);
  REFUSED("[2, 3] has 6 elements and [1] has 1", cmul, out, a, out);
  REFUSED("(in THFloatTensor_dot)", dot, a, out);
}

TEST(read_only_memory_is_not_written) {
  static const float constant[4] = {1, 2, 3, 4};
  thx_storage *storage = OWN_STORAGE(thx_storage_wrap(
      THX_DTYPE_Float, THX_DEVICE_CPU, (void *)constant, 16, NULL, NULL, THX_WRAP_READ_ONLY));
  THFloatTensor *out = OWN(THFloatTensor_newWithStorage1d((void *)storage, 0, 4, 1));
  REFUSED("read-only", add, out, floats(2, 2, 1), 1);
  CHECK_EQUAL(THFloatTensor_sumall(out), 10);
}

TEST(a_second_result_that_fails_undoes_the_first) {
  THLongTensor *fixed = longs(1, 0, 7), *both = longs(5, 0, 7);
  THLongStorage_clearFlag(fixed->storage, TH_STORAGE_RESIZABLE);
  REFUSED("not resizable", sort, floats(1, 0, 7), fixed, floats(9, 9, 1), 0, 0);
  REFUSED("not resizable", max, floats(0, 0, 0), fixed, floats(9, 9, 1), 0, 0);
  CHECK_REFUSED(THLongTensor_sort(both, both, longs(9, 9, 1), 0, 0), "two results overlap");
}

TEST(integer_arguments_without_a_result) {
  THIntTensor *out = ints(1, 0, 7), *ones = ints(30, 40, 1), *lowest = ints(30, 40, INT_MIN);
  THIntTensor *late_zero = ints(30, 40, 1), *minus = ints(30, 40, -1);
  THIntTensor_set2d(late_zero, 29, 39, 0);
  INT_REFUSED("division by zero", div, out, ones, 0);
  INT_REFUSED("division by zero", fmod, out, ones, 0);
  INT_REFUSED("division by zero", cdiv, ones, ones, late_zero);
  INT_REFUSED("division by zero", cremainder, out, ones, late_zero);
  INT_REFUSED("division by zero", addcdiv, out, ones, 1, ones, late_zero);
  INT_REFUSED("0 to a negative power", cpow, out, late_zero, minus);
  INT_REFUSED("0 to a negative power", tpow, out, 0, minus);
  INT_REFUSED("divided by -1", cdiv, out, lowest, minus);
  INT_REFUSED("divided by -1", addcdiv, out, ones, 1, lowest, minus);
  INT_REFUSED("negative shift", lshift, out, ones, -1);
  INT_REFUSED("negative shift", crshift, out, ones, minus);
  REFUSED("only supported for integer", bitand, floats(1, 0, 7), floats(2, 2, 1), 1);
  CHECK_REFUSED(THIntVector_divs(THIntTensor_data(ones), THIntTensor_data(minus), 0, 9), "by zero");
}

TEST(reductions) {
  THFloatTensor *out = floats(1, 0, 7), *a = floats(2, 3, 1), *empty = floats(0, 0, 0);
  THLongTensor *places = longs(1, 0, 7);
  REFUSED("dimension 2 out of range", sum, out, a, 2, 0);
  REFUSED("dimension -1 out of range", cumsum, out, a, -1);
  REFUSED("dimension 2 out of range", sort, out, places, a, 2, 0);
  REFUSED("empty", max, out, places, empty, 0, 0);
  REFUSED("empty", minall, empty);
  REFUSED("empty", meanall, empty);
  REFUSED("empty", medianall, empty);
  REFUSED("k is 0", kthvalue, out, places, a, 0, 1, 0);
  REFUSED("k is 4", topk, out, places, a, 4, 1, 0, 1);
  REFUSED("to be 2D", trace, out);
  REFUSED("non-positive-norm", renorm, out, a, 0, 0, 1);
  REFUSED("at least 2 dimensions", renorm, out, out, 2, 0, 1);
  REFUSED("bins must be positive", histc, out, a, 0, 0, 1);
  REFUSED("finite and in order", histc, out, a, 4, 2, 1);
  REFUSED("finite and in order", histc, out, floats(2, 0, NAN), 4, 0, 0);
  REFUSED("not enough memory", histc, out, a, LONG_MAX, 0, 1);
  REFUSED("to be 2D", bhistc, out, out, 4, 0, 1);
}

TEST(indices_and_masks) {
  THFloatTensor *out = floats(1, 0, 7), *a = floats(2, 3, 1), *b = floats(2, 3, 2);
  THLongTensor *vector = longs(3, 0, 0), *full = longs(2, 3, 0);
  THByteTensor *mask = bytes(2, 3, 1);
  REFUSED("index to be 1D", indexSelect, out, a, 0, full);
  REFUSED("dimension 2 out of range", indexFill, a, 2, vector, 0);
  REFUSED("source of size [3, 3], not [2, 3]", indexCopy, a, 0, vector, b);
  REFUSED("does not fit", gather, out, a, 0, full);
  REFUSED("does not fit", scatter, a, 0, vector, b);
  REFUSED("does not fit", scatter, a, 0, longs(3, 3, 0), b);
  REFUSED("does not fit", scatterFill, a, 0, longs(2, 4, 0), 0);
  REFUSED("inconsistent tensor size", put, a, vector, b, 0);
  REFUSED("inconsistent tensor size", maskedFill, out, mask, 0);
  REFUSED("only 1 elements", maskedCopy, a, mask, out);
  for (int i = 0; i < 4; i++) {
    long bad = (long[]){6, -7, LONG_MAX, LONG_MIN}[i];
    THLongTensor_set1d(vector, 2, bad);
    THLongTensor_set2d(full, 1, 2, bad);
    REFUSED("index out of range", indexSelect, out, a, 1, vector);
    REFUSED("index out of range", indexAdd, a, 1, vector, b);
    REFUSED("index out of range", gather, b, a, 1, full);
    REFUSED("index out of range", scatterAdd, a, 1, full, b);
    REFUSED("index out of range", take, out, a, full);
    REFUSED("index out of range", put, a, full, b, 1);
  }
  THByteTensor_set2d(mask, 1, 2, 2);
  REFUSED("0 and 1 values only", maskedFill, a, mask, 0);
  REFUSED("0 and 1 values only", maskedSelect, out, a, mask);
}

TEST(products) {
  THFloatTensor *out = floats(1, 0, 7), *a = floats(2, 3, 1), *b = floats(3, 2, 1);
  THFloatTensor *two = OWN(THFloatTensor_newWithSize3d(2, 1, 1));
  THFloatTensor *three = OWN(THFloatTensor_newWithSize3d(3, 1, 1));
  THFloatTensor_zero(two);
  THFloatTensor_zero(three);
  REFUSED("cannot multiply [2, 3] by [2, 3]", addmm, out, 1, a, 1, a, a);
  REFUSED("cannot add [2, 3]", addmm, out, 1, a, 1, a, b);
  REFUSED("second factor to be 1D", addmv, out, 1, out, 1, a, b);
  REFUSED("cannot multiply", baddbmm, out, 1, two, 1, two, three);
  REFUSED("cannot add", baddbmm, out, 1, three, 1, two, two);
  REFUSED("inconsistent tensor sizes", cross, out, a, b, 1);
  REFUSED("does not have size 3", cross, out, a, a, 0);
  REFUSED("no dimension of size 3", cross, out, two, two, -1);
  REFUSED("differ in size", match, out, a, b, 1);
}

TEST(building) {
  THFloatTensor *out = floats(1, 0, 7), *a = floats(2, 3, 1);
  THLongStorage *huge = OWN_STORAGE(THLongStorage_newWithSize2(LONG_MAX, 4));
  REFUSED("size array is NULL", zeros, out, NULL);
  REFUSED("overflow", ones, out, huge);
  REFUSED("negative dimension", zeros, out, OWN_STORAGE(THLongStorage_newWithSize2(3, -2)));
  REFUSED("inconsistent tensor size", reshape, out, a, OWN_STORAGE(THLongStorage_newWithSize1(7)));
  REFUSED("step must be", range, out, 0, 1, 0);
  REFUSED("does not lead", arange, out, 0, 1, -1);
  REFUSED("does not lead", arange, out, NAN, 1, 1);
  REFUSED("too many elements", range, out, 0, INFINITY, 1);
  INT_REFUSED("too many elements", range, ints(1, 0, 7), LONG_MIN, LONG_MAX, 1);
  REFUSED("invalid number of points", linspace, out, 0, 1, 1);
  REFUSED("rows must be positive", eye, out, 0, 3);
  REFUSED("a matrix or a vector", diag, out, floats(0, 0, 0), 0);
  REFUSED("to be 2D", tril, out, out, 0);
  REFUSED("cannot join [1, 1] to [2, 3]", cat, out, a, out, 0);
  REFUSED("invalid dimension -3", cat, out, a, a, -3);
  REFUSED("invalid dimension 64", cat, out, a, a, 64);
  REFUSED("invalid number of inputs", catArray, out, &a, 0, 0);
  REFUSED("list of tensors is NULL", catArray, out, NULL, 1, 0);
}

TEST(random_numbers) {
  THGenerator generator, before, unseeded = {0}, *g = &generator;
  THFloatTensor *out = floats(4, 0, 7);
  THLongTensor *drawn = longs(1, 0, 7);
  THRandom_manualSeed(g, 1);
  THGenerator_copy(&before, g);
  REFUSED("generator is NULL", uniform, out, NULL, 0, 1);
  REFUSED("Invalid RNG state", uniform, out, &unseeded, 0, 1);
  REFUSED("greater than min", clampedRandom, out, g, 3, 3);
  REFUSED("p must be", geometric, out, g, 1);
  REFUSED("p must be", bernoulli, out, g, NAN);
  REFUSED("p must be", bernoulli_Tensor, out, g, out);
  REFUSED("standard deviation", normal_means, out, g, out, 0);
  REFUSED("lambda", exponential, out, g, 0);
  REFUSED("strictly positive", randperm, out, g, 0);
  REFUSED("samples must be positive", multinomial, drawn, g, out, 0, 1);
  REFUSED("5 samples without replacement", multinomial, drawn, g, out, 5, 0);
  REFUSED("weight is negative", multinomial, drawn, g, floats(2, 2, -1), 1, 1);
  REFUSED("sum to 0", multinomialAliasSetup, floats(2, 0, 0), drawn, out);
  REFUSED("inconsistent tensor size", multinomialAliasDraw, drawn, g, drawn, out);
  CHECK_REFUSED(THByteTensor_setRNGState(g, bytes(9, 0, 0)), "wrong size");
  CHECK_REFUSED(THByteTensor_setRNGState(g, bytes(sizeof *g, 0, 1)), "Invalid RNG state");
  CHECK_REFUSED(THRandom_normal(g, 0, -1), "standard deviation");
  CHECK_REFUSED(THRandom_random(NULL), "generator is NULL");
  CHECK_REFUSED(THRandom_seed(NULL), "generator is NULL");
  CHECK_REFUSED(THGenerator_copy(g, NULL), "generator is NULL");
  CHECK_REFUSED(THLogSub(1, 2), "must not be less");
  CHECK(memcmp(g, &before, sizeof before) == 0);
  generator.left = 600, generator.next = 600;
  CHECK(!THGenerator_isValid(g) && !THGenerator_isValid(NULL));
}

TEST(plain_arrays) {
  float *x = THFloatTensor_data(floats(9, 0, 1)), *y = THFloatTensor_data(floats(9, 0, 2));
  CHECK_REFUSED(THFloatVector_fill(NULL, 1, 3), "array is NULL");
  CHECK_REFUSED(THFloatVector_copy(x, y, -1), "size is negative");
  CHECK_REFUSED(THFloatBlas_axpy(3, 1, x, -1, y, 1), "negative or too large");
  CHECK_REFUSED(THFloatBlas_dot(3, x, LONG_MAX, y, 1), "negative or too large");
  CHECK_REFUSED(THFloatBlas_swap(3, x, 1, y, 0), "increment of a result is 0");
  CHECK_REFUSED(THFloatBlas_gemm('x', 'n', 2, 2, 2, 1, x, 2, x, 2, 0, y, 2), "transpose flag");
  CHECK_REFUSED(THFloatBlas_gemm('n', 'n', 2, 2, -2, 1, x, 2, x, 2, 0, y, 2), "size is negative");
  CHECK_REFUSED(THFloatBlas_gemm('n', 'n', 3, 2, 2, 1, x, 2, x, 2, 0, y, 3), "leading dimension");
  CHECK_REFUSED(THFloatBlas_gemv('n', 2, 2, 1, x, 2, x, 1, 0, y, 0), "leading dimension of 0");
}
