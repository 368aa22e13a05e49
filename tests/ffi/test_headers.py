"""Headers as people save them."""

import os

import cffi
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support.old_project import RESULT, SOURCE

from th_compat.ffi import create_extension

PLAIN = "/* Größe */\nint first(THFloatTensor *a);  // 第一\nint second(int a,\n  int b);\n"
BOTH = "int first(THFloatTensor *a);\nint second(int a, int b);\n"
SAVED = {
    "utf-8": PLAIN.encode(),
    "bom": PLAIN.encode("utf-8-sig"),
    "crlf": PLAIN.replace("\n", "\r\n").encode(),
    "crcrlf": PLAIN.replace("\n", "\r\r\n").encode(),
    "cr": PLAIN.replace("\n", "\r").encode(),
    "latin-1": PLAIN.encode("latin-1", "replace"),
    "gbk": PLAIN.encode("gbk", "replace"),
    "no-break-spaces": PLAIN.replace(" ", "\xa0").replace("int", "\u200bint").encode(),
    "dos-end-of-file": PLAIN.encode() + b"\x1a",
    "no-last-newline": f"{BOTH}// the end".encode(),
    "last-backslash": f"{BOTH}// the end \\".encode(),
}
WRITTEN = {
    "guard": f"#ifndef LIB_H\n#define LIB_H\n{BOTH}#endif\n",
    "pragma-once": f"#pragma once\n{BOTH}",
    "includes": f"#include <TH/TH.h>\n#include <stdio.h>\n#include <math.h>\n{BOTH}",
    "extern-c": f'#if __cplusplus\nextern "C" {{\n#endif\n{BOTH}#if __cplusplus\n}}\n#endif\n',
    "bare-extern-c": f'extern "C"\n{{\nstruct s {{ int a; }}; /* }} */\n{BOTH}}}\n',
    "extern-c-each": BOTH.replace("int ", 'extern "C" int ', 1),
    "extern-c-macro": f'#define API extern "C"\nAPI {BOTH}',
    "th-api": f"TH_API {BOTH}",
    "conditional": f"{BOTH}#ifdef WITH_CUDA\nint third(cudaStream_t s);\n#endif\n",
    "repeated": BOTH + BOTH,
    "attributes": f'__attribute__((visibility("default"), deprecated(")"))) {BOTH}',
    "restrict": BOTH.replace("*a", "*__restrict__ a"),
    "inline": 'int first(int);\nstatic inline int second(void) { if (1) { return "}"[0]; } }',
    "other-macros": f'#define PI 3.14\n#define NAME "x"\n#define SQUARE(x) ((x) * (x))\n{BOTH}',
    "system-macro": "#include <stdbool.h>\nbool first(bool a);\nint second(size_t a, int64_t b);",
    "state": f"extern THCState *other_state;\n{BOTH}",
}


def create(project, headers=("src/lib.h",), **keywords):
    return create_extension("_ext.lib", headers, [], relative_to=f"{project.folder}/", **keywords)


def declared(ffi, kind="function"):
    names = (key.partition(" ") for key in ffi._parser._declarations)
    return sorted(name for found, _, name in names if found == kind)


@pytest.mark.parametrize("form", [*SAVED, *WRITTEN])
def test_every_form_declares_the_same(project, form):
    project.write({"src/lib.h": {**SAVED, **WRITTEN}[form], "src/last.h": "int last(void);"})
    assert declared(create(project, ["src/lib.h", "src/last.h"])) == ["first", "last", "second"]


def test_macros_given_to_the_build_choose_the_declarations(project):
    project.write({"src/lib.h": "#if A == 2 && B && C && !D && !E\nint chosen(void);\n#endif"})
    ffi = create(
        project,
        define_macros=[("A", "2"), ("D", None), ("E", None), ("E",)],
        undef_macros=["D"],
        extra_compile_args=["-DB", "-D", "C", "-O2"],
    )
    assert declared(ffi) == ["chosen"]


def test_only_macros_that_end_as_integers_become_constants(project):
    header = (
        "#define A 1\n#define B (1 << 4)\n#define C 1\n#undef C\n#define D 1.5\n#define E -0x1Fu"
    )
    project.write({"src/lib.h": header})
    assert declared(create(project), "macro") == ["A", "B", "E"]


def test_a_generic_header(project):
    generic = """
        #ifndef TH_GENERIC_FILE
        #define TH_GENERIC_FILE "generic.h"
        #else
        int TH_CONCAT_2(scale, Real)(THTensor *tensor, real factor);
        #endif
    """
    header = '#include "generic.h"\n#include <THGenerateFloatTypes.h>\n'
    project.write({"src/generic.h": generic, "src/lib.h": header})
    assert declared(create(project)) == ["scaleDouble", "scaleFloat"]


def test_a_messy_header_builds_in_an_ascii_locale(project):
    header = """\
        #pragma once
        #include "types.h"
        #define SHIFTED (1 << 4)
        extern "C" {  // größer
        int twice(input_t *input, THFloatTensor *output);
        static inline int three(void) { return 3; }
        }"""
    project.write(
        {
            "src/lib.h": header.replace("\n", "\r\n").encode("utf-8-sig"),
            "src/types.h": "typedef THFloatTensor input_t;",
            "src/lib.c": SOURCE,
        }
    )
    project.build(environment={"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"})
    assert project.call() == RESULT
    assert project.call("print(lib.three(), lib.SHIFTED)") == "3 16"


@pytest.mark.parametrize(
    ("header", "message"),
    [
        (
            "int a(void);\n\n/* \n */ int b(Unknown *x);",
            r'lib\.h:4: cffi cannot read "int b\(Unknown',
        ),
        ("int a(void);\n#include <gone.h>", r"lib\.h:2.*gone\.h"),
        ("#if 1\nint a(void);", r"lib\.h:1.*unterminated"),
        ("int a(void)", r"lib\.h"),
        ("struct { int a; } h(void);", r"lib\.h: .* in h: unknown type name"),
        (b"\x7fELF\x02\x01\x00\x00", r"lib\.h is not a header"),
        (BOTH.encode("utf-16"), r"UTF-16 \(save it as UTF-8\)"),
    ],
)
def test_a_bad_header_is_reported_at_its_line_and_nothing_is_written(project, header, message):
    project.write({"src/lib.h": header})
    with pytest.raises(cffi.CDefError, match=message):
        create(project)
    assert not (project.folder / "_ext").exists()


FUZZ = settings(
    max_examples=int(os.environ.get("TH_COMPAT_FUZZ_EXAMPLES", "40")),
    derandomize="TH_COMPAT_FUZZ_EXAMPLES" not in os.environ,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
TOKENS = r"""
    int void long const struct enum union typedef static inline extern THFloatTensor a b
    ( ) { } [ ] ; , * = : ... 0 1 -1 08 0x /* */ // " ' \ # ## ??/ __attribute__ é
"""
FRAGMENTS = [
    *TOKENS.split(),
    *("\n", "\r", "\ufeff", "\n#if 0\n", "\n#if 1\n", "\n#else\n", "\n#endif\n", "\n#define a "),
    *("\n#line 0\n", '\n# 9 "x" 1 3\n', '\n#line 1 "\\x"\n', "\n#pragma ", 'extern "C"'),
    *('extern "Python"', "int f(void);", "int g(THFloatTensor *, ...);", "int (*p)(int);"),
    *("struct s { int a : 1; };", "int f(struct s);", "int f(int a[]);", "int f();"),
    *("typedef int t[3];", "t f(t);", "struct { int a; } h(void);", "int k(enum { A } e);"),
]


@FUZZ
@given(
    st.lists(st.sampled_from(FRAGMENTS), max_size=12).map(lambda parts: " ".join(parts).encode())
    | st.binary(max_size=40)
)
def test_any_bytes_are_read_or_refused_clearly(project, header):
    project.write({"src/lib.h": header})
    try:
        ffi = create(project)
    except cffi.CDefError as error:
        assert str(error).count(":") >= 1
    else:
        assert ffi._assigned_source[1].isascii()


comments = st.text(st.characters(codec="utf-8", exclude_characters="\0\r\n"), max_size=12)
decorations = st.one_of(
    st.sampled_from(["", "\t", "\n", "\\\n", "\n#if 0\nint hidden(void);\n#endif\n", "\xa0"]),
    comments.map(lambda text: f"/*{text.replace('*', '')} int hidden(void); */"),
    comments.map(lambda text: f"//{text} int hidden(void);\n"),
)


@FUZZ
@given(
    gaps=st.lists(decorations, min_size=8, max_size=8),
    wrapper=st.sampled_from(["{}", 'extern "C" {{{}}}', "#ifndef H\n#define H\n{}\n#endif"]),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig"]),
)
def test_layout_never_changes_what_is_declared(project, gaps, wrapper, newline, encoding):
    tokens = ["int", "first", "(", "THFloatTensor", "*", ")", ";", "int second(void);"]
    text = wrapper.format(
        "".join(f" {gap} {token}" for gap, token in zip(gaps, tokens, strict=True))
    )
    project.write({"src/lib.h": text.replace("\n", newline).encode(encoding)})
    assert declared(create(project)) == ["first", "second"]
