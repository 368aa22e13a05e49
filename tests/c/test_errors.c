/* Guards and handlers, and the order in which an error tries them. */
#include "check.h"

#include <pthread.h>
#include <setjmp.h>

typedef struct {
  int calls, argument;
  char message[THX_MESSAGE_SIZE];
} record;

static void note(const char *message, void *data) {
  ((record *)data)->calls++;
  strcpy(((record *)data)->message, message);
}

static void note_argument(int argument, const char *message, void *data) {
  ((record *)data)->argument = argument;
  note(message, data);
}

static void fail_in_library(void *unused) { (void)unused, THFloatTensor_newWithSize1d(-7); }
static void fail_argument(void *unused) { (void)unused, THFloatTensor_resize(NULL, NULL, NULL); }
static void raise_own(void *text) { _THError("file.c", 12, "%s", (char *)text); }
static void do_nothing(void *unused) { (void)unused; }

TEST(a_guard_catches_and_comes_before_an_earlier_handler) {
  record seen = {0};
  THSetErrorHandler(note, &seen);
  CHECK_OK(thx_pcall(do_nothing, NULL));
  CHECK_EQUAL(thx_pcall(raise_own, "100%s"), THX_ERROR_RAISED);
  CHECK_TEXT(thx_error_message(), "100%s at file.c:12");
  CHECK_EQUAL(thx_pcall(fail_in_library, NULL), THX_ERROR_INVALID);
  CHECK(strstr(thx_error_message(), "(in THFloatTensor_newWithSize1d) at "));
  CHECK_EQUAL(seen.calls, 0);
  CHECK_REFUSED(thx_pcall(NULL, NULL), "function to call is NULL");
}

static void catch_then_raise(void *unused) {
  (void)unused;
  CHECK_EQUAL(thx_pcall(raise_own, "inner"), THX_ERROR_RAISED);
  _THError(NULL, 0, "outer, after %s", thx_error_message());
}

TEST(guards_nest) {
  CHECK(thx_pcall(catch_then_raise, NULL));
  CHECK_TEXT(thx_error_message(), "outer, after inner at file.c:12");
}

static void install_then_fail(void *seen) {
  THSetErrorHandler(note, seen);
  fail_in_library(NULL);
  CHECK_EQUAL(((record *)seen)->calls, 1);
  raise_own("cannot go on");
}

TEST(a_handler_installed_inside_a_guard_comes_first) {
  record seen = {0};
  CHECK_EQUAL(thx_pcall(install_then_fail, &seen), THX_ERROR_RAISED);
  CHECK_EQUAL(seen.calls, 2);
}

static void fail_while_suspended(void *unused) {
  void *guards = thx_guard_suspend();
  fail_in_library(unused);
  thx_guard_resume(guards);
  raise_own("resumed");
}

TEST(a_suspended_guard_is_not_seen) {
  record seen = {0};
  THSetErrorHandler(note, &seen);
  CHECK_EQUAL(thx_pcall(fail_while_suspended, NULL), THX_ERROR_RAISED);
  CHECK_EQUAL(seen.calls, 1);
}

TEST(the_order_of_handlers) {
  record own = {0}, fallback = {0}, own_argument = {0}, fallback_argument = {0};
  THSetDefaultErrorHandler(note, &fallback);
  fail_argument(NULL);
  CHECK(!strncmp(fallback.message, "invalid argument 2: invalid size", 32));
  THSetErrorHandler(note, &own);
  fail_argument(NULL);
  THSetDefaultArgErrorHandler(note_argument, &fallback_argument);
  fail_argument(NULL);
  THSetArgErrorHandler(note_argument, &own_argument);
  fail_argument(NULL);
  fail_in_library(NULL);
  CHECK(own_argument.argument == 2 && !strncmp(own_argument.message, "invalid size", 12));
  CHECK(fallback.calls == 1 && own.calls == 2 && fallback_argument.calls == 1 &&
        own_argument.calls == 1);
}

static void jump(const char *message, void *landing) {
  (void)message;
  longjmp(*(jmp_buf *)landing, 1);
}

TEST(a_handler_may_jump) {
  jmp_buf landing;
  THSetErrorHandler(jump, &landing);
  if (!setjmp(landing)) {
    THAssertMsg(1 + 1 == 3, "got %d", 2);
  }
  CHECK(!strncmp(thx_error_message(), "Assertion `1 + 1 == 3' failed. got 2 at ", 40));
}

TEST(a_callers_own_error_never_returns) {
  record seen = {0};
  CHECK_ABORTS(THAssert(seen.calls), "Assertion `seen.calls' failed.");
  CHECK_ABORTS(THSetErrorHandler(note, &seen); THError("stop"), "The error handler returned");
}

static void check_with_cleanup(void *cleaned) {
  THArgCheck(cleaned, 1, "not reached");
  _THArgCheck(__FILE__, __LINE__, 1, 1, "not reached");
  THArgCheckWithCleanup(0, THCleanup(*(int *)cleaned = 1;), 3, "x is %d", 5);
}

TEST(argument_checks) {
  int cleaned = 0;
  CHECK(thx_pcall(check_with_cleanup, &cleaned) && cleaned);
  CHECK(!strncmp(thx_error_message(), "invalid argument 3: x is 5 at ", 30));
}

TEST(a_long_message_is_cut) {
  char text[3 * THX_MESSAGE_SIZE] = {0};
  memset(text, 'x', sizeof text - 1);
  CHECK(thx_pcall(raise_own, text));
  CHECK_EQUAL(strlen(thx_error_message()), THX_MESSAGE_SIZE - 1);
  CHECK(thx_error_set(THX_ERROR_INDEX, NULL) == THX_ERROR_INDEX && *thx_error_message());
}

static void ignore(const char *message, void *data) { (void)message, (void)data; }

static void *fail_often(void *text) {
  record seen = {0};
  for (int i = 0; i < 300; i++) {
    THSetDefaultErrorHandler(ignore, text);
    THSetErrorHandler(i % 2 ? note : NULL, &seen);
    fail_in_library(NULL);
    CHECK(thx_pcall(raise_own, text) && thx_error_message()[0] == *(char *)text);
  }
  CHECK_EQUAL(seen.calls, 150);
  return NULL;
}

TEST(threads_keep_their_own_handlers_guards_and_messages) {
  pthread_t threads[3];
  char *texts[] = {"a", "b", "c"};
  for (int i = 0; i < 3; i++) CHECK(!pthread_create(&threads[i], NULL, fail_often, texts[i]));
  for (int i = 0; i < 3; i++) CHECK(!pthread_join(threads[i], NULL));
}
