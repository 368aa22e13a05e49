/* This thread's latest failure. */
#include "core/status.h"

#include <stdio.h>
#include <string.h>

static _Thread_local struct {
  thx_status status;
  int argument;
  unsigned serial;
  char message[THX_MESSAGE_SIZE];
} latest;

void thx_error_vformat(thx_status status, int argument, const char *format, va_list values) {
  char message[THX_MESSAGE_SIZE] = "";
  vsnprintf(message, sizeof message, format, values);
  strcpy(latest.message, message);
  latest.status = status;
  latest.argument = argument;
  latest.serial++;
}

void thx_error_format(thx_status status, int argument, const char *format, ...) {
  va_list values;
  va_start(values, format);
  thx_error_vformat(status, argument, format, values);
  va_end(values);
}

thx_status thx_error_set(thx_status status, const char *message) {
  return thx_fail(status, "%s", message ? message : "unknown error");
}

thx_status thx_error_status(void) { return latest.status; }
const char *thx_error_message(void) { return latest.message; }
int thx_error_argument(void) { return latest.argument; }
unsigned thx_error_serial(void) { return latest.serial; }

thx_text thx_list_text(int count, const int64_t *values) {
  enum { ROOM_FOR_ONE_MORE = sizeof ", -9223372036854775808, ...]" };
  thx_text list = {"["};
  size_t used = 1;
  int i = 0;
  for (; i < count && used + ROOM_FOR_ONE_MORE <= sizeof list.text; i++) {
    used += (size_t)sprintf(list.text + used, i ? ", %ld" : "%ld", values[i]);
  }
  strcpy(list.text + used, i < count ? ", ...]" : "]");
  return list;
}
