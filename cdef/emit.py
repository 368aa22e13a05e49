"""Write the C source of the cffi module `th_compat._binding`.

It binds the core, the five untyped functions, and the private glue: each `glue/NAME.h` holds
declarations with no preprocessor lines, and `glue/NAME.c` defines them.
"""

import re
import sys
from pathlib import Path

import cffi

HERE = Path(__file__).parent

# The macros of th_compat.h that annotate a declaration. cffi has no preprocessor to remove them.
MARKS = re.compile(r"\bTHX_(MUST_CHECK|BORROWED|RETAINED|FREED|STOLEN|LENGTH\(\w+\))")
PREAMBLE = '#include "glue/support/calls.h"\n'


def _is_as_expected(wrapper: str) -> bool:
    """Say whether the GIL and every object and int64_t pass through the overridden macros."""
    held = re.findall(r"Py_BEGIN_ALLOW_THREADS(.*?)Py_END_ALLOW_THREADS", wrapper, re.DOTALL)
    conversions = [
        f"{name} = _cffi_to_c_int(arg{name[1:]}, {kind});"
        for kind, name in re.findall(r"^  (py_object|int64_t) (x\d+);", wrapper, re.MULTILINE)
    ]
    if "py_object result;" in wrapper:
        conversions.append("= _cffi_from_c_int(result, py_object)")
    return len(held) == 1 and all(conversion in wrapper for conversion in conversions)


def unexpected_wrappers(source: str) -> list[str]:
    """Name the wrappers that would compile, yet drop the GIL or take an object for a number."""
    found = dict(re.findall(r"^_cffi_f_(\w+)\(PyObject(.*?)^}", source, re.DOTALL | re.MULTILINE))
    # One wrapper of known form shows that the patterns above still find anything at all.
    known = found.get("thx_glue_ints", "")
    if "  py_object x0;" not in known or "py_object result;" not in known:
        return ["thx_glue_ints"]
    return [name for name, wrapper in found.items() if not _is_as_expected(wrapper)]


def main(output: str) -> None:
    glue = sorted(HERE.glob("glue/*.h"))
    ffi = cffi.FFI()
    ffi.cdef("typedef int... py_object;")  # see glue/support/objects.h
    for header in [HERE / "thx_core.h", HERE / "thx_untyped.h", *glue]:
        ffi.cdef(MARKS.sub("", header.read_text(encoding="utf-8")))
    includes = "".join(f'#include "glue/{header.name}"\n' for header in glue)
    ffi.set_source("th_compat._binding", PREAMBLE + includes)
    ffi.emit_c_code(output)
    problems = unexpected_wrappers(Path(output).read_text(encoding="utf-8"))
    if problems:
        Path(output).unlink()  # or the next build would take it for finished
        sys.exit(
            f"cffi {cffi.__version__} writes wrappers that glue/support/calls.h cannot adjust "
            f"({', '.join(problems[:3])}): build with another release of cffi"
        )


if __name__ == "__main__":
    main(sys.argv[1])
