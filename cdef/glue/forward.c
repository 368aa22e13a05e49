/* The forwarders take every argument register and some of the stack, and pass them all on.
 *
 * This rests on two facts of the x86-64 and AArch64 ELF calling conventions: integers and reals
 * fill separate registers, then 8-byte stack slots in order, and a callee ignores surplus
 * arguments. libffi would be portable, but would add a library to every build and wheel. */
#include "th_compat.h"

#include "glue/forward.h"

#define EIGHT(X, name) \
  X(name, 0), X(name, 1), X(name, 2), X(name, 3), X(name, 4), X(name, 5), X(name, 6), X(name, 7)
/* Eight for the registers, and THX_GLUE_MAX_FORWARDED for the stack. */
#define WORDS(X) EIGHT(X, a), EIGHT(X, b), EIGHT(X, c), EIGHT(X, d), EIGHT(X, e)
#define WORD_PARAMETER(name, i) long name##i
#define REAL_PARAMETER(name, i) double name##i
#define VALUE(name, i) name##i
#define STORED(name, i) call->name[i]

typedef struct {
  long first, second;
} word_pair;
typedef struct {
  double first, second;
} real_pair;

typedef struct {
  long a[8], b[8], c[8], d[8], e[8];
  double r[8];
  word_pair word_pair;
  real_pair real_pair;
} forwarded_call;

static _Thread_local uintptr_t target;
static _Thread_local int raised;

/* The target is called as variadic, which on x86-64 also tells printf's kin about the reals. */
#define DEFINE_FORWARDER(Result)                                                    \
  static void call_for_##Result(void *argument) {                                   \
    forwarded_call *call = argument;                                                \
    call->Result = ((Result(*)(long, ...))target)(WORDS(STORED), EIGHT(STORED, r)); \
  }                                                                                 \
  static Result forward_##Result(WORDS(WORD_PARAMETER), EIGHT(REAL_PARAMETER, r)) { \
    forwarded_call call = {.a = {EIGHT(VALUE, a)},                                  \
                           .b = {EIGHT(VALUE, b)},                                  \
                           .c = {EIGHT(VALUE, c)},                                  \
                           .d = {EIGHT(VALUE, d)},                                  \
                           .e = {EIGHT(VALUE, e)},                                  \
                           .r = {EIGHT(VALUE, r)}};                                 \
    raised = thx_pcall(call_for_##Result, &call) != THX_OK;                         \
    return call.Result;                                                             \
  }
DEFINE_FORWARDER(word_pair)
DEFINE_FORWARDER(real_pair)

uintptr_t thx_glue_forwarder(int has_real_result) {
  return has_real_result ? (uintptr_t)forward_real_pair : (uintptr_t)forward_word_pair;
}

/* A finalizer or a signal handler may make a call of its own between any two steps, so each call
 * saves the state that it found. A function's address leaves the top bit free. */
#define RAISED_BIT ((uintptr_t)1 << 63)

uintptr_t thx_glue_aim(uintptr_t function) {
  uintptr_t earlier = target | (raised ? RAISED_BIT : 0);
  target = function;
  raised = 0;
  return earlier;
}

int thx_glue_aim_end(uintptr_t earlier) {
  int result = raised;
  target = earlier & ~RAISED_BIT;
  raised = (earlier & RAISED_BIT) != 0;
  return result;
}
