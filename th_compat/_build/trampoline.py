"""The C that puts each function of an extension under a guard.

A built module relies on thx_pcall, thx_error_message and thx_error_set, and on nothing of ours in
Python: it reports a TH error as a plain RuntimeError, which `_wrap_function` then refines.
"""

from typing import Any, NamedTuple

from th_compat._bridge._structs import TYPED_STRUCTS

# Only C++ can catch what C++ throws. The builder adds this file to an extension that has any.
CATCHER = r"""
#include <th_compat.h>
#if defined(__cplusplus) && defined(__EXCEPTIONS)
#include <cxxabi.h>
#include <exception>
extern "C" __attribute__((weak, visibility("hidden")))
thx_status thx_guarded_catch(void (*body)(void *), void *frame) {
  try {
    body(frame);
  } catch (const std::exception &error) {
    return thx_error_set(THX_ERROR_RAISED, error.what());
#ifdef __GLIBCXX__
  } catch (abi::__forced_unwind &) {
    throw; /* a TH error on its way to the guard */
  } catch (...) {
    return thx_error_set(THX_ERROR_RAISED, "the extension threw a C++ exception");
#endif
  }
  return THX_OK;
}
#else
__attribute__((weak, visibility("hidden")))
thx_status thx_guarded_catch(void (*body)(void *), void *frame);
#endif
"""

# cffi brackets each call from Python with the two ALLOW_THREADS macros, so they are where an error
# can become an exception. Elsewhere, as behind ffi.addressof, there is no Python caller to tell:
# `thx_outcome` is then the global NULL, and the error goes to the next guard out.
_PRELUDE = r"""
typedef struct {
  void (*body)(void *);
  void *frame;
  thx_status status;
} thx_guarded_call;

static void thx_guarded_enter(void *argument) {
  thx_guarded_call *call = (thx_guarded_call *)argument;
  thx_status (*catcher)(void (*)(void *), void *) = thx_guarded_catch;
  if (catcher) {
    call->status = catcher(call->body, call->frame);
  } else {
    call->body(call->frame);
  }
}

__attribute__((unused))
static void thx_guarded_run(thx_status *outcome, void (*body)(void *), void *frame) {
  thx_guarded_call call = {body, frame, THX_OK};
  if (!outcome) {
    body(frame);
    return;
  }
  *outcome = thx_pcall(thx_guarded_enter, &call);
  if (*outcome == THX_OK) *outcome = call.status;
}

__attribute__((unused)) static thx_status *const thx_outcome = NULL;

#pragma GCC diagnostic ignored "-Wshadow"
#undef Py_BEGIN_ALLOW_THREADS
#undef Py_END_ALLOW_THREADS
#define Py_BEGIN_ALLOW_THREADS { \
  thx_status thx_outcome[1] = {THX_OK}; \
  PyThreadState *thx_thread = PyEval_SaveThread();
#define Py_END_ALLOW_THREADS \
  PyEval_RestoreThread(thx_thread); \
  if (*thx_outcome != THX_OK) return PyErr_Format(PyExc_RuntimeError, "%s", thx_error_message()); }
"""

_TRAMPOLINE = """
struct thx_frame_{name} {{ {fields} }};
static void thx_body_{name}(void *thx_argument) {{
  struct thx_frame_{name} *thx_frame = (struct thx_frame_{name} *)thx_argument;
  {call};
}}
static {declarator} {{
  struct thx_frame_{name} thx_frame;
  memset(&thx_frame, 0, sizeof thx_frame);
  {stores}
  thx_guarded_run(thx_report, thx_body_{name}, &thx_frame);
  {finish}
}}
"""


class _Signature(NamedTuple):
    """Each type is a C declaration with `{}` where the name goes."""

    name: str
    result: str | None
    parameters: list[str]


def type_declarations() -> str:
    """Return the cdef text that lets a header name the TH and THC structs."""
    return "".join(f"typedef struct {name} {name};\n" for name in [*TYPED_STRUCTS, "THCState"])


def guarded_source(ffi: Any) -> str:
    """Return the C or C++ text that follows the headers which `ffi` has read."""
    signatures = _signatures(ffi)
    # The redirections come last, so that no trampoline calls another.
    functions = [*map(_trampoline, signatures), *map(_redirection, signatures)]
    return "".join([CATCHER, _PRELUDE, *functions])


def _signatures(ffi: Any) -> list[_Signature]:
    """The one reader of cffi's private table. Variadic functions cannot be forwarded in C."""
    signatures = []
    for key, (function, _) in ffi._parser._declarations.items():
        kind, _, name = key.partition(" ")
        if kind == "function" and not function.ellipsis:
            result, *parameters = (
                each.get_c_name("{}", name) for each in (function.result, *function.args)
            )
            signatures.append(_Signature(name, None if result == "void {}" else result, parameters))
    return signatures


def _trampoline(signature: _Signature) -> str:
    name, result, types = signature
    names = [f"thx_{index}" for index in range(len(types))]
    parameters = [each.format(field) for each, field in zip(types, names, strict=True)]
    fields = [*parameters, (result or "char {}").format("thx_result")]
    call = f"{name}({', '.join(f'thx_frame->{field}' for field in names)})"
    head = f"thx_call_{name}({', '.join(['thx_status *thx_report', *parameters])})"
    return _TRAMPOLINE.format(
        name=name,
        fields=" ".join(f"{field};" for field in fields),
        call=f"thx_frame->thx_result = {call}" if result else f"(void)thx_frame;\n  {call}",
        declarator=(result or "void {}").format(head),
        stores=" ".join(f"thx_frame.{field} = {field};" for field in names),
        finish="return thx_frame.thx_result;" if result else "",
    )


def _redirection(signature: _Signature) -> str:
    name = signature.name
    parameters, arguments = ("...", ", __VA_ARGS__") if signature.parameters else ("", "")
    return f"#undef {name}\n#define {name}({parameters}) thx_call_{name}(thx_outcome{arguments})\n"
