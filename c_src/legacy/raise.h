/* Turning the core's statuses into TH errors.
 *
 * A raise may never return, so it comes last, after all clean-up. It does return if a handler
 * does; the function then gives zero or NULL. Hence the pattern: an untyped function does the
 * work and returns a status, and each typed name is a line that passes it to THX_RAISE. */
#ifndef THX_LEGACY_RAISE_H
#define THX_LEGACY_RAISE_H

#include "core/tensor.h"

/* Raises this thread's error. `function` and `file` are added to the message unless NULL. */
__attribute__((cold)) void thx_raise(const char *function, const char *file, int line);

/* Raises if the call failed, and evaluates to whether it succeeded. */
#define THX_RAISE(call) thx_raise_status((call), __func__, __FILE__, __LINE__)
/* Raises if the call returned NULL, and evaluates to its result as a void pointer. */
#define THX_RAISE_NULL(call) thx_raise_null((call), __func__, __FILE__, __LINE__)

static inline bool thx_raise_status(thx_status status, const char *function, const char *file,
                                    int line) {
  if (THX_LIKELY(status == THX_OK)) return true;
  thx_raise(function, file, line);
  return false;
}

static inline void *thx_raise_null(void *result, const char *function, const char *file, int line) {
  if (THX_UNLIKELY(!result)) thx_raise(function, file, line);
  return result;
}

#endif
