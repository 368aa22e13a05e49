"""Runs a small old program through `th-compat run`, as a user would."""

import os
import subprocess
import sys
import textwrap


class Program:
    def __init__(self, folder):
        self.folder = folder / "program"
        self.folder.mkdir()
        self.environment = dict(os.environ, XDG_CACHE_HOME=str(folder / "cache"))
        self.environment.pop("PYTHONDONTWRITEBYTECODE", None)

    def write(self, files):
        for name, content in files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            is_text = isinstance(content, str)
            path.write_bytes(textwrap.dedent(content).lstrip("\n").encode() if is_text else content)

    def command(self, *arguments):
        return [sys.executable, "-m", "th_compat", "run", *arguments]

    def start(self, command, status=0, input=None, **environment):
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=self.environment | environment,
            input=input,
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def run(self, *arguments, **options):
        return self.start(self.command(*arguments), **options)

    def lines(self, source, *flags, **options):
        """What `source` prints as main.py."""
        self.write({"main.py": source})
        return self.run(*flags, "main.py", **options).stdout.splitlines()
