/* Errors, allocation, threads, and the macros that every other TH header uses. */
#ifndef TH_GENERAL_INC
#define TH_GENERAL_INC

/* Old code takes all of these for granted. */
#ifndef THX_PROTOTYPES_ONLY
#include <alloca.h>
#include <float.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#endif

#include "../th_compat.h"

#ifdef __cplusplus
#define TH_EXTERNC extern "C"
#else
#define TH_EXTERNC extern
#endif
#define TH_API TH_EXTERNC THX_ATTRIBUTE(visibility("default"))
#define TH_NO_RETURN THX_ATTRIBUTE(noreturn)
#define TH_UNUSED THX_ATTRIBUTE(unused)

/* Strict C99 hides it. */
#ifndef M_PI
#define M_PI 3.14159265358979323846
#endif

/* Index tensors count from 0, as in PyTorch. Define this as 1 to count as Lua's Torch7 did. */
#ifndef TH_INDEX_BASE
#define TH_INDEX_BASE 0
#endif

#define THMin(a, b) ((a) < (b) ? (a) : (b))
#define THMax(a, b) ((a) > (b) ? (a) : (b))

#define TH_CONCAT_2(a, b) TH_CONCAT_2_EXPAND(a, b)
#define TH_CONCAT_3(a, b, c) TH_CONCAT_3_EXPAND(a, b, c)
#define TH_CONCAT_4(a, b, c, d) TH_CONCAT_4_EXPAND(a, b, c, d)
#define TH_CONCAT_2_EXPAND(a, b) a##b
#define TH_CONCAT_3_EXPAND(a, b, c) a##b##c
#define TH_CONCAT_4_EXPAND(a, b, c, d) a##b##c##d
#define TH_CONCAT_STRING_2(a, b) TH_CONCAT_STRING_2_EXPAND(a, b)
#define TH_CONCAT_STRING_3(a, b, c) TH_CONCAT_STRING_3_EXPAND(a, b, c)
#define TH_CONCAT_STRING_4(a, b, c, d) TH_CONCAT_STRING_4_EXPAND(a, b, c, d)
#define TH_CONCAT_STRING_2_EXPAND(a, b) #a #b
#define TH_CONCAT_STRING_3_EXPAND(a, b, c) #a #b #c
#define TH_CONCAT_STRING_4_EXPAND(a, b, c, d) #a #b #c #d

/* ---- Errors ----
 *
 * An error goes to the first of: the innermost thx_pcall, this thread's handler, the default
 * handler. With none, it is printed and the process aborts. A handler installed inside a guard
 * comes before that guard, and an argument error with no handler of its own kind goes to the
 * general one.
 *
 * A handler may exit, longjmp or throw. If it returns, a library function gives zero or NULL and
 * has changed nothing; a caller's own THError cannot go on, so the process aborts. */

typedef void (*THErrorHandlerFunction)(const char *message, void *data);
typedef void (*THArgErrorHandlerFunction)(int argNumber, const char *message, void *data);

/* NULL removes a handler. */
TH_API void THSetErrorHandler(THErrorHandlerFunction handler, void *data);
TH_API void THSetArgErrorHandler(THArgErrorHandlerFunction handler, void *data);
TH_API void THSetDefaultErrorHandler(THErrorHandlerFunction handler, void *data);
TH_API void THSetDefaultArgErrorHandler(THArgErrorHandlerFunction handler, void *data);

TH_API TH_NO_RETURN void _THError(const char *file, int line, const char *format, ...);
TH_API TH_NO_RETURN void _THAssertionFailed(const char *file, int line, const char *expression,
                                            const char *format, ...);
TH_API void _THArgCheck(const char *file, int line, int condition, int argNumber,
                        const char *format, ...);

#define THError(...) _THError(__FILE__, __LINE__, __VA_ARGS__)
#define THCleanup(...) __VA_ARGS__
#define THArgCheck(condition, ...) THArgCheckWithCleanup(condition, , __VA_ARGS__)
#define THArgCheckWithCleanup(condition, cleanup, ...) \
  do {                                                 \
    if (!(condition)) {                                \
      cleanup;                                         \
      _THArgCheck(__FILE__, __LINE__, 0, __VA_ARGS__); \
    }                                                  \
  } while (0)
#define THAssert(condition)                                                   \
  do {                                                                        \
    if (!(condition)) _THAssertionFailed(__FILE__, __LINE__, #condition, ""); \
  } while (0)
#define THAssertMsg(condition, ...)                                                    \
  do {                                                                                 \
    if (!(condition)) _THAssertionFailed(__FILE__, __LINE__, #condition, __VA_ARGS__); \
  } while (0)

#define TH_DESC_BUFF_LEN 64
typedef struct {
  char str[TH_DESC_BUFF_LEN];
} THDescBuff;

/* "[2 x 3]", cut short with "..." if it does not fit. */
TH_API THDescBuff _THSizeDesc(THX_LENGTH(ndim) const long *size, long ndim);

/* ---- Memory, which malloc, realloc and free may also handle. A size of 0 gives NULL. ---- */

/* A tensor frees such a block if it has been assigned to the tensor's `size` or `stride`. */
TH_API void *THAlloc(ptrdiff_t size);
/* After a failure, `data` is still valid. */
TH_API void *THRealloc(void *data, ptrdiff_t size);
TH_API void THFree(void *data);
/* Sets this thread's garbage collector, or removes it with NULL. The thread calls `collect` when
 * an allocation fails, and before it takes the heap past a limit: 300 MB, or 1.4 times what the
 * last collection left. The heap is the memory of THAlloc and of cpu storages, on all threads.
 * `collect` may free tensors and storages, and must return. */
TH_API void THSetGCHandler(void (*collect)(void *data), void *data);
/* Adds memory from elsewhere to the heap, or takes it off with a negative size. */
TH_API void THHeapUpdate(ptrdiff_t size);

/* ---- The library's own threads. These do not touch OpenMP. ---- */

TH_API void THSetNumThreads(int count);
TH_API int THGetNumThreads(void);
TH_API int THGetNumCores(void);
/* Ignored: it aligned OpenMP's thread count with MKL's. */
TH_API void THInferNumThreads(void);

TH_API double THLog1p(double x);
TH_API double THExpm1(double x);

#endif
