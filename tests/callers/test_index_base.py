"""Code that counts indices from 1: built from source, and as binaries that link libTH.so.0."""

import os
import shlex
import subprocess
import sys

import pytest

# Each index function, with an index of 1, on the tensor 10, 20, 30.
CALLS = r"""
#define EACH(call) call; printf("%g ", THFloatTensor_get1d(t, 0) + THFloatTensor_get1d(r, 0))
void NAME(void) {
  THFloatTensor *t = THFloatTensor_newWithSize1d(3), *r = THFloatTensor_newWithSize1d(1);
  THLongTensor *one = THLongTensor_newWithSize1d(1);
  void (*by_address)(THFloatTensor *, THFloatTensor *, int, THLongTensor *) = THFloatTensor_gather;
  THFloatTensor_range(t, 10, 30, 10);
  THLongTensor_fill(one, 1);
  EACH(THFloatTensor_indexSelect(r, t, 0, one));
  EACH(by_address(r, t, 0, one));
  EACH(THFloatTensor_indexAdd(t, 0, one, r));
  EACH(THFloatTensor_scatterAdd(t, 0, one, r));
  EACH(THFloatTensor_indexFill(t, 0, one, 1));
  EACH(THFloatTensor_indexCopy(t, 0, one, r));
  EACH(THFloatTensor_scatterFill(t, 0, one, 2));
  EACH(THFloatTensor_scatter(t, 0, one, r));
}
"""
FROM_0, FROM_1 = "30 30 30 30 30 30 30 30 ", "20 20 30 40 11 20 12 20 "
# What a binary that was built on Torch7's headers knows: the plain names.
OLD_HEADER = """
#include <stdio.h>
typedef void THFloatTensor, THLongTensor;
void *THFloatTensor_newWithSize1d(long), *THLongTensor_newWithSize1d(long);
float THFloatTensor_get1d(void *, long);
void THFloatTensor_range(void *, double, double, double), THLongTensor_fill(void *, long);
typedef void reads(void *, void *, int, void *), writes(void *, int, void *, void *);
typedef void fills(void *, int, void *, float);
reads THFloatTensor_indexSelect, THFloatTensor_gather;
writes THFloatTensor_indexAdd, THFloatTensor_scatterAdd;
writes THFloatTensor_indexCopy, THFloatTensor_scatter;
fills THFloatTensor_indexFill, THFloatTensor_scatterFill;
"""
HEADER = "#include <TH/TH.h>\n"


def config(*options):
    command = [sys.executable, "-m", "th_compat", "config", *options]
    return shlex.split(subprocess.check_output(command, text=True))


def compile_to(path, source, *flags, compiler="cc -xc"):
    command = [*compiler.split(), "-", "-xnone", "-o", path, *flags]
    subprocess.run(command, input=source, text=True, check=True)
    return path


@pytest.fixture(scope="module")
def flags():
    return {base: config("--cflags", "--libs", f"--index-base={base}") for base in (0, 1)}


@pytest.fixture(scope="module")
def built(tmp_path_factory, flags):
    """A shared library of each kind, whose one function has the library's name."""
    folder = tmp_path_factory.mktemp("libraries")
    (torch7,) = config("--library", "--index-base", "1")
    kinds = {
        "new0": (HEADER, flags[0]),
        "new1": (HEADER, flags[1]),
        "old0": (OLD_HEADER, flags[0]),
        "old1": (OLD_HEADER, [torch7, f"-Wl,-rpath,{os.path.dirname(torch7)}"]),
    }
    return {
        name: compile_to(
            folder / f"{name}.so", header + CALLS, "-shared", "-fPIC", f"-DNAME={name}", *options
        )
        for name, (header, options) in kinds.items()
    }


def run_in_one_process(built, names, mode):
    paths = {name: str(built[name]) for name in names}
    program = f"""
import ctypes
libraries = [(ctypes.CDLL(path, ctypes.RTLD_{mode}), name) for name, path in {paths}.items()]
for library, name in libraries:
    library[name]()
"""
    return subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)


@pytest.mark.parametrize(
    ("names", "mode"),
    [
        ("new0 new1 old0 old1", "LOCAL"),
        ("old1 old0 new1 new0", "LOCAL"),
        ("old1 new0 new1", "GLOBAL"),
        ("new0 new1 old1", "GLOBAL"),
        ("new1 old0", "GLOBAL"),
    ],
)
def test_each_library_keeps_its_base(built, names, mode):
    done = run_in_one_process(built, names.split(), mode)
    expected = "".join(FROM_1 if name.endswith("1") else FROM_0 for name in names.split())
    assert done.stdout == expected, done.stderr


def test_a_caller_whose_base_is_unknown_is_refused(built):
    done = run_in_one_process(built, ["old0", "old1"], "GLOBAL")
    assert "cannot tell whether the caller counts indices from 0 or from 1" in done.stderr


LIMITS = r"""
static void report(const char *message, void *data) { (void)data, printf("%.30s|", message); }
int main(void) {
  THFloatTensor *t = THFloatTensor_newWithSize2d(3, 1), *r = THFloatTensor_new();
  THLongTensor *index = THLongTensor_newWithSize1d(1);
  THSetErrorHandler(report, NULL);
  for (long i = 0; i <= 4; i++) {
    THLongTensor_fill(index, i);
    THFloatTensor_indexSelect(r, t, 0, index);
  }
  THFloatTensor_cat(r, t, t, -2);
  printf("%s|", THFloatTensor_sizeDesc(r).str);
  THFloatTensor_cat(r, t, t, -1);
}
"""


@pytest.mark.parametrize("compiler", ["cc -xc", "c++ -xc++"])
def test_the_limits_of_base_1(tmp_path, flags, compiler):
    program = compile_to(tmp_path / "limits", HEADER + LIMITS, *flags[1], compiler=compiler)
    too_low, too_high, joined, no_dimension, _ = subprocess.check_output(program).split(b"|")
    assert b"out of range: 0" in too_low and b"out of range: 4" in too_high
    assert joined == b"[3 x 2]" and b"invalid dimension 0" in no_dimension


@pytest.mark.parametrize(
    ("base", "header", "cause"), [(2, "TH/TH.h", "0 or 1"), (1, "THC/THC.h", "from 0 only")]
)
def test_a_base_that_cannot_be_had_stops_the_build(flags, base, header, cause):
    command = ["cc", "-E", "-xc", "-", f"-DTH_INDEX_BASE={base}", *flags[0]]
    done = subprocess.run(command, input=f"#include <{header}>", capture_output=True, text=True)
    assert done.returncode and cause in done.stderr
