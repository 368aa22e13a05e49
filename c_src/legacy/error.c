/* THError and its handlers. The order in which they are tried is described in THGeneral.h. */
#include "legacy/raise.h"

#include <pthread.h>

#include "core/guard.h"
#include "TH/THGeneral.h"

typedef struct {
  THErrorHandlerFunction on_error;
  void *error_data;
  THArgErrorHandlerFunction on_argument;
  void *argument_data;
} handler_set;

static _Thread_local handler_set thread_handlers;
static handler_set default_handlers;
static pthread_mutex_t default_lock = PTHREAD_MUTEX_INITIALIZER;

static void install_error_handler(handler_set *set, THErrorHandlerFunction handler, void *data) {
  set->on_error = handler;
  set->error_data = data;
  if (handler) thx_guard_give_way();
}

static void install_argument_handler(handler_set *set, THArgErrorHandlerFunction handler,
                                     void *data) {
  set->on_argument = handler;
  set->argument_data = data;
  if (handler) thx_guard_give_way();
}

void THSetErrorHandler(THErrorHandlerFunction handler, void *data) {
  install_error_handler(&thread_handlers, handler, data);
}

void THSetArgErrorHandler(THArgErrorHandlerFunction handler, void *data) {
  install_argument_handler(&thread_handlers, handler, data);
}

void THSetDefaultErrorHandler(THErrorHandlerFunction handler, void *data) {
  pthread_mutex_lock(&default_lock);
  install_error_handler(&default_handlers, handler, data);
  pthread_mutex_unlock(&default_lock);
}

void THSetDefaultArgErrorHandler(THArgErrorHandlerFunction handler, void *data) {
  pthread_mutex_lock(&default_lock);
  install_argument_handler(&default_handlers, handler, data);
  pthread_mutex_unlock(&default_lock);
}

/* Returns whether there was a handler to call. */
static bool call_handler(int argument, const char *cause, const char *message) {
  pthread_mutex_lock(&default_lock);
  handler_set defaults = default_handlers;
  pthread_mutex_unlock(&default_lock);
  const handler_set *set = thread_handlers.on_argument ? &thread_handlers : &defaults;
  if (argument && set->on_argument) {
    set->on_argument(argument, cause, set->argument_data);
    return true;
  }
  set = thread_handlers.on_error ? &thread_handlers : &defaults;
  if (set->on_error) set->on_error(message, set->error_data);
  return set->on_error != NULL;
}

/* Delivers this thread's error. Returns only if a handler did, and `may_return` allows it. */
static void deliver(bool may_return) {
  /* A copy, since a handler may call the library. */
  char message[THX_MESSAGE_SIZE];
  int argument = thx_error_argument(), prefix = 0;
  thx_status status = thx_error_status();
  if (argument) prefix = sprintf(message, "invalid argument %d: ", argument);
  snprintf(message + prefix, sizeof message - (size_t)prefix, "%s", thx_error_message());

  thx_error_set(status, message);
  if (thx_guard_comes_first()) thx_guard_throw();
  bool handled = call_handler(argument, message + prefix, message);
  thx_error_set(status, message);
  if (handled && may_return) return;
  thx_guard_throw();
  fprintf(stderr, "TH error: %s\n%s", message,
          handled ? "The error handler returned, but the code that raised cannot go on.\n" : "");
  abort();
}

#define APPEND(format, ...)                                                                    \
  thx_error_format(thx_error_status(), thx_error_argument(), "%s" format, thx_error_message(), \
                   __VA_ARGS__)

static void append_place(const char *file, int line) {
  if (file) APPEND(" at %s:%d", file, line);
}

void thx_raise(const char *function, const char *file, int line) {
  if (function) APPEND(" (in %s)", function);
  append_place(file, line);
  deliver(true);
}

/* ---- Errors that callers raise ---- */

#define RECORD(argument, format)                                                 \
  do {                                                                           \
    va_list values;                                                              \
    va_start(values, format);                                                    \
    thx_error_vformat(THX_ERROR_RAISED, argument, format ? format : "", values); \
    va_end(values);                                                              \
  } while (0)

TH_NO_RETURN static void raise_for_caller(const char *file, int line) {
  append_place(file, line);
  deliver(false);
  __builtin_unreachable();
}

void _THError(const char *file, int line, const char *format, ...) {
  RECORD(0, format);
  raise_for_caller(file, line);
}

void _THAssertionFailed(const char *file, int line, const char *expression, const char *format,
                        ...) {
  RECORD(0, format);
  thx_error_format(THX_ERROR_RAISED, 0, "Assertion `%s' failed. %s", expression ? expression : "",
                   thx_error_message());
  raise_for_caller(file, line);
}

void _THArgCheck(const char *file, int line, int condition, int argNumber, const char *format,
                 ...) {
  if (condition) return;
  RECORD(argNumber, format);
  raise_for_caller(file, line);
}
