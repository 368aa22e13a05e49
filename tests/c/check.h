/* The harness of the C tests. Include it first. Each test_*.c is a program of TEST blocks; give it
 * names to run only those. A TH error outside the macros below fails the test. */
#ifndef THX_TESTS_CHECK_H
#define THX_TESTS_CHECK_H

#include "core/status.h"

#include "TH/TH.h"

#define TEST(name)                                                                             \
  static void test_##name(void);                                                               \
  __attribute__((constructor)) static void add_##name(void) { check_add(#name, test_##name); } \
  static void test_##name(void)

#define CHECK(condition) ((condition) ? (void)0 : check_fail(__FILE__, __LINE__, "%s", #condition))
#define CHECK_OK(status) \
  ((status) == THX_OK ? (void)0 : check_fail(__FILE__, __LINE__, "%s", thx_error_message()))
#define CHECK_EQUAL(actual, expected) \
  check_equal(__FILE__, __LINE__, #actual, (long double)(actual), (long double)(expected))
#define CHECK_TEXT(actual, expected) check_text(__FILE__, __LINE__, actual, expected)
/* Under the modern rules, as in "[2, 3] [3, 1] +0": sizes, strides, offset. */
#define CHECK_LAYOUT(tensor, expected) CHECK_TEXT(check_layout(THX_TENSOR(tensor)).text, expected)

/* WATCH and WATCH_STORAGE hold a reference until the test ends or check_unwatch runs, and give back
 * their argument. A failed call must leave the fields, counts and bytes of these as they were. */
#define WATCH(tensor) check_watch(tensor, true)
#define WATCH_STORAGE(storage) check_watch(storage, false)
/* The same, but they take over the caller's reference, so the test need not free the object. */
#define OWN(tensor) check_own(tensor, true)
#define OWN_STORAGE(storage) check_own(storage, false)

/* The call, typed or thx_, must fail with `text` in its message. The handler returns. */
#define CHECK_REFUSED(call, text)                               \
  do {                                                          \
    check_begin(0);                                             \
    CHECK_RUN(call);                                            \
    if (!check_end(__FILE__, __LINE__, text)) {                 \
      check_fail(__FILE__, __LINE__, "not refused: %s", #call); \
    }                                                           \
  } while (0)

/* Fails every allocation from the first on, then from the second on, and so on, until the call
 * succeeds. Its effects, such as an assignment in it, are then those of one good call. */
#define CHECK_SURVIVES_NO_MEMORY(call)                            \
  for (int nth_ = 1, failed_ = 1; failed_; nth_++) {              \
    check_begin(nth_);                                            \
    CHECK_RUN(call);                                              \
    failed_ = check_end(__FILE__, __LINE__, "not enough memory"); \
  }

/* The statement, run in a child process with no handler, must abort after printing `text`. */
#define CHECK_ABORTS(statement, text)           \
  do {                                          \
    if (check_fork(__FILE__, __LINE__, text)) { \
      statement;                                \
      _Exit(0);                                 \
    }                                           \
  } while (0)

/* ---- What the macros use ---- */

#define CHECK_RUN(call)                                  \
  _Pragma("GCC diagnostic push");                        \
  _Pragma("GCC diagnostic ignored \"-Wunused-result\""); \
  _Pragma("GCC diagnostic ignored \"-Wunused-value\"");  \
  call;                                                  \
  _Pragma("GCC diagnostic pop")

int check_run(int count, char **names);
/* Names what is running, for a failure's report. */
void check_name_step(const char *name);
void check_add(const char *name, void (*test)(void));
__attribute__((noreturn, format(printf, 3, 4))) void check_fail(const char *file, int line,
                                                                const char *format, ...);
void check_equal(const char *file, int line, const char *what, long double actual,
                 long double expected);
void check_text(const char *file, int line, const char *actual, const char *expected);
thx_text check_layout(const thx_tensor *tensor);
void *check_watch(void *object, bool is_tensor);
void *check_own(void *object, bool is_tensor);
void check_unwatch(void);
/* Allocations fail from the `nth` on; 0 means that none does. */
void check_begin(int nth);
bool check_has_raised(void);
/* Returns whether the call failed. */
bool check_end(const char *file, int line, const char *text);
/* Returns true in the child. */
bool check_fork(const char *file, int line, const char *text);
/* Puts the harness's own handlers back. */
void check_reset_handlers(void);

/* The allocator behind malloc and its kin. Its realloc always moves the block. */
void check_memory_fail_from(int nth);
/* Larger requests always fail. */
void check_memory_limit(size_t nbytes);
long check_memory_failures(void);

#endif
