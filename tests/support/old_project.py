"""A small project in the style of 2018, built and run in its own interpreter as a user's is."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

HEADER = "int twice(THFloatTensor *input, THFloatTensor *output);\n"
SOURCE = """
#include <TH/TH.h>
int twice(THFloatTensor *input, THFloatTensor *output) {
  THFloatTensor_resizeAs(output, input);
  for (long i = 0; i < input->size[0]; i++)
    THFloatTensor_set1d(output, i, 2 * THFloatTensor_get1d(input, i));
  return 1;
}
"""
CALL = """
import numpy as np
output = np.empty(0, np.float32)
lib.twice(np.array([1, 2, 3], np.float32), output)
print(output.tolist())
"""
RESULT = "[2.0, 4.0, 6.0]"


class Project:
    def __init__(self, folder: Path):
        self.folder = folder
        self.environment = dict(os.environ, CFLAGS="-O0")
        self.write({"src/lib.h": HEADER, "src/lib.c": SOURCE})

    def write(self, files):
        for name, content in files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, str):
                content = textwrap.dedent(content).encode()
            path.write_bytes(content)

    def command(self, *command, check=True, cwd=None, **environment):
        result = subprocess.run(
            command,
            cwd=cwd or self.folder,
            env={**self.environment, **environment},
            capture_output=True,
            errors="replace",
            check=False,
        )
        assert not check or result.returncode == 0, result.stdout + result.stderr
        return result

    def python(self, code, **options):
        """Return what `code` prints."""
        return self.command(sys.executable, "-c", textwrap.dedent(code), **options).stdout.strip()

    def write_script(self, name="_ext.lib", module="th_compat.ffi", **keywords):
        keywords = {"headers": ["src/lib.h"], "sources": ["src/lib.c"], **keywords}
        script = f"""
            from {module} import create_extension
            ffi = create_extension({name!r}, relative_to=__file__, **{keywords!r})
            if __name__ == "__main__":
                ffi.build()
        """
        self.write({"build.py": script})

    def build(self, check=True, cwd=None, environment=(), **keywords):
        self.write_script(**keywords)
        script = self.folder / "build.py"
        return self.command(sys.executable, script, check=check, cwd=cwd, **dict(environment))

    def call(self, code=CALL):
        """Return what `code` prints, with the built extension imported as `lib`."""
        return self.python("from _ext import lib\n" + textwrap.dedent(code))
