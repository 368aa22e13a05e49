"""The parser for old files. The expected output is what Python 2.7.18 prints."""

import ast
import random

import pytest

from th_compat._old.reading.syntax import parse

PYTHON_2 = {
    "print 1, 2,; print 3\nprint\nprint (1, 2)\nprint (1), 2": "1 2 3\n\n(1, 2)\n1 2\n",
    "import sys\nprint >>sys.stdout, 'a', \\\n 'b'\nprint >> sys.stdout": "a b\n\n",
    "print('{}').format(1)": "1\n",
    "from __future__ import (division,\n print_function)\nprint(010, 0xfL, sep='-')": "8-15\n",
    "print `1`, ``2``, `1, 'a'`, 1 <> 2, 7L.real, 00, 09.5": "1 '2' (1, 'a') True 7 0 9.5\n",
    "print 'C:\\users\\Name', len(ur'\\u4e00\\d'), 'a' b'b'": "C:\\users\\Name 3 ab\n",
    "g = {}\nexec 'a = 1' in g\nexec('b = 2', g)\nprint g['a'], g['b']": "1 2\n",
    "try: open('/none/x')\nexcept IOError, (number, text): print number": "2\n",
    "try: raise KeyError, (1, 2)\nexcept (OSError, KeyError), e: pass\nprint e.args": "(1, 2)\n",
    "try: raise Exception, KeyError(1), None\nexcept KeyError as e: print e.args": "(1,)\n",
    "def f(a, (b,\n (c, d))=(1, (2, 3))):\n 'doc'\n return a + d\nprint f(1), f.__doc__": "4 doc\n",
    "print (lambda (a, (b, c)), d: a + c + d)((1, (2, 3)), 4), (lambda (x): x)(5)": "8 5\n",
    "print [x for x in 1, 2 if x > 1], sum(x for x in [3],)": "[2] 3\n",
    "for x in 1, 2: print x if x else 0": "1\n2\n",
    "nonlocal = await = 1\nTrue = 1 == 1\nprint nonlocal, await, True": "1 1 True\n",
    "if 1:\n\tx = '\t'\n        print(len(x))": "1\n",
}


@pytest.mark.parametrize("source", PYTHON_2)
def test_python_2(source, capsys):
    parsed = parse(f"{source}\nlast = 0", "old.py")
    exec(compile(parsed.tree, "old.py", "exec"), {})
    assert capsys.readouterr().out == PYTHON_2[source]
    assert parsed.python2_line and parsed.tree.body[-1].lineno == source.count("\n") + 2


@pytest.mark.parametrize(
    "source",
    [
        "x.cuda(async=True)",
        "async def f(async=1):\n    await g(async)",
        "f(x for x in y,)",
        "print(f'') % 1",
    ],
)
def test_python_3_6_is_not_taken_for_python_2(source):
    parsed = parse(source, "old.py")
    assert not parsed.python2_line and "__th" not in ast.dump(parsed.tree)


def test_a_comment_in_another_encoding_than_the_declared():
    parsed = parse(b"# coding: utf-8 \xd6\xd0\nprint '\xc3\xa9'  # \xd6\xd0\xce\xc4\n", "old.py")
    assert (ast.unparse(parsed.tree), parsed.python2_line) == ("print('\xe9')", 2)


def test_damaged_text_gives_a_syntax_error_and_no_other():
    draw, refused = random.Random(0), 0
    for source in [*PYTHON_2] * 40:
        start = draw.randrange(len(source))
        try:
            parse(source[:start] + source[start + draw.choice([1, 3, 99]) :], "old.py")
        except SyntaxError:
            refused += 1
    assert refused > 200
