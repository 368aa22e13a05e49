"""Python 2's `str` in the program's source. python_then/strings.py says how it is held."""

from __future__ import annotations

import ast
import functools
import re
from typing import Any

from th_compat import _native
from th_compat._old.conditions import Kind, argument
from th_compat._old.python_then import strings
from th_compat._old.releases import PYTHON_2
from th_compat._old.rule import Function, Rule, Source, each
from th_compat._old.rules.python_library import split
from th_compat._old.scope import as_program, is_own

rule = Rule(__name__)
literals = rule.change(
    PYTHON_2, "A `str` held bytes, and `b'a'` was the same as `'a'`.", silent=True
).by_result()
codings = rule.change(
    PYTHON_2, "`encode` and `decode` went between `str` and `unicode`.", silent=True
).by_result()
exchanges = rule.change(
    PYTHON_2, "`struct`, `hashlib`, `base64` and their kin took and gave a `str`.", silent=True
).by_result()
patterns = rule.change(
    PYTHON_2,
    "Without `re.UNICODE`, `\\w` matched ASCII alone. `re.split` ignored an empty match.",
    silent=True,
).by_result()

codings.alias("string", ".python_then.strings", "maketrans")

# Functions and methods are told by their names, since many are members of classes in C.
_TAKES_BYTES = re.compile(
    r"md5|sha\d+|update|pack|unpack(_from)?|\w*b64encode|crc32|(de)?compress|hexlify|BytesIO|"
    r"(byte)?array|frombuffer|frombytes|loads|write(str)?|put|send(all)?|join|\w+FromString"
)
_GIVES_BYTES = re.compile(
    r"read(lines?)?|getvalue|check_output|communicate|decompress|\w*b64(en|de)code|(un)?hexlify"
)
_GIVES_DATA = ("pack", "tostring", "tobytes", "digest", "compress", "dumps", "recv")


def _name_of(node: ast.expr, source: Source) -> str:
    return node.attr if isinstance(node, ast.Attribute) else source.name_of(node)


@functools.lru_cache(4096)
def _literal(data: bytes, encoding: str) -> str:
    return strings.from_bytes(data)


def literal(data: bytes) -> str:
    return _literal(data, strings.encoding)


@functools.lru_cache(4096)
def bytes_literal(data: bytes) -> strings.Data:
    return strings.Data(data)


@literals.rewrites(ast.Constant)
def as_bytes(node: ast.Constant, source: Source) -> ast.expr | None:
    text = node.value
    if isinstance(text, bytes):
        return ast.Call(source.helper(bytes_literal), [node], [])
    is_unicode = node.kind == "u" or "unicode_literals" in source.futures
    if not isinstance(text, str) or text.isascii() or is_unicode:
        return None
    lines = source.lines_of(node)
    parts = {}
    for character in set(text):  # the parser gives the same for an `é` and for a `\xe9`
        written = character.encode(source.encoding, "ignore")
        if not (written and written in lines) and character > "\xff":
            return None
        parts[character] = written if written and written in lines else character.encode("latin-1")
    data = b"".join(map(parts.__getitem__, text))
    return ast.Call(source.helper(literal), [ast.Constant(data)], [])


@literals.wraps("builtins.ord")
def byte_of(today: Any, character: Any) -> int:
    code: int = today(character)
    return code - 0xDC00 if 0xDC80 <= code <= 0xDCFF else code


@literals.wraps("builtins.chr")
def character_of(today: Any, code: int) -> object:
    return today(code + 0xDC00 if 128 <= code < 256 else code)


def contains(whole: Any, part: object) -> bool:
    return (strings.texts(part) if isinstance(whole, str) else part) in whole


def _is_bytes_literal(node: ast.expr, source: Source) -> bool:
    return ast.dump(getattr(node, "func", node)) == ast.dump(source.helper(bytes_literal))


def is_unicode(value: object, kind: type) -> bool:
    return isinstance(value, kind) and not (kind is str and strings.has_high_bytes(value))


def is_bytes(value: object, kind: type) -> bool:
    is_str = isinstance(value, str) and (value.isascii() or strings.has_high_bytes(value))
    return isinstance(value, kind) or (kind is bytes and is_str)


def type_of(kind: Function, value: object) -> object:
    return bytes if strings.has_high_bytes(value) else as_program(kind, value)


_TESTS = {
    "unicode": is_unicode, "text_type": is_unicode, "bytes": is_bytes, "binary_type": is_bytes,
}  # fmt: skip


@codings.rewrites(ast.Compare)
def compare(node: ast.Compare, source: Source) -> None:
    match node:
        case ast.Compare(ast.Call(ast.Name("type") as kind, [value]), _, [right]):
            if _TESTS.get(_name_of(right, source)) is is_unicode:
                node.left = ast.Call(source.helper(type_of), [kind, value], [])


@literals.rewrites(ast.Compare)
def membership(node: ast.Compare, source: Source) -> ast.expr | None:
    match node:
        case ast.Compare(part, [ast.In() | ast.NotIn() as op], [whole]) if _is_bytes_literal(
            part, source
        ):
            test = ast.Call(source.helper(contains), [whole, part], [])
            return test if isinstance(op, ast.In) else ast.UnaryOp(ast.Not(), test)
    return None


@codings.attribute("*.decode")
def decode(text: object) -> object:
    return functools.partial(strings.decode, text) if isinstance(text, str) else NotImplemented


def encode(text: object, /, *arguments: Any, **keywords: Any) -> object:
    if not isinstance(text, str | strings.Data):
        return as_program(as_program(getattr, text, "encode"), *arguments, **keywords)
    if arguments or keywords:
        return strings.encode(text, *arguments, **keywords)
    return strings.Data(strings.to_bytes(text))  # as code for both Pythons asks for bytes


def translate(text: object, /, *arguments: Any, **keywords: object) -> object:
    if isinstance(text, str | bytes) and arguments and isinstance(arguments[0], str | None):
        return strings.translate(text, *arguments)
    return as_program(as_program(getattr, text, "translate"), *arguments, **keywords)


def unicode(kind: Function, value: Any, /, *arguments: str, **keywords: str) -> object:
    if kind is str and isinstance(value, str | bytes):
        return strings.decode(value, *arguments, **keywords)
    return as_program(kind, value, *arguments, **keywords)


@codings.rewrites(ast.Call)
def code(node: ast.Call, source: Source) -> ast.expr | None:
    name = _name_of(node.func, source)
    if isinstance(node.func, ast.Attribute) and name in ("encode", "translate"):
        helper = source.helper(encode if name == "encode" else translate)
        return ast.Call(helper, [node.func.value, *node.args], node.keywords)
    if _TESTS.get(name) is is_unicode and node.args:
        return ast.Call(source.helper(unicode), [node.func, *node.args], node.keywords)
    is_test = name == "isinstance" and len(node.args) == 2
    test = _TESTS.get(_name_of(node.args[1], source)) if is_test else None
    return ast.Call(source.helper(test), node.args, []) if test else None


def _to_bytes(value: object) -> object:
    return strings.to_bytes(value) if isinstance(value, str) else value


def with_the_other_type(error: Exception, call: tuple[Any, ...]) -> object:
    """Call a library again, with bytes for a `str` or the other way round."""
    function, given, keywords = call
    is_refusal = (
        isinstance(error, TypeError | UnicodeEncodeError) or type(error).__name__ == "error"
    )
    if (
        not is_refusal
        or is_own(function)
        or not re.search(r"bytes|ncod|Unicode|\bstr\b|Data", str(error))
    ):
        return NotImplemented
    name = getattr(function, "__name__", "")
    # Only the data is converted: not a dtype after it, nor a mode or a name before it.
    kept = {
        "frombuffer": slice(1, None),
        "frombytes": slice(2),
        "array": slice(1),
        "writestr": slice(1),
    }.get(name, slice(0))
    as_bytes = [*map(_to_bytes, given)]
    as_bytes[kept] = given[kept]
    for arguments in (as_bytes, [*map(strings.texts, given)]):
        if any(new is not old for new, old in zip(arguments, given, strict=True)):
            try:
                return as_program(function, *arguments, **keywords)
            except TypeError:
                continue
    return NotImplemented


def as_str(result: Any) -> object:
    if type(result) in (list, tuple) and result and type(result[0]) is bytes:
        return type(result)(map(as_str, result))
    return strings.by_content(result) if type(result) is bytes else result


@exchanges.wraps("subprocess.Popen.communicate", when=argument(1, Kind.TEXT, "input"))
def communicate(today: Function, process: Any, input: str, **keywords: object) -> object:
    return today(process, input if process.text_mode else strings.to_bytes(input), **keywords)


def as_data(result: object) -> object:
    return strings.Data(result) if type(result) is bytes else result


@exchanges.rewrites(ast.Call)
def exchange(node: ast.Call, source: Source) -> ast.expr | None:
    name, result = _name_of(node.func, source), node
    is_lookup = name == "get" and "txn" in _name_of(getattr(node.func, "value", node), source)
    has_literal = isinstance(node.func, ast.Attribute) and any(
        _is_bytes_literal(each, source) for each in node.args
    )
    if node.args and (_TAKES_BYTES.fullmatch(name) or is_lookup or has_literal):
        arguments = [source.helper(with_the_other_type), node.func, *node.args]
        result = ast.Call(source.helper(_native.retry), arguments, node.keywords)
    if name in _GIVES_DATA or is_lookup or (name == "read" and node.args):
        return ast.Call(source.helper(as_data), [result], [])
    return ast.Call(source.helper(as_str), [result], []) if _GIVES_BYTES.fullmatch(name) else result


def _matching_ascii(place: int) -> Function:
    def match(today: Function, pattern: Any, *rest: Any, **keywords: Any) -> object:
        given = [strings.from_bytes(e) if type(e) is strings.Data else e for e in (pattern, *rest)]
        flags = given.pop() if len(given) > place else keywords.get("flags", 0)
        if isinstance(given[0], str) and not re.match(r"\(\?[a-zL]*u", given[0]):
            flags = int(flags) & ~_LOCALE
            flags |= 0 if flags & _UNICODE else _ASCII
        return today(*given, **keywords | {"flags": flags})

    return match


_ASCII, _LOCALE, _UNICODE = int(re.ASCII), int(re.LOCALE), int(re.UNICODE)
for _place, _names in enumerate(
    ["compile", "match search findall finditer", "split", "sub subn"], 1
):
    patterns.wraps(each("re", _names))(_matching_ascii(_place))
patterns.wraps("re.split")(split)
