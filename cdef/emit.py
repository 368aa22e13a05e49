"""Write the C source of the cffi module `th_compat._binding`.

It binds the core, the five untyped functions, and the private glue: each `glue/NAME.h` holds
declarations with no preprocessor lines, and `glue/NAME.c` defines them.
"""

import sys
from pathlib import Path

from cffi import FFI

HERE = Path(__file__).parent

PREAMBLE = '#include "glue/support/calls.h"\n'


def main(output: str) -> None:
    glue = sorted(HERE.glob("glue/*.h"))
    ffi = FFI()
    ffi.cdef("typedef int... py_object;")  # see glue/support/objects.h
    for header in [HERE / "thx_core.h", HERE / "thx_untyped.h", *glue]:
        ffi.cdef(header.read_text(encoding="utf-8").replace("THX_MUST_CHECK", ""))
    includes = "".join(f'#include "glue/{header.name}"\n' for header in glue)
    ffi.set_source("th_compat._binding", PREAMBLE + includes)
    ffi.emit_c_code(output)


if __name__ == "__main__":
    main(sys.argv[1])
