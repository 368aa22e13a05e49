/* Reading the one-letter options of a request. */
#ifndef THX_KERNELS_MATH_OPTIONS_H
#define THX_KERNELS_MATH_OPTIONS_H

#include <string.h>

#include "kernels/math/call.h"

/* Gives the option as a capital letter, which must be among `allowed`. */
static inline thx_status thx_call_letter(const thx_call *call, int which, const char *name,
                                         const char *allowed, char *letter) {
  const char *given = ((const thx_options *)call->request->list)->letters[which];
  if (!given) return thx_refuse("the option %s is NULL", name);
  *letter = *given >= 'a' && *given <= 'z' ? (char)(*given - 'a' + 'A') : *given;
  if (*letter && strchr(allowed, *letter)) return THX_OK;
  return thx_refuse("the option %s is \"%.1s\", but it must be one of the letters %s", name, given,
                    allowed);
}

#endif
