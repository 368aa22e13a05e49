/* Recording and passing on failures. */
#ifndef THX_CORE_STATUS_H
#define THX_CORE_STATUS_H

#include <stdarg.h>

#include "core/object.h"

enum { THX_MESSAGE_SIZE = 2048 };

#define THX_TRY(call)                                  \
  do {                                                 \
    thx_status tried_ = (call);                        \
    if (THX_UNLIKELY(tried_ != THX_OK)) return tried_; \
  } while (0)

/* Set this thread's error and evaluate to the status. They are macros so that the compiler sees
 * that it is not THX_OK. `argument` is the position that THArgCheck would report. */
#define thx_fail(status, ...) (thx_error_format(status, 0, __VA_ARGS__), (status))
#define thx_refuse(...) thx_fail(THX_ERROR_INVALID, __VA_ARGS__)
#define thx_refuse_argument(argument, ...) \
  (thx_error_format(THX_ERROR_INVALID, argument, __VA_ARGS__), THX_ERROR_INVALID)
#define thx_fail_allocation(nbytes) \
  thx_fail(THX_ERROR_MEMORY, "not enough memory: cannot allocate %ld bytes", (long)(nbytes))

/* The arguments may point into the current message. */
__attribute__((cold, format(printf, 3, 4))) void thx_error_format(thx_status status, int argument,
                                                                  const char *format, ...);
__attribute__((format(printf, 3, 0))) void thx_error_vformat(thx_status status, int argument,
                                                             const char *format, va_list values);
/* 0 unless the latest failure blames an argument. */
int thx_error_argument(void);
/* Grows with each failure on this thread, which shows whether a callback recorded one. */
unsigned thx_error_serial(void);

static inline thx_status thx_require(const void *pointer, const char *what) {
  return THX_LIKELY(pointer) ? THX_OK : thx_refuse("the %s is NULL", what);
}

/* Text for messages. Being a value, `.text` lasts until the end of the calling expression. */
typedef struct {
  char text[400];
} thx_text;

/* "[2, 3]", cut short with "..." if it is very long. */
thx_text thx_list_text(int count, const int64_t *values);

#endif
