/* Making one call from the table, and evening out what it does to ownership. */
#include "any_call/any_call.h"

static thx_status allocate(void *context, thx_device device, int64_t nbytes, void **data) {
  *data = malloc((size_t)nbytes);
  return *data ? THX_OK : thx_error_set(THX_ERROR_MEMORY, "not enough memory on the device");
}

static void release(void *context, thx_device device, void *data) { free(data); }

static thx_status transfer(void *context, thx_device to_device, void *to, thx_device from_device,
                           const void *from, int64_t nbytes) {
  memcpy(to, from, (size_t)nbytes);
  return THX_OK;
}

static THCState state;
static THGenerator *generator;
static THFile *file;

void any_call_reset_file(void) {
  THFile_free(file);
  file = THMemoryFile_new("rw");
  THFile_quiet(file);
}

void any_call_setup(void) {
  if (generator) return;
  CHECK_OK(thx_backend_register(&(thx_backend){.struct_size = sizeof(thx_backend),
                                               .device_count = 2,
                                               .allocate = allocate,
                                               .release = release,
                                               .transfer = transfer}));
  generator = THGenerator_new();
  THRandom_manualSeed(generator, 1);
}

void *any_context(argument_kind kind) {
  switch (kind) {
    case ARG_STATE:
      return &state;
    case ARG_FILE:
      return file;
    case ARG_GENERATOR:
      return generator;
    case ARG_ALLOCATOR:
      return &THDefaultAllocator;
    case ARG_DEVICE_ALLOCATOR:
      return THCState_getDeviceAllocator(&state);
    default:
      return NULL;
  }
}

void any_free(argument_kind kind, void *object) {
  kind == ARG_TENSOR ? thx_tensor_free(object) : thx_storage_free(object);
}

static bool has_verb(const function *self, const char *start) {
  return !strncmp(self->verb, start, strlen(start));
}

/* The parameter whose reference the function adds or consumes, or -1. */
static int counted_parameter(const function *self) {
  if (has_verb(self, "steal")) return 1;
  if (!has_verb(self, "free") && !has_verb(self, "retain")) return -1;
  return self->parameters[0].kind == ARG_STATE;
}

/* newWithData and its kin take over their array, so they get one that the right allocator made. */
static void *adoptable_array(const function *self) {
  enum { NBYTES = ARRAY_LENGTH * 16 };
  void *data = NULL;
  bool is_cuda = self->parameters[0].kind == ARG_STATE;
  if (is_cuda) CHECK(!THCudaMalloc(&state, &data, NBYTES));
  return memset(is_cuda ? data : malloc(NBYTES), 0, NBYTES);
}

bool any_call(const function *self, const argument *given, int nth, void **result) {
  argument arguments[MAX_PARAMETERS];
  memcpy(arguments, given, (size_t)self->parameter_count * sizeof *given);
  int counted = counted_parameter(self), first = self->parameters[0].kind == ARG_STATE;
  argument_kind kind = counted < 0 ? ARG_NOTHING : self->parameters[counted].kind;
  void *object = counted < 0 ? NULL : arguments[counted].pointer, *adopted = NULL;
  bool consumes = object && !has_verb(self, "retain");
  if (consumes) kind == ARG_TENSOR ? thx_tensor_retain(object) : thx_storage_retain(object);
  if (has_verb(self, "newWithData") && arguments[first].pointer) {
    adopted = arguments[first].pointer = adoptable_array(self);
  }

  check_begin(nth);
  intptr_t returned = self->thunk(self->address, arguments);
  bool failed = check_has_raised();
  if (self->name[0] == 't' && thx_error_status() != THX_OK) {
    failed = self->result == ARG_NOTHING ? returned != 0 : returned == 0;
  }
  if (!failed) (void)thx_error_set(THX_OK, ""); /* it may have recovered from a failure */
  check_end(self->name, nth, "");

  if (object && consumes == failed) any_free(kind, object);
  if (adopted && failed && THCudaFree(&state, adopted)) free(adopted);
  *result = self->result == ARG_NOTHING ? NULL : (void *)returned;
  if (self->result != ARG_NOTHING && failed != !returned) {
    check_fail(self->name, nth, "the result and the error disagree: %s", thx_error_message());
  }
  return !failed;
}
