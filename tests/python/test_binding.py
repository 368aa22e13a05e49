"""The build refuses a cffi whose wrappers the glue cannot adjust."""

import runpy
from pathlib import Path

import cffi
import pytest

EMIT = runpy.run_path(str(Path(__file__).parents[2] / "cdef" / "emit.py"))


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    output = tmp_path_factory.mktemp("binding") / "binding.c"
    EMIT["main"](str(output))
    return output.read_text()


@pytest.mark.parametrize(
    "old", ["Py_BEGIN_ALLOW_THREADS", "_cffi_to_c_int(", "_cffi_from_c_int(", "_cffi_f_"]
)
def test_a_renamed_macro_stops_the_build(source, old, tmp_path, monkeypatch):
    def emit(self, output):
        Path(output).write_text(source.replace(old, "renamed_" + old[1:]))

    monkeypatch.setattr(cffi.FFI, "emit_c_code", emit)
    with pytest.raises(SystemExit, match="another release of cffi"):
        EMIT["main"](str(tmp_path / "binding.c"))
    assert not list(tmp_path.iterdir())
