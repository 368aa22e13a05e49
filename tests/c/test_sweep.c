/* Every function in the table, with each allocation failing in turn, and each pointer NULL. */
#include "any_call/any_call.h"

#include "core/tensor.h"

enum { SIDE = 3, SUCCESSES_WANTED = 4, MAX_ATTEMPTS = 5000 };

static uint64_t random_state;

static int pick(int count) {
  random_state = random_state * 6364136223846793005u + 1442695040888963407u;
  return (int)((random_state >> 33) % (uint64_t)count);
}
#define ONE_OF(type, ...) \
  ((type[]){__VA_ARGS__}[pick(sizeof((type[]){__VA_ARGS__}) / sizeof(type))])

static bool is_named(const parameter *self, const char *start) {
  return !strncmp(self->name, start, strlen(start));
}

/* ---- Arguments that are often right ---- */

typedef struct {
  int rank;
  thx_dtype dtype; /* for untyped parameters */
  int64_t side;
} call_theme;

static thx_tensor *filled(const parameter *self, call_theme theme, int rank) {
  int64_t size[THX_MAX_RANK] = {0};
  for (int d = 0; d < rank; d++) size[d] = d < 3 ? theme.side : 1 + (d == rank - 1);
  thx_dtype dtype = self->dtype == ANY_DTYPE ? theme.dtype : self->dtype;
  thx_tensor *t =
      OWN(thx_tensor_empty(dtype, self->is_cuda ? 0 : THX_DEVICE_CPU, rank ? rank : 1, size, 0));
  bool is_real = dtype == THX_DTYPE_Float || dtype == THX_DTYPE_Double || dtype == THX_DTYPE_Half;
  CHECK_OK(thx_tensor_fill(t, THX_DTYPE_Double, &(double){is_real ? 0.5 : 1}, NULL));
  if (is_real && (rank == 2 || rank == 3)) { /* so that LAPACK finds it positive definite */
    thx_tensor *diagonal = thx_tensor_diagonal(t, 0, -2, -1);
    CHECK_OK(thx_tensor_fill(diagonal, THX_DTYPE_Double, &(double){1}, NULL));
    thx_tensor_free(diagonal);
  }
  return t;
}

static thx_tensor *make_tensor(const parameter *self, call_theme theme, thx_tensor *earlier) {
  bool can_alias = earlier && (self->dtype == ANY_DTYPE || self->dtype == earlier->thx_type) &&
                   self->is_cuda == (thx_tensor_device(earlier) >= 0);
  thx_tensor *t =
      can_alias && pick(4) == 0 ? earlier : filled(self, theme, pick(3) ? theme.rank : pick(6));
  return pick(4) ? t : OWN(thx_tensor_transpose(t, 0, -1));
}

static thx_storage *make_storage(const parameter *self, call_theme theme) {
  bool is_list = is_named(self, "size") || is_named(self, "stride");
  thx_storage *storage = filled(self, is_list ? (call_theme){1, 0, theme.rank} : theme, 1)->storage;
  for (int d = 0; is_list && d < theme.rank; d++) ((int64_t *)storage->data)[d] = theme.side;
  return storage;
}

static int64_t make_integer(const parameter *self, call_theme theme) {
  if (is_named(self, "lwork")) return ONE_OF(int, -1, 8 * SIDE);
  if (is_named(self, "device")) return ONE_OF(int, THX_DEVICE_CPU, 0);
  if (is_named(self, "rank") || is_named(self, "nDimension")) return theme.rank;
  if (is_named(self, "ld")) return SIDE;
  return pick(3) ? ONE_OF(int, 0, 1, 1, 2) : ONE_OF(int, SIDE, theme.rank);
}

static void make_arguments(const function *self, argument *arguments) {
  static int64_t arrays[MAX_PARAMETERS][2 * ARRAY_LENGTH];
  static thx_tensor *lists[MAX_PARAMETERS][6];
  call_theme theme = {ONE_OF(int, 1, 1, 2, 2, 3, 4, 6),
                      ONE_OF(int, THX_DTYPE_Float, THX_DTYPE_ComplexFloat),
                      ONE_OF(int, SIDE, SIDE, 2)};
  thx_tensor *earlier = NULL;
  for (int i = 0; i < self->parameter_count; i++) {
    const parameter *each = &self->parameters[i];
    argument *value = &arguments[i];
    for (int k = 0; k < 8; k++)
      arrays[i][k] = is_named(each, "dims") ? k : each->dtype == THX_DTYPE_Bool ? 1 : theme.side;
    switch (each->kind) {
      case ARG_INTEGER:
        value->integer = make_integer(each, theme);
        break;
      case ARG_LETTER:
        value->integer = each->letters[pick((int)strlen(each->letters))];
        break;
      case ARG_OPTION:
        value->pointer = (char *)each->letters + pick((int)strlen(each->letters));
        break;
      case ARG_REAL:
        value->real_value = ONE_OF(double, 0, 0.5, 1, 2, 3);
        break;
      case ARG_TENSOR:
        value->pointer = earlier = make_tensor(each, theme, earlier);
        break;
      case ARG_STORAGE:
        value->pointer = make_storage(each, theme);
        break;
      case ARG_ARRAY:
        value->pointer = arrays[i];
        break;
      case ARG_LIST_REF:
        value->list = (THIntArrayRef){arrays[i], (size_t)theme.rank};
        break;
      case ARG_TENSORS:
        for (int k = 0; k < 6; k++) lists[i][k] = earlier = make_tensor(each, theme, earlier);
        value->pointer = lists[i];
        break;
      default:
        value->pointer = any_context(each->kind);
    }
  }
}

/* ---- The sweep ---- */

static bool call_once(const function *self, const argument *arguments, int nth) {
  void *result;
  bool succeeded = any_call(self, arguments, nth, &result);
  if (result) any_free(self->result, result);
  return succeeded;
}

/* Returns whether the call succeeds once it has the memory. */
static bool call_without_memory(const function *self, const argument *arguments) {
  for (int nth = 1;; nth++) {
    long before = check_memory_failures();
    if (call_once(self, arguments, nth)) return true;
    if (check_memory_failures() == before) return false;
    if (!strstr(thx_error_message(), "memory") && !strstr(thx_error_message(), "allocate")) {
      check_fail(self->name, nth, "the cause is not named: %s", thx_error_message());
    }
  }
}

static void call_with_nulls(const function *self, argument *arguments) {
  for (int i = 0; i < self->parameter_count; i++) {
    if (self->parameters[i].kind <= ARG_REAL) continue;
    argument kept = arguments[i];
    arguments[i].pointer = NULL;
    call_once(self, arguments, 0);
    arguments[i] = kept;
  }
}

TEST(every_function_survives_failed_allocations_and_null) {
  any_call_setup();
  for (const function *self = functions; self < functions + function_count; self++) {
    int successes = 0;
    check_name_step(self->name);
    random_state = 1;
    for (int attempt = 0; attempt < MAX_ATTEMPTS && successes < SUCCESSES_WANTED; attempt++) {
      argument arguments[MAX_PARAMETERS];
      any_call_reset_file();
      make_arguments(self, arguments);
      if (call_without_memory(self, arguments) && ++successes == 1)
        call_with_nulls(self, arguments);
      check_unwatch();
    }
    /* As in Torch7, the real types have bitwise functions, which refuse every call. */
    if (!successes && !strstr(thx_error_message(), "only supported for integer"))
      check_fail(self->name, 0, "no call succeeded: %s", thx_error_message());
  }
  printf("%d functions swept\n", function_count);
}
