/* Every row of the table of operations: without memory, on a device, without AVX2, and in Half. */
#include "check.h"

#include "kernels/copy.h"
#include "kernels/copy_kernels.h"
#include "kernels/math/generator.h"

/* Its size makes rows ragged for vectors, and leaves one dimension of size 3 for cross. */
enum { SIDE = 37 };

typedef struct {
  thx_request request;
  THGenerator generator;
  const thx_tensor *list[6];
  thx_wide answer;
} trial;

typedef enum { FRESH, ALIASED } output_kind;

static const char *const operand_types[] = {
#define TYPES(name, function, variant, types) types,
    THX_OPERATIONS(TYPES)
#undef TYPES
};
enum { OPERATIONS = sizeof operand_types / sizeof *operand_types };

/* LAPACK and the convolutions need arguments of their own: see test_lapack.c and
 * test_convolutions.c. */
static bool is_tested_here(thx_op op) { return op < THX_OP_gesv || op >= THX_OP_zeros; }

static bool is_named(thx_op op, const char *names) {
  char padded[64];
  snprintf(padded, sizeof padded, " %s ", thx_op_name(op));
  return strstr(names, padded) != NULL;
}

/* Values that suit every operation: masks and indices get 0 or 1, and the rest 1 to 3. */
static thx_tensor *filled(char letter, thx_dtype own, thx_device device, int rank,
                          const int64_t *size) {
  thx_dtype dtype = letter == 'B'   ? THX_DTYPE_Byte
                    : letter == 'L' ? THX_DTYPE_Long
                    : letter == 'F' ? THX_DTYPE_Float
                    : letter == 'D' ? THX_DTYPE_Double
                                    : own;
  thx_tensor *host = thx_tensor_empty(THX_DTYPE_Long, THX_DEVICE_CPU, rank, size, 0);
  for (int64_t i = 0; i < thx_tensor_numel(host); i++) {
    ((int64_t *)host->storage->data)[i] = letter == 'T' ? 1 + i * i % 7 % 3 : i * i % 7 % 2;
  }
  thx_tensor *made = OWN(thx_tensor_clone(host, dtype, device, 0, NULL));
  thx_tensor_free(host);
  return made;
}

static thx_tensor *input_for(trial *self, int which, char letter, thx_device device) {
  thx_op op = self->request.op;
  bool is_vector = (which == 0 && is_named(op, " indexSelect indexCopy indexAdd indexFill ")) ||
                   (which != 1 && op == THX_OP_addmv) || (which > 0 && op == THX_OP_addr);
  bool is_batch = op == THX_OP_baddbmm || (which > 0 && op == THX_OP_addbmm);
  int64_t size[] = {2, SIDE, op == THX_OP_cross ? 3 : SIDE};
  int rank = is_vector ? 1 : is_batch ? 3 : 2;
  if (op == THX_OP_bernoulli_Tensor) letter = self->request.dtype == THX_DTYPE_Float ? 'F' : 'D';
  if (op != THX_OP_setRNGState)
    return filled(letter, self->request.dtype, device, rank, size + 3 - rank);
  THByteTensor *state = OWN(THByteTensor_new());
  THByteTensor_getRNGState(&self->generator, state);
  return OWN(thx_tensor_clone(THX_TENSOR(state), THX_DTYPE_Byte, device, 0, NULL));
}

static void set_numbers(thx_request *request) {
  static const int64_t sizes[] = {SIDE, 1, 1, 1, 1, SIDE}; /* too many to fit inside a tensor */
  thx_op op = request->op;
  bool takes_chance = is_named(op, " geometric bernoulli ");
  bool takes_integers = is_named(op, " clampedRandom cappedRandom ");
  for (int i = 0; i < 3; i++) {
    int value = (int[]){2, 9, 1}[i];
    if (takes_chance || (!takes_integers && request->dtype > THX_DTYPE_Long)) {
      request->values[i].floating = takes_chance ? 0.5 : value;
    } else {
      request->values[i].integer = value;
    }
  }
  request->dim = 1;
  request->count[0] = 6;
  request->list = sizes;
}

static void prepare(trial *self, thx_op op, thx_dtype dtype, thx_device device, output_kind kind) {
  const char *types = operand_types[op], *inputs = strchr(types, '<') + 1;
  thx_request *request = &self->request;
  *self = (trial){.request = {.op = op, .dtype = dtype, .generator = &self->generator}};
  THRandom_manualSeed(&self->generator, 1);
  set_numbers(request);
  for (int i = 0; inputs[i]; i++) {
    request->inputs[i] = input_for(self, i, inputs[i] == '*' ? 'T' : inputs[i], device);
  }
  for (int i = 0; i < 6; i++) self->list[i] = request->inputs[0];
  if (*inputs == '*') request->list = self->list;
  bool in_place = is_named(op,
                           " indexCopy indexAdd indexFill scatter scatterAdd scatterFill put "
                           "maskedFill maskedCopy bernoulli_Tensor bernoulli_FloatTensor "
                           "bernoulli_DoubleTensor ") ||
                  (op >= THX_OP_random && op <= THX_OP_bernoulli) ||
                  op == THX_OP_multinomialAliasDraw;
  for (int o = 0; types[o] != '<'; o++) {
    int64_t size[] = {in_place ? SIDE : op == THX_OP_gather ? 0 : o, SIDE};
    const thx_tensor *last = *inputs ? request->inputs[strlen(inputs) - 1] : NULL;
    request->outputs[o] = filled(types[o], dtype, device, 1 + in_place, size);
    if (kind == ALIASED && o == 0 && last && last->thx_type == request->outputs[0]->thx_type) {
      request->outputs[0] = (thx_tensor *)last;
    }
  }
}

/* False for the operations that the dtype lacks. */
static bool run(trial *self) {
  thx_status status = thx_math_run(&self->request, &self->answer);
  if (status != THX_OK && strstr(thx_error_message(), "only supported for")) return false;
  if (status != THX_OK)
    check_fail(__FILE__, __LINE__, "%s: %s", thx_op_name(self->request.op), thx_error_message());
  return true;
}

static void check_same_results(const trial *a, const trial *b, double tolerance) {
  bool same = memcmp(&a->generator, &b->generator, sizeof a->generator) == 0 &&
              (a->answer.integer == b->answer.integer ||
               (a->request.dtype > THX_DTYPE_Long && isnan(a->answer.floating) &&
                isnan(b->answer.floating)));
  for (int o = 0; same && o < 2 && a->request.outputs[o]; o++) {
    THDoubleTensor *x =
        OWN(thx_tensor_clone(a->request.outputs[o], THX_DTYPE_Double, THX_DEVICE_CPU, 0, NULL));
    THDoubleTensor *y =
        OWN(thx_tensor_clone(b->request.outputs[o], THX_DTYPE_Double, THX_DEVICE_CPU, 0, NULL));
    same = THDoubleTensor_isSameSizeAs(x, y) && x->nDimension > 0;
    TH_TENSOR_APPLY2(double, x, double, y, {
      bool overflows = tolerance > 0 && isinf(*y_data) && *x_data > 65504;
      same &= *x_data == *y_data || (isnan(*x_data) && isnan(*y_data)) || overflows ||
              fabs(*x_data - *y_data) <= tolerance * (1 + fabs(*x_data));
    })
  }
  if (!same) check_fail(__FILE__, __LINE__, "%s differs", thx_op_name(a->request.op));
  check_unwatch();
}

TEST(every_operation_survives_no_memory) {
  for (thx_op op = 0; op < (thx_op)OPERATIONS; op++) {
    for (output_kind kind = FRESH; is_tested_here(op) && kind <= ALIASED; kind++) {
      trial expected, actual;
      thx_dtype dtype = strstr(thx_op_name(op), "bit") ? THX_DTYPE_Int : THX_DTYPE_Float;
      if (strstr(thx_op_name(op), "logical")) dtype = THX_DTYPE_Byte;
      prepare(&expected, op, dtype, THX_DEVICE_CPU, FRESH);
      CHECK(run(&expected));
      prepare(&actual, op, dtype, THX_DEVICE_CPU, kind);
      CHECK_SURVIVES_NO_MEMORY(thx_math_run(&actual.request, &actual.answer));
      check_same_results(&expected, &actual, 0);
    }
  }
  THGenerator *generator = NULL;
  CHECK_SURVIVES_NO_MEMORY(generator = THGenerator_new());
  CHECK(THGenerator_isValid(generator));
  THGenerator_free(generator);
}

TEST(a_transposed_input_needs_no_memory) {
  THFloatTensor *a = OWN(THFloatTensor_new()), *out = OWN(THFloatTensor_newWithSize2d(100, 100));
  THFloatTensor_range(a, 0, 9999, 1);
  THFloatTensor_resize2d(a, 100, 100);
  THFloatTensor_transpose(a, NULL, 0, 1);
  check_memory_fail_from(1);
  THFloatTensor_mul(out, a, 1);
  check_memory_fail_from(0);
  CHECK(THFloatTensor_equal(out, a));
}

TEST(the_portable_kernels_give_the_same_bits) {
  const thx_copy_kernels *best = thx_kernels;
  for (int i = 0; i < 2 * 7 * OPERATIONS; i++) {
    if (!is_tested_here(i / 14)) continue;
    trial trials[2];
    bool exists = true;
    for (int portable = 0; portable < 2; portable++) {
      thx_kernels = portable ? &thx_portable_kernels : best;
      prepare(&trials[portable], i / 14, i % 7, THX_DEVICE_CPU, FRESH);
      trials[portable].request.dim = i / 14 == THX_OP_cross || i % 14 < 7;
      bool is_random = i / 14 >= THX_OP_random;
      exists = (!is_random || i % 7 == THX_DTYPE_Double) && run(&trials[portable]);
    }
    if (exists) check_same_results(&trials[0], &trials[1], 0);
    check_unwatch();
  }
  thx_kernels = best;
}

/* Replaces the elements of type T by the ends of its range and its special values. */
static void make_extreme(trial *self, int variant) {
  thx_dtype dtype = self->request.dtype;
  int64_t lowest = INT64_MIN >> (64 - 8 * thx_element_size(dtype));
  int64_t integers[] = {~lowest, 63, 1, -2, lowest + 1, -1, lowest};
  double floats[] = {FLT_MAX, 0.25, -FLT_MAX, -0.5, INFINITY, -0.0, NAN};
  bool is_floating = dtype > THX_DTYPE_Long;
  int kinds = (int[]){3, 6, 7}[variant]; /* the fewer, the fewer operations refuse them */
  const char *types = strchr(operand_types[self->request.op], '<') + 1;
  for (int i = 0; types[i]; i++) {
    const thx_tensor *input = self->request.inputs[i];
    for (int64_t at = 0; types[i] == 'T' && at < thx_tensor_numel(input); at++) {
      int which = (int)(at * (i + 1) + at / kinds) % kinds;
      thx_elements_cast(dtype, (char *)input->storage->data + at * thx_element_size(dtype),
                        is_floating ? THX_DTYPE_Double : THX_DTYPE_Long,
                        is_floating ? (void *)&floats[which] : &integers[which], 1);
    }
  }
}

/* Under UBSan this also shows that no value overflows, traps or converts out of range. */
TEST(extreme_values_give_the_same_bits_too) {
  const thx_copy_kernels *best = thx_kernels;
  for (int i = 0; i < 3 * 7 * THX_OP_zeros; i++) {
    if (!is_tested_here(i / 21)) continue;
    trial trials[2];
    thx_status status[2];
    for (int portable = 0; portable < 2; portable++) {
      thx_kernels = portable ? &thx_portable_kernels : best;
      prepare(&trials[portable], i / 21, i % 7, THX_DEVICE_CPU, FRESH);
      make_extreme(&trials[portable], i % 3);
      status[portable] = thx_math_run(&trials[portable].request, &trials[portable].answer);
    }
    CHECK_EQUAL(status[0], status[1]);
    if (status[0] == THX_OK) check_same_results(&trials[0], &trials[1], 0);
    check_unwatch();
  }
  thx_kernels = best;
}

/* THC has math for Half. */
TEST(half_agrees_with_float) {
  for (thx_op op = 0; op < THX_OP_random; op++) {
    if (!is_tested_here(op)) continue;
    trial floats, halves;
    prepare(&floats, op, THX_DTYPE_Float, THX_DEVICE_CPU, FRESH);
    prepare(&halves, op, THX_DTYPE_Half, THX_DEVICE_CPU, FRESH);
    if (run(&floats) && run(&halves)) check_same_results(&floats, &halves, 1e-3);
    check_unwatch();
  }
}

/* ---- A device whose addresses the host cannot use ---- */

static void *scrambled(thx_device device, const void *data) {
  return (void *)((uintptr_t)data ^ (device == THX_DEVICE_CPU ? 0 : (uintptr_t)1 << 62));
}

static thx_status allocate(void *context, thx_device device, int64_t nbytes, void **data) {
  (void)context;
  void *block = calloc(1, (size_t)nbytes);
  *data = scrambled(device, block);
  return block ? THX_OK : thx_fail_allocation(nbytes);
}

static void release(void *context, thx_device device, void *data) {
  (void)context;
  free(scrambled(device, data));
}

static thx_status transfer(void *context, thx_device to_device, void *to, thx_device from_device,
                           const void *from, int64_t nbytes) {
  (void)context;
  memcpy(scrambled(to_device, to), scrambled(from_device, from), (size_t)nbytes);
  return THX_OK;
}

TEST(every_operation_runs_on_a_device) {
  CHECK_OK(thx_backend_register(&(thx_backend){.struct_size = sizeof(thx_backend),
                                               .device_count = 2,
                                               .allocate = allocate,
                                               .release = release,
                                               .transfer = transfer}));
  for (int i = 0; i < 2 * OPERATIONS; i++) {
    if (!is_tested_here(i / 2)) continue;
    trial host, device;
    prepare(&host, i / 2, THX_DTYPE_Double, THX_DEVICE_CPU, FRESH);
    prepare(&device, i / 2, THX_DTYPE_Double, 1, i % 2);
    if (run(&host) && run(&device)) check_same_results(&host, &device, 0);
    check_unwatch();
  }
  trial mixed;
  prepare(&mixed, THX_OP_cmul, THX_DTYPE_Float, 1, FRESH);
  mixed.request.inputs[1] = input_for(&mixed, 1, 'T', 0);
  CHECK_REFUSED(thx_math_run(&mixed.request, &mixed.answer), "found cuda:1 and cuda:0");
  check_unwatch();
  CHECK_OK(thx_backend_register(NULL));
}
