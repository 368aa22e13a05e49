/* Runs a formula over tensors and values. */
#include "kernels/math/pointwise.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/math/implementations.h"
#include "kernels/threads.h"

enum { MAX_TENSORS = 3, MAX_VALUES = 2 };
/* The fewest elements worth giving to another thread. */
enum { CHEAP_GRAIN = 1 << 16, COSTLY_GRAIN = 1 << 13 };

typedef struct {
  thx_formula formula;
  thx_formula_kernel kernel;
  thx_dtype dtype; /* what the kernel reads */
  int64_t numel;
  int tensors;
  thx_wide values[MAX_VALUES];
  thx_stream in[MAX_TENSORS], out;
  unsigned reads_result; /* bit i: in[i] is the same view as out */
} mapping;

/* The arguments of a kernel, for one block at a time. */
typedef struct {
  const void *arguments[THX_FORMULA_ARGUMENTS];
  thx_block buffers[THX_FORMULA_ARGUMENTS];
} reader;

static void repeat(thx_block *block, thx_dtype as, thx_dtype from, thx_wide value, int64_t count) {
  static const uint64_t copies[] = {0x0101010101010101, 0x0001000100010001, 0x100000001, 1};
  uint64_t word = 0;
  thx_elements_cast(as, &word, from, &value, 1);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
  word >>= 64 - 8 * thx_element_size(as);
#endif
  word *= copies[thx_element_shift(as)];
  for (int64_t at = 0; at < count * thx_element_size(as); at += 8) {
    memcpy(block->bytes + at, &word, 8);
  }
}

static void reader_init(reader *self, const mapping *map, thx_dtype as, int64_t count) {
  for (int i = map->tensors; i < THX_FORMULA_ARGUMENTS; i++) {
    int value = i - map->tensors;
    self->arguments[i] = &self->buffers[value < MAX_VALUES ? i : map->tensors];
    if (value >= MAX_VALUES) continue;
    repeat(&self->buffers[i], as, thx_wide_dtype(as), map->values[value], count);
  }
}

static void reader_load(reader *self, const mapping *map, thx_dtype as, int64_t begin,
                        int64_t count) {
  for (int i = 0; i < map->tensors; i++) {
    self->arguments[i] = thx_stream_read(&map->in[i], begin, count, as, &self->buffers[i]);
  }
}

static void map_range(int64_t begin, int64_t end, void *context) {
  const mapping *map = context;
  thx_dtype made = thx_formula_compares(map->formula) ? THX_DTYPE_Byte : map->dtype;
  int64_t limit = thx_min(end - begin, (int64_t)sizeof(thx_block) >> thx_element_shift(map->dtype));
  reader input;
  thx_block buffer;
  reader_init(&input, map, map->dtype, limit);
  for (int64_t count; (count = thx_min(end - begin, limit)) > 0; begin += count) {
    void *direct = thx_stream_direct(&map->out, begin, made);
    reader_load(&input, map, map->dtype, begin, count);
    map->kernel(direct ? direct : &buffer, input.arguments, count);
    if (!direct) thx_stream_write(&map->out, begin, count, made, &buffer);
  }
}

/* ---- Results whose elements share addresses ---- */

/* Applies the kernel `count` times to the one element that a row of the result repeats. */
static void map_onto_element(const mapping *map, const reader *input, int64_t count,
                             thx_block *element) {
  int64_t size = thx_element_size(map->dtype);
  const void *arguments[THX_FORMULA_ARGUMENTS];
  for (int64_t at = 0; at < count; at++) {
    for (int i = 0; i < THX_FORMULA_ARGUMENTS; i++) {
      bool has_changed = at > 0 && map->reads_result >> i & 1;
      arguments[i] =
          has_changed ? element->bytes : (const uint8_t *)input->arguments[i] + at * size;
    }
    map->kernel(element, arguments, 1);
  }
}

/* Gives what Torch7's plain loop gave: an input that is the result sees each earlier write. Within
 * a row, the elements are either all apart or all one. */
static void map_in_order(const mapping *map) {
  thx_dtype made = thx_formula_compares(map->formula) ? THX_DTYPE_Byte : map->dtype;
  int64_t width = map->out.width;
  reader input;
  thx_block buffer;
  reader_init(&input, map, map->dtype, thx_min(width, THX_BLOCK));
  for (int64_t row = 0; row < map->numel; row += width) {
    THX_EACH_BLOCK(at, count, width) {
      reader_load(&input, map, map->dtype, row + at, count);
      if (map->out.step == 0) {
        map_onto_element(map, &input, count, &buffer);
      } else {
        map->kernel(&buffer, input.arguments, count);
      }
      thx_stream_write(&map->out, row + at, map->out.step == 0 ? 1 : count, made, &buffer);
    }
  }
}

/* ---- Integer arguments that have no result ---- */

/* The argument that can be at fault, or -1. Such a one is never positive. */
static int suspect_of(thx_formula formula) {
  switch (formula) {
    case THX_FORMULA_addcdiv:
      return 2;
    case THX_FORMULA_div:
    case THX_FORMULA_fmod:
    case THX_FORMULA_remainder:
    case THX_FORMULA_pow:
    case THX_FORMULA_lshift:
    case THX_FORMULA_rshift:
      return 1;
    case THX_FORMULA_tpow:
      return 0;
    default:
      return -1;
  }
}

static const char *fault_of(thx_formula formula, int64_t lowest, int64_t a, int64_t b, int64_t c,
                            int64_t d) {
  static const char by_zero[] = "integer division by zero";
  switch (formula) {
    case THX_FORMULA_addcdiv:
      return fault_of(THX_FORMULA_div, lowest, (int64_t)((uint64_t)d * (uint64_t)b), c, 0, 0);
    case THX_FORMULA_div:
      if (a == lowest && b == -1) return "integer overflow: the lowest value divided by -1";
      return b == 0 ? by_zero : NULL;
    case THX_FORMULA_tpow:
      return fault_of(THX_FORMULA_pow, lowest, b, a, 0, 0);
    case THX_FORMULA_pow:
      return a == 0 && b < 0 ? "integer division by zero: 0 to a negative power" : NULL;
    case THX_FORMULA_lshift:
    case THX_FORMULA_rshift:
      return b < 0 ? "negative shift count" : NULL;
    default:
      return b == 0 ? by_zero : NULL;
  }
}

static bool is_all_positive(const thx_stream *stream, int64_t begin, int64_t count) {
  thx_block buffer;
  const int64_t *values = thx_stream_read(stream, begin, count, THX_DTYPE_Long, &buffer);
  uint64_t signs = 0;
  for (int64_t i = 0; i < count; i++) signs |= (uint64_t)values[i] | ((uint64_t)values[i] - 1);
  return signs >> 63 == 0;
}

static void mapping_init(mapping *self, const thx_expression *expression, int64_t numel) {
  self->formula = expression->formula;
  self->dtype = thx_native_dtype(expression->dtype);
  self->numel = numel;
  self->tensors = expression->count;
  memcpy(self->values, expression->values, sizeof self->values);
}

thx_status thx_expression_check(const thx_expression *self) {
  int suspect = thx_is_floating(self->dtype) ? -1 : suspect_of(self->formula);
  bool is_value = suspect >= self->count;
  if (suspect < 0 || (is_value && self->values[suspect - self->count].integer > 0)) return THX_OK;
  mapping map;
  mapping_init(&map, self, self->in[0].numel);
  for (int i = 0; i < self->count; i++) thx_stream_init(&map.in[i], &self->in[i]);
  int64_t lowest = INT64_MIN >> (64 - 8 * thx_element_size(map.dtype));
  reader input;
  reader_init(&input, &map, THX_DTYPE_Long, thx_min(map.numel, THX_BLOCK));
  THX_EACH_BLOCK(begin, count, map.numel) {
    if (!is_value && is_all_positive(&map.in[suspect], begin, count)) continue;
    reader_load(&input, &map, THX_DTYPE_Long, begin, count);
    const int64_t *a = input.arguments[0], *b = input.arguments[1];
    const int64_t *c = input.arguments[2], *d = input.arguments[3];
    for (int64_t i = 0; i < count; i++) {
      const char *fault = fault_of(map.formula, lowest, a[i], b[i], c[i], d[i]);
      if (fault) return thx_refuse("%s", fault);
    }
  }
  return THX_OK;
}

/* ---- Planning ---- */

/* Replaces a call of pow or exp2 for each element, as TH did. */
static void simplify_floating(mapping *map) {
  static const struct {
    double exponent;
    thx_formula formula;
  } powers[] = {{1, THX_FORMULA_mul},
                {2, THX_FORMULA_square},
                {3, THX_FORMULA_cube},
                {0.5, THX_FORMULA_sqrt},
                {-0.5, THX_FORMULA_rsqrt},
                {-1, THX_FORMULA_cinv},
                {-2, THX_FORMULA_inverse_square}};
  double *value = &map->values[0].floating;
  if (map->formula == THX_FORMULA_lshift || map->formula == THX_FORMULA_rshift) {
    map->formula = map->formula == THX_FORMULA_lshift ? THX_FORMULA_mul : THX_FORMULA_div;
    *value = exp2(*value);
  }
  for (size_t i = 0; map->formula == THX_FORMULA_pow && i < sizeof powers / sizeof *powers; i++) {
    if (*value == powers[i].exponent) map->formula = powers[i].formula;
  }
}

/* Vectors of narrow integers can be multiplied, but not shifted by a count for each element. */
static void simplify_integer(mapping *map) {
  int64_t *value = &map->values[0].integer;
  if (map->formula != THX_FORMULA_lshift || *value < 0 || *value > 62) return;
  map->formula = THX_FORMULA_mul;
  *value = INT64_C(1) << *value;
}

/* Reading a large input against its grain is slower than transposing it first. Returns the copy
 * that `input` now views, or NULL if there is no need, or no memory, for one. */
static void *straighten(thx_operand *input) {
  int last = input->geometry.rank - 1;
  bool is_transposed = false;
  for (int d = 0; d < last; d++) is_transposed |= input->geometry.stride[d] == 1;
  if (!is_transposed || input->geometry.stride[last] <= 1 || input->numel < COSTLY_GRAIN)
    return NULL;
  void *copy = thx_host_allocate(thx_checked_product(input->numel, thx_element_size(input->dtype)));
  if (!copy) return NULL;
  thx_operand dense;
  thx_view_dense(&dense, input->dtype, copy, input);
  thx_view_copy(&dense, input);
  thx_view_of(input, &dense);
  return copy;
}

static void reorder_like_result(const mapping *map, thx_operand *out, thx_operand *in) {
  thx_operand *operands[1 + MAX_TENSORS] = {out};
  bool same_shape = out->geometry.rank > 1;
  for (int i = 0; same_shape && i < map->tensors; i++) {
    operands[1 + i] = &in[i];
    same_shape = thx_have_same_shape(&in[i], out);
  }
  if (same_shape) thx_views_reorder(1 + map->tensors, operands);
}

static void evaluate_in_any_order(mapping *map, thx_operand *out, thx_operand *in) {
  void *copies[MAX_TENSORS];
  reorder_like_result(map, out, in);
  thx_stream_init(&map->out, out);
  bool is_costly = thx_formula_is_costly(map->formula) || !map->out.flat;
  for (int i = 0; i < map->tensors; i++) {
    copies[i] = straighten(&in[i]);
    thx_stream_init(&map->in[i], &in[i]);
    is_costly |= !map->in[i].flat;
  }
  int64_t grain = is_costly ? COSTLY_GRAIN : CHEAP_GRAIN;
  if (map->numel >= 2 * grain) {
    thx_parallel_for(map->numel, grain, map_range, map);
  } else {
    map_range(0, map->numel, map);
  }
  for (int i = 0; i < map->tensors; i++) free(copies[i]);
}

static void evaluate_in_order(mapping *map, const thx_operand *out, const thx_operand *in) {
  thx_stream_init(&map->out, out);
  map->reads_result = 0;
  for (int i = 0; i < map->tensors; i++) {
    thx_stream_init(&map->in[i], &in[i]);
    map->reads_result |= (unsigned)(in[i].data == out->data) << i;
  }
  map_in_order(map);
}

void thx_expression_evaluate(const thx_expression *self, thx_operand *out) {
  mapping map;
  mapping_init(&map, self, out->numel);
  if (self->count == 1) (thx_is_floating(map.dtype) ? simplify_floating : simplify_integer)(&map);
  map.kernel = thx_formula_for(map.formula, map.dtype);
  if (out->numel == 0 || thx_view_is_distinct(out)) {
    evaluate_in_any_order(&map, out, self->in);
  } else {
    evaluate_in_order(&map, out, self->in);
  }
}

bool thx_formula_apply_short(thx_formula formula, thx_dtype dtype, int64_t length, void *out,
                             int count, const void *const *in, thx_wide value) {
  if (length > THX_BLOCK || (!thx_is_floating(dtype) && suspect_of(formula) >= 0)) return false;
  thx_block values;
  const void *arguments[THX_FORMULA_ARGUMENTS];
  repeat(&values, dtype, thx_wide_dtype(dtype), value, length);
  for (int i = 0; i < THX_FORMULA_ARGUMENTS; i++) arguments[i] = i < count ? in[i] : &values;
  thx_formula_for(formula, dtype)(out, arguments, length);
  return true;
}

thx_status thx_math_map(thx_call *call) {
  thx_dtype dtype = call->request->dtype;
  if (!thx_formula_for(call->variant, thx_native_dtype(dtype))) {
    return thx_refuse("%s is only supported for %s type tensors", thx_op_name(call->request->op),
                      thx_is_floating(dtype) ? "integer" : "floating-point");
  }
  for (int i = 1; i < call->input_count; i++) {
    THX_TRY(thx_check_same_count(&call->in[0], &call->in[i]));
  }
  thx_expression expression = {call->variant, dtype, call->input_count, call->in,
                               call->request->values};
  THX_TRY(thx_expression_check(&expression));
  call->in_step = ~0u;
  call->accumulates = true;
  THX_TRY(thx_call_output_like(call, &call->in[0]));
  thx_expression_evaluate(&expression, &call->out[0]);
  return THX_OK;
}

thx_status thx_math_equal(thx_call *call) {
  thx_dtype dtype = thx_native_dtype(call->request->dtype);
  thx_formula_kernel differs = thx_formula_for(THX_FORMULA_ne, dtype);
  thx_stream first, second;
  thx_block buffers[2];
  uint8_t flags[THX_BLOCK];
  if (!thx_have_same_shape(&call->in[0], &call->in[1])) return THX_OK;
  thx_stream_init(&first, &call->in[0]);
  thx_stream_init(&second, &call->in[1]);
  THX_EACH_BLOCK(begin, count, call->in[0].numel) {
    const void *a = thx_stream_read(&first, begin, count, dtype, &buffers[0]);
    const void *b = thx_stream_read(&second, begin, count, dtype, &buffers[1]);
    differs(flags, (const void *[]){a, b, a, a}, count);
    if (memchr(flags, 1, (size_t)count)) return THX_OK;
  }
  call->answer.integer = 1;
  return THX_OK;
}
