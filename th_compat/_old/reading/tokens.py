"""Respells the tokens of an old file, each on its own line, so that today's parser takes it.

Today's `tokenize` cannot be used, as it refuses `0777` and backquotes.
"""

from __future__ import annotations

import itertools
import keyword
import re
from collections.abc import Iterator

# These mark what syntax.py has to finish in the tree.
NAME_SUFFIX = "__th_name"
HANDLER = "__th_handler"
TUPLE = "__th_tuple"

_STRING = "|".join(
    rf"{q * 3}[^{q}\\]*(?:(?:\\.|{q}(?!{q * 2}))[^{q}\\]*)*{q * 3}"
    rf"|{q}[^{q}\\\n]*(?:\\.[^{q}\\\n]*)*{q}"
    for q in "'\""
)
_TOKEN = re.compile(
    rf"((?:[ \t\f]|\\\n)*(?:#[^\n]*)?)((?i:[ubfr]{{0,2}})(?:{_STRING})"
    r"|(?:\d+\.\d*|\.\d+|\d+(?=[eE]))(?:[eE][-+]?\d+)?[jJ]?|\w+|<>|>>|==|.)",
    re.DOTALL,
)
_STRING_PREFIX = re.compile(r"(?i)[ubfr]{0,2}(?=['\"].)", re.DOTALL)
_OPENING, _CLOSING = frozenset("([{"), frozenset(")]}")
_ENDS = _CLOSING | {"\n", ";"}
# What `raise kind, value, traceback` did.
_RAISE = (
    "raise (lambda k, v, t=None: (k if not isinstance(k, type) else v if isinstance(v, k) else "
    "k() if v is None else k(*v) if isinstance(v, tuple) else k(v)).with_traceback(t))("
)


class Tokens:
    def __init__(self, text: str) -> None:
        self.words: list[str] = []  # a newline among them ends a statement
        self.spaces: list[str] = []  # what stands before each word
        self.closers: dict[int, int] = {}  # by the index of the opening bracket
        self.tuples: list[str] = []  # the parameters that were tuples, by their number
        opened: list[int] = []
        pending = ""
        for space, word in _TOKEN.findall(text + "\n\n"):
            if word == "\n" and opened:
                pending += space + word
                continue
            if word in _OPENING:
                opened.append(len(self.words))
            elif word in _CLOSING and opened:
                self.closers[opened.pop()] = len(self.words)
            self.words.append(word)
            self.spaces.append(pending + space)
            pending = ""
        self.words += ["\n"] * 3  # so that a mend may look ahead
        self.spaces += [pending, "", ""]
        self.new = list(self.words)

    def text(self, with_tabs: bool = False) -> str:
        spaces = self.spaces
        if not with_tabs:
            spaces = [each.replace("\f", "\r").expandtabs().replace("\r", "\f") for each in spaces]
        return "".join(map(str.__add__, spaces, self.new))

    def _level(self, index: int, stops: frozenset[str] = _ENDS) -> Iterator[int]:
        """The words after `index` that no further bracket holds. The last one is a stop."""
        index += 1
        while self.words[index] not in stops and self.words[index] not in _ENDS:
            yield index
            index = self.closers.get(index, index) + 1
        yield index

    def _find(self, index: int, word: str, *stops: str) -> tuple[list[int], int]:
        *inside, end = self._level(index, frozenset(stops))
        return [each for each in inside if self.words[each] == word], end

    def futures(self) -> set[str]:
        starts = (index + 2 for index, word in enumerate(self.words) if word == "__future__")
        return {word for each in starts for word in self.words[each : [*self._level(each - 1)][-1]]}

    def mend_python36(self) -> None:
        """`async` and `await` were names, and a comma could follow a generator argument."""
        words = self.words
        has_coroutines = ("async", "def") in itertools.pairwise(words)
        for index, word in enumerate(words):
            is_name = word == "async" and words[index + 1] not in ("def", "for", "with")
            if is_name or (word in ("async", "await") and not has_coroutines):
                self.new[index] += NAME_SUFFIX
            elif word == "for":
                commas, end = self._find(index, ",", "for")
                if words[end] == ")" and end - 1 in commas:
                    self.new[end - 1] = ""

    def mend_python2(self, has_unicode_literals: bool) -> None:
        mends = {
            "exec": self._exec, "raise": self._raise, "except": self._except, "for": self._for,
            "def": self._def, "lambda": self._parameters, "`": self._backquote,
            "True": self._constant, "False": self._constant,
        }  # fmt: skip
        simple = {"<>": "!=", "nonlocal": f"nonlocal{NAME_SUFFIX}"}
        for index, word in enumerate(self.words):
            if word[-1] in "'\"" and len(word) > 1:
                self._replace(index, self._string(index, has_unicode_literals))
            elif word[0].isdigit():
                self._replace(index, re.sub(r"^0(?=\d+$)", "0o", word.rstrip("lL")) + " ")
            elif word in simple:
                self._replace(index, simple[word])
            elif word in mends:
                mends[word](index)

    def _replace(self, index: int, word: str) -> None:
        """Keep the brackets that another mend has put around the word."""
        self.new[index] = self.new[index].replace(self.words[index], word, 1)

    def _wrap(self, index: int, opening: str, end: int, closing: str = ")") -> None:
        self._replace(index, opening)
        self.new[end - 1] += closing

    def _string(self, index: int, has_unicode_literals: bool) -> str:
        word = self.words[index]
        body = word.lstrip("ubfrUBFR")
        prefix = word[: -len(body)].lower()
        if prefix == "ur":
            return 'u"" r' + re.sub(
                r"\\\\|\\u(?!00[0-7])([0-9a-fA-F]{4})",
                lambda m: chr(int(m[1], 16)) if m[1] else m[0],
                body,
            )
        beside = (_STRING_PREFIX.match(self.words[index + step]) for step in (-1, 1))
        if "b" in prefix and (not body.isascii() or any(m and "b" not in m[0] for m in beside)):
            prefix = prefix.replace("b", "")  # bytes and str were one type
        if not prefix and not has_unicode_literals:
            body = re.sub(r"\\\\|(\\[uUN])", lambda m: "\\" + m[1] if m[1] else m[0], body)
        return prefix + body

    def _constant(self, index: int) -> None:
        if self.words[index - 1] == "." or self.words[index + 1] == "=":
            self._replace(index, self.words[index] + NAME_SUFFIX)

    def _backquote(self, index: int) -> None:
        before = self.words[index - 1]
        is_name = before[-1].isalnum() or before[-1] == "_"
        is_statement = keyword.iskeyword(before) or before in ("print", "exec")
        is_value = (is_name and not is_statement) or before in ("None", "True", "False")
        closes = is_value or before[-1] in "'\")]}" or self.new[index - 1].startswith("))")
        self._replace(index, "))" if closes or before[0].isdigit() else " repr((")

    def _exec(self, index: int) -> None:
        ins, end = self._find(index, "in")
        if self.closers.get(index + 1) != end - 1:
            self._wrap(index, "exec(", end)
            for each in ins[:1]:
                self.new[each] = ","

    def _raise(self, index: int) -> None:
        commas, end = self._find(index, ",")
        if commas:
            self._wrap(index, _RAISE, end)

    def _except(self, index: int) -> None:
        commas, end = self._find(index, ",", ":")
        names = self._find(index, "as", ":")[0]
        if commas or (names and (names[0] + 2 != end)):
            self._wrap(index, f"except {HANDLER}(", end)
            for each in names:
                self.new[each] = ","

    def _for(self, index: int) -> None:
        """A list comprehension could run over `1, 2`."""
        for start in self._find(index, "in", "if", "for", ":")[0][:1]:
            *inside, end = self._level(start, frozenset(["if", "for"]))
            words = [self.words[each] for each in inside]
            is_statement = words.count(":") > words.count("lambda")
            if "," in words and not is_statement:
                self._wrap(start, "in (", end)

    def _def(self, index: int) -> None:
        if index + 2 in self.closers:
            self._parameters(index + 2)

    def _parameters(self, index: int) -> None:
        for start in self._find(index, "(", ":")[0]:
            if start in self.closers and (start == index + 1 or self.words[start - 1] == ","):
                span = range(start, self.closers[start] + 1)
                self.tuples.append(" ".join(self.new[each] for each in span))
                for each in span:
                    self.new[each] = ""
                    # Without the brackets, a line may be broken only by a backslash.
                    self.spaces[each] = " \\\n" * self.spaces[each].count("\n") + " "
                self.new[start] = f"{TUPLE}{len(self.tuples) - 1}"

    def mend_print(self) -> None:
        for index, word in enumerate(self.words):
            if word == "print":
                commas, end = self._find(index, ",")
                closing = "end=' ')" if end - 1 in commas else ")"
                if self.words[index + 1] != ">>":
                    self._wrap(index, "print(", end, closing)
                    continue
                self.new[index + 1] = "file="
                if commas:
                    self.new[commas[0]] = ", *["
                self._wrap(index, "print(", end, "], " * bool(commas) + closing)
