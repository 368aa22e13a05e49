"""The ways by which a `str` came into a program of Python 2, and left it."""

from __future__ import annotations

import io
import sys
from collections.abc import Iterator
from types import ModuleType
from typing import Any

from th_compat._old import settings
from th_compat._old.conditions import omits, passes
from th_compat._old.python_then import strings
from th_compat._old.releases import PYTHON_2
from th_compat._old.rule import Function, Rule
from th_compat._old.today import body, np

rule = Rule(__name__)
files = rule.change(
    PYTHON_2, "A file read and wrote a `str` in every mode, with its line ends.", silent=True
).by_result()
names = rule.change(
    PYTHON_2, "The names of files, the arguments and the input were bytes.", silent=True
).by_result()
stored = rule.change(
    PYTHON_2, "A pickle kept the bytes of a `str`, and JSON read them as UTF-8.", silent=True
).by_result()

_files, _pickles = body("python_then.files"), body("python_then.pickled_strings")


@files.wraps(
    "builtins.open builtins.file", when=~passes("encoding", "newline", "errors", position=3)
)
def open_file(today: Function, *arguments: object, **keywords: object) -> object:
    return _files.open_file(*arguments, **keywords)


@files.wraps("io.open codecs.open", when=omits("encoding", 2))
def open_bytes(today: Function, file: object, mode: str = "r", **keywords: object) -> object:
    is_plain = "b" in mode or getattr(today, "__module__", "") == "codecs"
    return (
        _files.open_file(file, mode) if is_plain and not keywords else today(file, mode, **keywords)
    )


@files.wraps("fileinput.input", when=~passes("openhook"))
def open_several(today: Function, *arguments: object, **keywords: object) -> object:
    return today(*arguments, **keywords, encoding=strings.encoding, errors=strings.ESCAPES)


@files.wraps("numpy.load")
def load_array(today: Function, *arguments: object, **keywords: object) -> object:
    return strings.of_strings(today(*arguments, **keywords))


@files.wraps("numpy.loadtxt numpy.genfromtxt", when=~passes("encoding"))
def read_array(today: Any, *arguments: object, **keywords: object) -> object:
    result = today(*arguments, **keywords)
    if isinstance(result, np.ndarray) and result.dtype.kind == "U":
        result = np.char.encode(result, "utf-8")
    return strings.of_strings(result)


@files.wraps("gzip.open bz2.open tarfile.TarFile.extractfile")
def open_packed(today: Function, *arguments: object, **keywords: object) -> object:
    stream = today(*arguments, **keywords)
    return _files.adopt(stream) if isinstance(stream, io.BufferedIOBase) else stream


@files.prepares("sys")
def write_bytes(module: ModuleType) -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper) and stream.encoding.lower() == "utf-8":
            stream.reconfigure(errors=strings.ESCAPES)


@files.prepares("logging")
def log_text(logging: ModuleType) -> None:
    today = logging.Handler.format

    def format(handler: object, record: object) -> object:
        line = today(handler, record)
        return strings.decode(line, "utf-8", "replace") if strings.has_high_bytes(line) else line

    logging.Handler.format = format


@names.prepares("sys")
def read_bytes(module: ModuleType) -> None:
    if settings.current().python == 2:
        sys.argv[1:] = map(strings.as_str, sys.argv[1:])
        if isinstance(sys.stdin, io.TextIOWrapper):
            sys.stdin.reconfigure(encoding=strings.encoding, errors=strings.ESCAPES)


def _is_str(path: object = "", *rest: object, **keywords: object) -> bool:
    return isinstance(path, str) and (path.isascii() or strings.has_high_bytes(path))


@names.wraps("os.listdir glob.glob")
def listed(today: Any, *arguments: object, **keywords: object) -> object:
    found = today(*arguments, **keywords)
    return [*map(strings.as_str, found)] if _is_str(*arguments) else found


@names.wraps("os.walk")
def walked(today: Any, top: object, *rest: object, **keywords: object) -> Iterator[object]:
    for folder, *entries in today(top, *rest, **keywords):
        for found in entries if _is_str(top) else ():
            found[:] = map(strings.as_str, found)
        yield strings.as_str(folder) if _is_str(top) else folder, *entries


@stored.wraps("pickle.load pickle.loads torch.load")
def unpickle(today: Function, *arguments: object, **keywords: object) -> object:
    if keywords.get("encoding", "latin1") != "latin1":
        return today(*arguments, **keywords)
    return _pickles.loaded(lambda: today(*arguments, **keywords | _pickles.KEYWORDS))


def _as_unicode(value: Any) -> object:
    if isinstance(value, dict):
        return {_as_unicode(key): _as_unicode(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [*map(_as_unicode, value)]
    is_bytes = strings.has_high_bytes(value) or isinstance(value, strings.Data)
    return strings.decode(value) if is_bytes else value


@stored.wraps("json.dump json.dumps json.loads ast.literal_eval jieba.cut jieba.lcut")
def as_utf_8(today: Function, value: object, *rest: object, **keywords: object) -> object:
    keywords.pop("encoding", None)
    return today(_as_unicode(value), *rest, **keywords)


@stored.wraps("json.load", when=passes("encoding"))
def load_json(today: Function, file: object, encoding: str, **keywords: object) -> object:
    return today(file, **keywords)
