/* Calls any public tensor, storage, BLAS, LAPACK or file function, from a table derived from the
 * headers. A new function is thereby swept and fuzzed with no test written for it. */
#ifndef THX_TESTS_ANY_CALL_H
#define THX_TESTS_ANY_CALL_H

#include "check.h"

#include "THC/THC.h"

enum { ANY_DTYPE = -1, MAX_PARAMETERS = 20, ARRAY_LENGTH = 256 };

typedef enum {
  ARG_NOTHING,
  ARG_INTEGER,
  ARG_LETTER,
  ARG_REAL,
  ARG_OPTION,
  ARG_FILE,
  ARG_TENSOR,
  ARG_TENSORS,
  ARG_STORAGE,
  ARG_ARRAY,
  ARG_LIST_REF,
  ARG_STATE,
  ARG_GENERATOR,
  ARG_ALLOCATOR,
  ARG_DEVICE_ALLOCATOR
} argument_kind;

typedef struct {
  const char *name;
  argument_kind kind;
  thx_dtype dtype;
  bool is_cuda;
  const char *letters; /* for a letter, and for an option, which points to one */
} parameter;

typedef union {
  int64_t integer;
  double real_value;
  void *pointer;
  THIntArrayRef list;
} argument;

typedef struct {
  const char *name, *verb;
  void (*address)(void);
  intptr_t (*thunk)(void (*address)(void), const argument *arguments);
  argument_kind result; /* ARG_TENSOR or ARG_STORAGE if it is a new reference */
  int parameter_count;
  const parameter *parameters;
} function;

extern const function functions[];
extern const int function_count;

/* Registers two cuda devices whose memory is the host's, and makes what any_context gives. */
void any_call_setup(void);
/* Replaces the memory file by an empty one. */
void any_call_reset_file(void);
/* The argument for a state, a file, a generator or an allocator; NULL for any other kind. */
void *any_context(argument_kind kind);

/* Makes the call with allocations failing from the `nth` on, and returns whether it succeeded. If
 * not, the watched objects must be unchanged. The arguments' reference counts stay the same, and
 * `*result` is a new reference or NULL. */
bool any_call(const function *self, const argument *arguments, int nth, void **result);
void any_free(argument_kind kind, void *object);

/* Runs the calls that `bytes` spell, checking the invariants after each. */
void run_program(const uint8_t *bytes, size_t count);

#endif
