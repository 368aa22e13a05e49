/* Reads bytes as a program of calls on a pool of tensors and storages. */
#include "any_call/any_call.h"

#include "core/tensor.h"

/* Larger objects leave the pool, and larger allocations fail, so that every call is quick. */
enum { POOL_SIZE = 12, MAX_ELEMENTS = 2000, MAX_BYTES = 32 << 10, LIST_LENGTH = 66 };

typedef struct {
  const uint8_t *next, *end;
  thx_dtype dtype; /* of most functions in this program, so that they find objects to share */
  void *objects[2][POOL_SIZE]; /* tensors, then storages; each slot holds a reference or NULL */
} machine;

static unsigned byte(machine *self) { return self->next < self->end ? *self->next++ : 0; }

static int64_t integer(machine *self) {
  static const int64_t unusual[] = {
      -1,  -1,  -2,      -3,      5,        7,        17,       64,        65,       300,
      'n', 't', INT_MAX, INT_MIN, 1L << 32, 1L << 40, 1L << 62, INT64_MAX, INT64_MIN};
  unsigned value = byte(self);
  return value < 200 ? value % 5 : unusual[value % (sizeof unusual / sizeof *unusual)];
}

static double real_number(machine *self) {
  static const double unusual[] = {0.5, 0.25, -0.0, NAN, INFINITY, -INFINITY, 1e300, 1e-300};
  unsigned value = byte(self);
  return value < 160 ? (double)integer(self) : unusual[value % 8];
}

static int list(machine *self, int64_t *values) {
  int length = (int)(byte(self) % 8);
  for (int i = 0; i < LIST_LENGTH; i++) values[i] = i < length ? integer(self) : 1;
  return length;
}

/* ---- The pool ---- */

static void **slots(machine *self, argument_kind kind) {
  return self->objects[kind == ARG_STORAGE];
}

static void keep(machine *self, argument_kind kind, void *object) {
  void **slot = &slots(self, kind)[byte(self) % POOL_SIZE];
  any_free(kind, *slot);
  *slot = object;
}

static thx_tensor *fresh_tensor(machine *self, thx_dtype dtype, thx_device device, int rank) {
  int64_t size[4], numel = 1;
  double values[4 * 4 * 4 * 4];
  for (int d = 0; d < rank; d++) numel *= size[d] = (byte(self) + 2) % 5;
  int distinct = 1 + (int)(byte(self) % 6);
  for (int i = 0; i < numel; i++)
    values[i] = i < distinct ? real_number(self) : values[i - distinct];
  thx_storage *lent =
      thx_storage_wrap(THX_DTYPE_Double, THX_DEVICE_CPU, values, sizeof values, NULL, NULL, 0);
  thx_tensor *source = thx_tensor_on_storage(THX_DTYPE_Double, lent, 0, rank, size, NULL);
  thx_tensor *made = thx_tensor_clone(source, dtype, device, THX_FORMAT_NONE, NULL);
  CHECK(made);
  thx_tensor_free(source);
  thx_storage_free(lent);
  return made;
}

/* Usually one of the right type; now and then any other, or NULL. The result is borrowed. */
static void *object(machine *self, const parameter *wanted, argument_kind kind) {
  unsigned choice = byte(self);
  thx_dtype dtype = wanted->dtype == ANY_DTYPE ? self->dtype : wanted->dtype;
  bool is_list = !strncmp(wanted->name, "size", 4) || !strcmp(wanted->name, "stride");
  void *found = slots(self, kind)[choice % POOL_SIZE];
  if (choice >= 252) return is_list ? NULL : found;
  thx_dtype has = kind == ARG_TENSOR ? thx_tensor_dtype(found) : thx_storage_dtype(found);
  thx_device on = kind == ARG_TENSOR ? thx_tensor_device(found) : thx_storage_device(found);
  if (found && choice < 160 && has == dtype && (on >= 0) == wanted->is_cuda &&
      !(is_list && on != THX_DEVICE_CPU)) {
    return found;
  }
  thx_device usual = wanted->is_cuda ? 0 : THX_DEVICE_CPU,
             rare = wanted->is_cuda ? 1 : THX_DEVICE_META;
  thx_tensor *made = fresh_tensor(self, dtype, choice < 244 || is_list ? usual : rare,
                                  kind == ARG_TENSOR ? (byte(self) + 2) % 5 : 1);
  if (kind == ARG_TENSOR) return OWN(made);
  thx_storage *storage = WATCH_STORAGE(made->storage);
  thx_tensor_free(made);
  return storage;
}

/* ---- Invariants ---- */

static bool fits(const thx_tensor *tensor) {
  void *data;
  return !tensor || thx_tensor_data(tensor, &data) == THX_OK;
}

static bool all_fit(machine *self) {
  for (int i = 0; i < POOL_SIZE; i++) {
    if (!fits(self->objects[0][i])) return false;
  }
  return true;
}

static bool is_first(void **objects, int i) {
  for (int k = 0; k < i; k++) {
    if (objects[k] == objects[i]) return false;
  }
  return objects[i] != NULL;
}

static void check_storage(machine *self, const thx_storage *storage) {
  int holders = 0;
  for (int i = 0; i < POOL_SIZE; i++) {
    const thx_tensor *tensor = self->objects[0][i];
    holders += self->objects[1][i] == storage;
    holders +=
        is_first(self->objects[0], i) && (tensor->storage == storage || tensor->reserve == storage);
  }
  CHECK_EQUAL(storage->refcount, holders);
  CHECK(storage->pins == 0 && storage->size >= 0);
}

static void check_pool(machine *self) {
  for (int i = 0; i < POOL_SIZE; i++) {
    const thx_tensor *tensor = self->objects[0][i];
    if (self->objects[1][i]) check_storage(self, self->objects[1][i]);
    if (!tensor) continue;
    int holders = 0, rank = thx_tensor_rank(tensor);
    for (int k = 0; k < POOL_SIZE; k++) holders += self->objects[0][k] == tensor;
    CHECK_EQUAL(tensor->refcount, holders);
    CHECK_EQUAL(tensor->nDimension, thx_tensor_numel(tensor) == 0 ? 0 : rank ? rank : 1);
    if (tensor->storage) check_storage(self, tensor->storage);
  }
}

static void evict_large(machine *self) {
  for (int i = 0; i < POOL_SIZE; i++) {
    thx_tensor *tensor = self->objects[0][i];
    if (thx_tensor_numel(tensor) > MAX_ELEMENTS ||
        thx_storage_nbytes(thx_tensor_storage(tensor)) > MAX_BYTES) {
      thx_tensor_free(tensor);
      self->objects[0][i] = NULL;
    }
    if (thx_storage_nbytes(self->objects[1][i]) > MAX_BYTES) {
      thx_storage_free(self->objects[1][i]);
      self->objects[1][i] = NULL;
    }
  }
}

/* ---- One call ---- */

/* Only a list of sizes is safe with any count beside it. */
static bool takes_bare_memory(const function *called) {
  for (int i = 0; i < called->parameter_count; i++) {
    const parameter *each = &called->parameters[i];
    if (each->kind == ARG_ARRAY && strncmp(called->name, "thx_tensor", 10) &&
        strcmp(each->name, "size") && strcmp(each->name, "stride")) {
      return true;
    }
  }
  return false;
}

static bool suits(const machine *self, const function *called) {
  for (int i = 0; i < called->parameter_count; i++) {
    const parameter *each = &called->parameters[i];
    if (each->kind == ARG_TENSOR || each->kind == ARG_STORAGE) {
      return each->dtype == ANY_DTYPE || each->dtype == self->dtype;
    }
  }
  return true;
}

static const function *choose(machine *self) {
  /* The untyped functions are few but central, so they get a third of the calls. */
  static const function *choices[THX_DTYPE_COUNT][2][2000];
  static int counts[THX_DTYPE_COUNT][2];
  int *count = counts[self->dtype];
  for (int i = count[0] ? function_count : 0; i < function_count; i++) {
    const function *each = &functions[i];
    bool is_untyped = each->name[0] == 't' || !strncmp(each->name, "THTensor", 8);
    if (takes_bare_memory(each) || !suits(self, each)) continue;
    CHECK(count[is_untyped] < 2000);
    choices[self->dtype][is_untyped][count[is_untyped]++] = each;
  }
  unsigned high = byte(self), is_untyped = high % 3 == 0;
  return choices[self->dtype][is_untyped]
                [(high / 3 * 256 + byte(self)) % (unsigned)count[is_untyped]];
}

static void read_arguments(machine *self, const function *called, argument *arguments) {
  static int64_t lists[MAX_PARAMETERS][LIST_LENGTH];
  static void *tensors[MAX_PARAMETERS][4];
  for (int i = 0; i < called->parameter_count; i++) {
    const parameter *each = &called->parameters[i];
    argument *value = &arguments[i];
    switch (each->kind) {
      case ARG_INTEGER:
        value->integer =
            i > 0 && each[-1].kind == ARG_TENSORS ? (int)(byte(self) % 6) - 1 : integer(self);
        break;
      case ARG_LETTER:
      case ARG_OPTION: { /* now and then the 0 that ends the letters, which no function takes */
        unsigned choice = byte(self), count = (unsigned)strlen(each->letters);
        const char *letter = each->letters + (choice < 250 ? choice % count : count);
        *value = each->kind == ARG_LETTER ? (argument){.integer = *letter}
                                          : (argument){.pointer = (void *)letter};
        break;
      }
      case ARG_REAL:
        value->real_value = real_number(self);
        break;
      case ARG_TENSOR:
      case ARG_STORAGE:
        value->pointer = object(self, each, each->kind);
        break;
      case ARG_TENSORS:
        for (int k = 0; k < 4; k++) tensors[i][k] = object(self, each, ARG_TENSOR);
        value->pointer = tensors[i];
        break;
      case ARG_ARRAY:
        value->pointer = list(self, lists[i]) == 7 ? NULL : lists[i];
        break;
      case ARG_LIST_REF:
        value->list = (THIntArrayRef){lists[i], (size_t)list(self, lists[i])};
        break;
      default:
        value->pointer = any_context(each->kind);
    }
  }
}

static bool may_shrink_a_storage(const function *called) {
  bool on_storage = strstr(called->name, "Storage_") || strstr(called->name, "thx_storage_");
  return strstr(called->verb, "steal") ||
         (on_storage && (!strcmp(called->verb, "resize") || !strcmp(called->verb, "swap")));
}

static void step(machine *self) {
  const function *called = choose(self);
  argument arguments[MAX_PARAMETERS];
  void *result;
  check_name_step(called->name);
  read_arguments(self, called, arguments);
  for (int i = 0; i < POOL_SIZE; i++) {
    if (self->objects[0][i]) WATCH(self->objects[0][i]);
    if (self->objects[1][i]) WATCH_STORAGE(self->objects[1][i]);
  }
  bool did_fit = all_fit(self);
  unsigned failure = byte(self);
  any_call(called, arguments, failure >= 240 ? (int)failure % 4 + 1 : 0, &result);
  if (result) keep(self, called->result, result);
  for (int i = 0; i < called->parameter_count; i++) {
    argument_kind kind = called->parameters[i].kind;
    if ((kind != ARG_TENSOR && kind != ARG_STORAGE) || byte(self) % 2) continue;
    kind == ARG_TENSOR ? thx_tensor_retain(arguments[i].pointer)
                       : thx_storage_retain(arguments[i].pointer);
    keep(self, kind, arguments[i].pointer);
  }
  check_unwatch();
  CHECK(!did_fit || may_shrink_a_storage(called) || all_fit(self));
  check_pool(self);
  evict_large(self);
}

void run_program(const uint8_t *bytes, size_t count) {
  machine self = {.next = bytes, .end = bytes + count};
  any_call_setup();
  any_call_reset_file();
  check_memory_limit(8 * MAX_BYTES);
  THRandom_manualSeed(any_context(ARG_GENERATOR), 1);
  self.dtype = (thx_dtype)(byte(&self) % (THX_DTYPE_COUNT + 4));
  if (self.dtype >= THX_DTYPE_COUNT) self.dtype = THX_DTYPE_Float;
  while (self.next < self.end) step(&self);
  for (int i = 0; i < POOL_SIZE; i++) {
    thx_tensor_free(self.objects[0][i]);
    thx_storage_free(self.objects[1][i]);
  }
}
