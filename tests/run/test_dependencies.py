"""Finding, installing and running the packages of a program's day, from an index on loopback."""

import http.server
import io
import json
import os
import shlex
import site
import subprocess
import sys
import tarfile
import threading
import zipfile
from datetime import date

import pytest

from th_compat._old.dependencies import needs

SETUP = """\
import imp, pkg_resources
from distutils.version import LooseVersion
from setuptools import setup
def version():
    exec("VERSION = '%s'" % pkg_resources.parse_version("{}"))
    return locals()["VERSION"]
print "building"
setup(name="gym", version=version(), py_modules=["gym"], use_2to3=True,
      install_requires=["numpy>=1.10.*,<1.15", "tokenizers==0.9", "pyglet"])
"""
GYM = "import numpy, easydict, pyglet\nLARGEST, HALF = numpy.Inf, 7 / 2\n"
COMPILED = f"cp310-abi3-linux_{os.uname().machine}"


def metadata(name, version):
    return f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"


def wheel(name, version, tag="py3-none-any"):
    data, info = io.BytesIO(), f"{name}-{version}.dist-info"
    files = {f"{name}.py": f"VERSION = {version!r}", f"{info}/METADATA": metadata(name, version)}
    files[f"{info}/WHEEL"] = f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n"
    files[f"{info}/RECORD"] = "".join(f"{each},,\n" for each in [*files, f"{info}/RECORD"])
    with zipfile.ZipFile(data, "w") as archive:
        for path, text in files.items():
            archive.writestr(path, text)
    return f"{name}-{version}-{tag}.whl", data.getvalue()


def source(version):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz") as archive:
        for path, text in {"setup.py": SETUP.format(version), "gym.py": GYM}.items():
            member = tarfile.TarInfo(f"gym-{version}/{path}")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return f"gym-{version}.tar.gz", data.getvalue()


PUBLISHED = [
    (2017, *source("0.9")),
    (2022, *source("0.26")),
    (2017, *wheel("pyglet", "1.3")),
    (2022, *wheel("pyglet", "2.0")),
    (2017, *wheel("easydict", "1.0")),
    (2022, *wheel("easydict", "2.0")),
    (2017, *wheel("numpy", "1.14")),
    (2017, *wheel("tokenizers", "0.9", "cp36-cp36m-linux_x86_64")),
    (2022, *wheel("tokenizers", "0.15", COMPILED)),
    (2023, *wheel("tokenizers", "0.20", COMPILED)),
]


class Index(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        name = self.path.strip("/")
        files = [
            dict(filename=file, url=f"/{file}", hashes={}) | {"upload-time": f"{year}-01-01T00:00Z"}
            for year, file, _ in PUBLISHED
            if file.startswith(f"{name}-")
        ]
        listing = json.dumps({"meta": {"api-version": "1.1"}, "name": name, "files": files})
        body = next((data for _, file, data in PUBLISHED if file == name), listing.encode())
        self.send_response(200)
        self.send_header("Content-Type", "application/vnd.pypi.simple.v1+json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body * (self.command == "GET"))

    do_HEAD = do_GET

    def log_message(self, *arguments):
        pass


@pytest.fixture
def python(program, tmp_path):
    """That of an environment that borrows this one's packages, and has the index above."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    [folder] = tmp_path.glob("env/lib/*/site-packages")
    lines = (f"import site; site.addsitedir({each!r})\n" for each in site.getsitepackages())
    (folder / "borrowed.pth").write_text("".join(lines))
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Index) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        program.environment = {n: v for n, v in program.environment.items() if n[:3] != "UV_"}
        program.environment |= {
            "UV_DEFAULT_INDEX": f"http://127.0.0.1:{server.server_port}",
            "UV_NO_CONFIG": "1",
        }
        yield str(tmp_path / "env/bin/python")
        server.shutdown()


def test_the_printed_command_makes_the_program_run(program, python):
    def th_compat(*words, status=0):
        return program.start([python, "-m", "th_compat", *words], status)

    main = """
        import gym, easydict, numpy, pkg_resources, tokenizers
        from importlib.metadata import version
        print gym.LARGEST, gym.HALF, 7 / 2, gym.pyglet.VERSION, easydict.VERSION, tokenizers.VERSION
        print pkg_resources.require("tokenizers==0.9")[0].version, version("tokenizers")
        print numpy.__file__
    """
    program.write({"main.py": main.replace(", tokenizers\n", "; exec 'import tokenizers'\n")})
    program.write({"README.md": "Needs PyTorch 0.3"})
    hint = th_compat("run", "main.py", status=1).stderr.splitlines()
    command = "th-compat install --date 2018-04-24 easydict gym"
    assert any(line.endswith(command) for line in hint)
    assert f"Install: {command}\n" in th_compat("doctor", ".", status=1).stdout

    assert "building gym 0.9" in th_compat("install", "--dry-run", *command.split()[2:]).stderr
    th_compat("run", "main.py", status=1)
    said = th_compat(*shlex.split(command)[1:]).stderr
    assert "tokenizers 0.9 has compiled code" in said and "that has one is 0.15." in said
    done = th_compat("run", "main.py")
    numpy = sys.modules.get("numpy") or __import__("numpy")
    assert done.stdout.splitlines() == ["inf 3.5 3 1.3 2.0 0.15", "0.9 0.9", numpy.__file__]
    assert "gym 0.9 is treated as old too" in done.stderr

    said = th_compat("install", "--date", "2018-01-01", "absent", "pyglet>1.3", status=1).stderr
    assert "pyglet 2.0 in place of 1.3" in said and said.endswith("not installed: absent\n")


@pytest.mark.parametrize(
    ("file", "text", "module", "expected"),
    [
        ("requirements.txt", "\ufefftimm == 0.3.2\r\n", "timm", "timm==0.3.2"),
        ("requirements.txt", "gym[atari]>=0.9,<0.11 # old", "gym", "gym>=0.9,<0.11"),
        ("requirements.txt", "# gym==0.9\ngym-extras==1.0", "gym", "gym"),
        ("requirements.txt", "timm==0.3.*", "timm", "timm==0.3.*"),
        ("requirements.txt", "scikit-image==0.13", "skimage", "scikit-image"),
        ("requirements.txt", "Rare_Thing==2.0", "rare_thing", "rare-thing==2.0"),
        ("environment.yml", "  - torchtext=0.4.0=py_1", "torchtext", "torchtext==0.4.0"),
        ("setup.py", "setup(install_requires=['timm<0.5', 'gym>1'])", "timm", "timm<0.5"),
        ("README.md", "Get mmcv.\n`pip install mmcv-full==1.2.7`", "mmcv", "mmcv-full==1.2.7"),
        ("README.md", "* transformers 4.2", "transformers", "transformers==4.2.*"),
        ("README.md", "* [gym](https://a.example/gym) 0.9+", "gym", "gym>=0.9"),
        ("README.md", "See the helpers in utils", "utils", ""),
        ("requirements.txt", "apex==0.1", "apex", ""),
    ],
)
def test_what_a_repository_asks_for(tmp_path, file, text, module, expected):
    (tmp_path / file).write_bytes(text.encode())
    assert needs.need_of(module, [str(tmp_path)]).requirement() == expected


def test_the_day_is_that_of_the_last_change_to_the_code(program):
    program.start(["git", "init"])
    for name, day in (("src/a.py", "2021-06-01"), ("README.md", "2023-01-01")):
        program.write({name: ""})
        program.start(["git", "add", "."])
        commit = ["git", "-c", "user.name=a", "-c", "user.email=a@a.example", "commit", "-m", "a"]
        program.start(commit, GIT_COMMITTER_DATE=f"{day}T12:00")
    assert needs.day_of([str(program.folder)], "1.7") == date(2021, 6, 1)
    assert needs.day_of([str(program.folder)], "0.3") == date(2019, 4, 24)


def test_a_package_shows_its_age_or_the_error_names_the_flag(program, tmp_path):
    info = "../site/aged-1.0.dist-info"
    program.write(
        {
            "../site/aged.py": "import numpy\nLARGEST = numpy.Inf",
            "../site/faulty.py": "import numpy\nnumpy.no_such_name",
            f"{info}/RECORD": "aged.py,,",
            "main.py": "import aged",
            "other.py": "import faulty",
        }
    )
    program.environment["PYTHONPATH"] = str(tmp_path / "site")
    assert "add `--package aged`" in program.run("main.py", status=1).stderr
    assert "--package" not in program.run("other.py", status=1).stderr
    program.write({"requirements.txt": "aged==1.0"})
    assert "aged 1.0 is treated as old too" in program.run("main.py").stderr
    program.write({"requirements.txt": "aged==0.9"})
    program.run("main.py", status=1)
    program.write({f"{info}/WHEEL": "Generator: bdist_wheel (0.33.1)"})
    program.run("main.py")


def test_exec_builds_an_old_pyx_file_with_a_python_2_script(program):
    pytest.importorskip("Cython")
    setup = """
        from distutils.core import setup
        from distutils.extension import Extension
        import numpy
        print "building"
        setup(ext_modules=[Extension("fast", ["fast.c"], include_dirs=[numpy.get_include()])])
    """
    pyx = """
        import numpy as np
        cimport numpy as np
        def halves(np.ndarray[np.int_t] whole):
            print "np.float", np.zeros(1, np.float).dtype, [whole[i] / 2 for i in xrange(2)]
    """
    stale = "/* Generated by Cython 0.25.2 */\n#error stale"
    program.write({"setup.py": setup, "fast.pyx": pyx, "fast.c": stale})
    build = [sys.executable, "-m", "th_compat", "exec", sys.executable, "setup.py", "build_ext"]
    program.start([*build, "--inplace"], CFLAGS="-O0 -g0")
    done = program.start([sys.executable, "-c", "import fast; fast.halves(fast.np.array([7, 9]))"])
    assert done.stdout == "np.float float64 [3, 4]\n"
