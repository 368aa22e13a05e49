/* thx_pcall: catching a TH error without an error handler.
 *
 * Not portable C: it needs the Itanium unwinder, and ELF's list of loaded objects. */
#include "core/guard.h"

#include <link.h>
#include <setjmp.h>
#include <string.h>
#include <unwind.h>

typedef struct guard {
  struct guard *outer;
  uintptr_t frame;
  bool gave_way;
  thx_status status;
  jmp_buf landing;
  struct _Unwind_Exception exception;
} guard;

static _Thread_local guard *innermost;

__attribute__((noinline)) static void run_guarded(guard *self, void (*body)(void *),
                                                  void *argument) {
  self->frame = (uintptr_t)__builtin_frame_address(0);
  if (!setjmp(self->landing)) body(argument);
}

static void pop_guard(guard *self) { innermost = self->outer; }

thx_status thx_pcall(void (*body)(void *), void *argument) {
  if (!body) return thx_refuse("the function to call is NULL");
  /* The clean-up also runs when a C++ exception passes through. */
  __attribute__((cleanup(pop_guard))) guard self;
  self.outer = innermost;
  self.gave_way = false;
  self.status = THX_OK;
  innermost = &self;
  run_guarded(&self, body, argument);
  return self.status;
}

void *thx_guard_suspend(void) {
  guard *suspended = innermost;
  innermost = NULL;
  return suspended;
}

void thx_guard_resume(void *suspended) { innermost = suspended; }

bool thx_guard_comes_first(void) { return innermost && !innermost->gave_way; }

void thx_guard_give_way(void) {
  if (innermost) innermost->gave_way = true;
}

/* ---- Finding an OpenMP runtime's frame between here and the guard ---- */

typedef struct {
  uintptr_t guard_frame, code_begin, code_end;
  bool found;
} frame_search;

static _Unwind_Reason_Code match_frame(struct _Unwind_Context *frame, void *argument) {
  frame_search *search = argument;
  if (_Unwind_GetCFA(frame) > search->guard_frame) return _URC_END_OF_STACK;
  uintptr_t address = _Unwind_GetIP(frame);
  search->found |= search->code_begin <= address && address < search->code_end;
  return _URC_NO_REASON;
}

static int search_object(struct dl_phdr_info *object, size_t size, void *argument) {
  (void)size;
  frame_search *search = argument;
  const char *name = object->dlpi_name;
  if (!strstr(name, "libgomp") && !strstr(name, "libomp") && !strstr(name, "libiomp")) return 0;
  for (int i = 0; i < object->dlpi_phnum; i++) {
    const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
    if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X)) continue;
    search->code_begin = object->dlpi_addr + segment->p_vaddr;
    search->code_end = search->code_begin + segment->p_memsz;
    _Unwind_Backtrace(match_frame, search);
  }
  return search->found;
}

/* Looking at the stack, unlike omp_get_level, also sees a runtime that was loaded locally, and
 * lets a guard inside a parallel region work. */
static bool crosses_openmp_region(const guard *target) {
  frame_search search = {.guard_frame = target->frame};
  dl_iterate_phdr(search_object, &search);
  return search.found;
}

/* ---- Unwinding ---- */

static _Unwind_Reason_Code stop_at_guard(int version, _Unwind_Action actions,
                                         _Unwind_Exception_Class kind,
                                         struct _Unwind_Exception *exception,
                                         struct _Unwind_Context *frame, void *argument) {
  (void)version, (void)kind, (void)exception;
  guard *target = argument;
  if ((actions & _UA_END_OF_STACK) || _Unwind_GetCFA(frame) > target->frame) {
    longjmp(target->landing, 1);
  }
  return _URC_NO_REASON;
}

/* An extension's `catch (...)` swallowed the error, so its call did not fail. */
static void forget_error(_Unwind_Reason_Code reason, struct _Unwind_Exception *exception) {
  (void)reason;
  ((guard *)((char *)exception - offsetof(guard, exception)))->status = THX_OK;
}

void thx_guard_throw(void) {
  guard *target = innermost;
  if (!target || crosses_openmp_region(target)) return;
  target->status = thx_error_status();
  target->exception = (struct _Unwind_Exception){.exception_cleanup = forget_error};
  memcpy(&target->exception.exception_class, "THX\0ERR", 8);
  /* A plain longjmp would skip the destructors of C++ frames. */
  _Unwind_ForcedUnwind(&target->exception, stop_at_guard, target);
  longjmp(target->landing, 1);
}
