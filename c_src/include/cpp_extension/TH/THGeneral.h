/* TH's checks and memory. A failed check throws c10::Error, which Python sees as RuntimeError. */
#pragma once

/* Some headers are shared with torch.utils.ffi's set. This keeps that set's THGeneral.h out. */
#define TH_GENERAL_INC

#include <c10/core/impl/alloc_cpu.h>
#include <c10/util/Exception.h>

/* Old code relies on TH to include these. */
#include <assert.h>
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <string>

namespace thx {
inline std::string printed(const char *format, ...) {
  char text[2048];
  va_list values;
  va_start(values, format);
  vsnprintf(text, sizeof text, format, values);
  va_end(values);
  return text;
}
}  // namespace thx

#define THX_THROW(...)                               \
  throw ::c10::Error({__func__, __FILE__, __LINE__}, \
                     ::c10::str(__VA_ARGS__, " at " __FILE__ ":", __LINE__))
#define THX_THROW_UNLESS(condition, ...)      \
  do {                                        \
    if (!(condition)) THX_THROW(__VA_ARGS__); \
  } while (0)

#ifndef THError
#define THError(...) THX_THROW(::thx::printed(__VA_ARGS__))
#endif
#ifndef THArgCheck
#define THArgCheck(condition, position, ...) \
  THX_THROW_UNLESS(condition, "invalid argument ", position, ": ", ::thx::printed(__VA_ARGS__))
#endif
#ifndef THAssert
#define THAssert(condition) THX_THROW_UNLESS(condition, "Assertion `" #condition "' failed.")
#endif
#ifndef THAssertMsg
#define THAssertMsg(condition, ...) \
  THX_THROW_UNLESS(condition, "Assertion `" #condition "' failed. ", ::thx::printed(__VA_ARGS__))
#endif

#ifndef THMin
#define THMin(a, b) ((a) < (b) ? (a) : (b))
#endif
#ifndef THMax
#define THMax(a, b) ((a) > (b) ? (a) : (b))
#endif

/* The functions here and in THCGeneral.h reach projects that have since defined the same names.
 * So each is a template, which loses to the project's function, and has its name in parentheses,
 * which hides it from the project's macro. */
template <typename = void>
void *(THAlloc)(ptrdiff_t nbytes) {
  TORCH_CHECK(nbytes >= 0, "THAlloc: invalid memory size ", nbytes);
  return c10::alloc_cpu(static_cast<size_t>(nbytes));
}

template <typename = void>
void(THFree)(void *block) {
  c10::free_cpu(block);
}
