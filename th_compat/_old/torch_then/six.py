"""torch._six, which held the differences between Python 2 and 3."""

import builtins
import collections.abc as container_abcs
import io
import queue
from math import inf, nan

__all__ = ["builtins", "container_abcs", "inf", "nan", "queue"]

PY2, PY3, PY37 = False, True, True
string_classes = (str, bytes)
int_classes = int
imap = map
FileNotFoundError = builtins.FileNotFoundError
StringIO = io.StringIO
exec_ = exec


def with_metaclass(meta: type, *bases: type) -> type:
    made: type = meta("Base", bases, {})
    return made


def raise_from(value: BaseException, cause: BaseException | None) -> None:
    raise value from cause


def istuple(value: object) -> bool:
    return isinstance(value, tuple)
