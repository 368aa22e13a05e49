"""Write the C source of `th_compat._binding`, the cffi module of the core and untyped functions."""

import re
import sys
from pathlib import Path

import cffi

HERE = Path(__file__).parent

# The macros of th_compat.h that annotate a declaration. cffi has no preprocessor to remove them.
MARKS = re.compile(r"\bTHX_(MUST_CHECK|BORROWED|RETAINED|FREED|STOLEN|LENGTH\(\w+\))")


def main(output: str) -> None:
    ffi = cffi.FFI()
    for header in (HERE / "thx_core.h", HERE / "thx_untyped.h"):
        ffi.cdef(MARKS.sub("", header.read_text(encoding="utf-8")))
    ffi.set_source("th_compat._binding", "#include <th_compat.h>")
    ffi.emit_c_code(output)


if __name__ == "__main__":
    main(sys.argv[1])
