"""Python 2 and 3.6 under `th-compat run`. The expected lines are what those Pythons print."""

import sys

import pytest

PYTHON_2 = r'''
    # -*- coding: utf-8 -*-
    """A docstring."""
    import sys, math, itertools, cPickle as pickle, Queue
    from cStringIO import StringIO
    import numpy as np
    import package
    reload(sys)
    sys.setdefaultencoding("utf-8")
    def area((w, h), scale=1):
        return w * h / scale
    class Meta(type):
        tag = "meta"
    class Counter(object):
        __metaclass__ = Meta
        left = 2
        def __iter__(self): return self
        def next(self):
            self.left -= 1
            if self.left < 0: raise StopIteration, "done"
            return self.left
        def __nonzero__(self): return False
        def __div__(self, other): return "divided"
    print 7 / 2, -7 / 2, 7 / 2.0, area((3, 3), 2), math.ceil(2.5) / 2, 010, 3L, `1`, 1 <> 2
    n = 9; n /= 2; a = np.arange(4); a /= 2
    print n, a.tolist(), (np.array([7]) / [2]).tolist(), np.int64(7) / 2, (a / 2.0).tolist()
    print map(abs, [-1]), zip("a", "b"), range(2) + [5], filter(None, (0, 1)),
    print round(2.5), round(.125, 2)
    d = {1: 2}
    print d.keys()[0], d.has_key(1), list(d.iteritems()), list(xrange(2)), reduce(max, [1, 3])
    print list(Counter()), bool(Counter()), Counter() / 2, Counter.tag, iter([4]).next(), None < 0
    print sorted([1, 3, 2], cmp=lambda a, b: cmp(b, a)), isinstance(ur"\d", basestring), __doc__
    print "one",
    print "line"
    out = StringIO(); print >>out, "text"
    try:
        exec "1 / 0"
    except ZeroDivisionError, error:
        print out.getvalue().strip(), list(itertools.izip([1], [2])), package.half(5),
        print package.true(5)
    with open("saved", "wb") as file:
        pickle.dump([1], file)
    print pickle.load(open("saved")), Queue.Queue().empty(), raw_input()
'''
PACKAGE = {
    "package/__init__.py": "from halves import half\nimport truth\ntrue = truth.half\n",
    "package/halves.py": "def half(n):\n        if n:\n\t\treturn n / 2\n",
    "package/truth.py": "from __future__ import division\ndef half(n): return n / 2\n",
}


def test_code_in_a_string(program):
    source = """
        file, names = 9, {}
        def half(n):
            return eval(" n / 2")
        exec "print file / 2"
        exec "n = 5 / 2" in names
        print half(7), names["n"], eval("[1, -2]"), eval("n + 1", {"__builtins__": None}, names)
    """
    assert program.lines(source) == ["4", "3 2 [1, -2] 3"]


def test_python_2(program):
    program.write(PACKAGE)
    assert program.lines(PYTHON_2, input="typed\n") == [
        "3 -4 3.5 4 1.5 8 3 1 True",
        "4 [0, 0, 1, 1] [3] 3 [0.0, 0.0, 0.5, 0.5]",
        "[1] [('a', 'b')] [0, 1, 5] (1,) 3.0 0.13",
        "1 True [(1, 2)] [0, 1] 3",
        "[1, 0] False divided meta 4 True",
        "[3, 2, 1] True A docstring.",
        "one line",
        "text [(1, 2)] 2 2.5",
        "[1] True typed",
    ]


def test_text_in_utf_8(program):
    source = """
        # coding: utf-8
        '''Déjà.'''
        import sys
        words = open("words", "rb").read().split()
        print words[0], len(words), words[0] == "café" == sys.argv[1] == raw_input(),
        print words[0].upper()
        print len("é"), len(u"é"), len(ur"é\\d"), len(b"é"), eval("len('é')"), ["é"], "%3s|" % "é"
    """
    program.write({"main.py": source, "words": "café a\xa0b\n"})
    lines = program.run("main.py", "café", input="café\n").stdout.splitlines()
    assert lines == ["café 2 True CAFé", "2 1 3 2 2 ['\\xc3\\xa9']  é|"]


def test_str_and_unicode_mix_after_setdefaultencoding(program):
    source = """
        # coding: utf-8
        import sys; reload(sys); sys.setdefaultencoding("utf8")
        line = open("words").read()
        print "é" in line.decode("utf8"), u"é" in line, line.decode("utf8").replace("é", "e")
    """
    program.write({"words": "café"})
    assert program.lines(source) == ["True True cafe"]


def test_a_literal_has_the_bytes_of_its_file(program):
    source = "# coding: gbk\nprint len('猫'), '猫'.decode('gbk') == u'猫'".encode("gbk")
    assert program.lines(source) == ["2 True"]


def test_a_set_has_one_order_in_every_run(program):
    program.environment.pop("PYTHONHASHSEED", None)
    source = "print list(set('the quick brown fox jumps over a lazy dog'.split()))"
    assert program.lines(source) == program.lines(source)


def test_a_builtin_that_is_imported_is_todays(program):
    assert program.lines("from builtins import zip\nprint next(zip('a'))") == ["('a',)"]


def test_python_3_6(program):
    source = """
        import collections, time, inspect
        from collections import Iterable
        def move(x, async=False):
            return f"{x / 2}", async
        print(move(7, async=True), "async=", isinstance([], Iterable), sep="|")
        print(isinstance({}, collections.Mapping), time.clock() >= 0, inspect.getargspec(len)[0])
    """
    assert program.lines(source) == ["('3.5', True)|async=|True", "True True ['obj']"]


@pytest.mark.parametrize(
    ("main", "helper", "flags", "expected"),
    [
        ("print helper.HALF", "", [], "3"),
        ("import sys; print >>sys.stdout, helper.HALF", "", [], "3"),
        ("print('%s') % helper.HALF", "", [], "3"),
        ("print(helper.HALF)", "import cPickle", [], "3"),
        ("print(helper.HALF)", "", [], "3.5"),
        ("print(helper.HALF)", "", ["--python", "2"], "3"),
        ("print(f'{helper.HALF}')", "list(xrange(1))", [], "3.5"),
        ("print(helper.HALF)", "try: import cPickle\nexcept ImportError: pass", [], "3.5"),
    ],
)
def test_a_file_for_either_python_follows_its_program(program, main, helper, flags, expected):
    program.write({"helper.py": f"HALF = 7 / 2\n{helper}", "unrelated.py": "print 1"})
    assert program.lines(f"import helper\n{main}", *flags) == [expected]


def test_files_as_they_are_saved(program):
    text = "if 1:\n\tprint u'é\tx', 7 / 2\n        print '''a\n\tb'''"
    program.write(
        {
            "marked.py": b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode(),
            "latin.py": b"# coding: latin-1\n" + text.encode("latin-1"),
        }
    )
    assert program.lines("import marked, latin") == ["é\tx 3", "a", "\tb"] * 2


def test_todays_python_means_what_it_did(program):
    source = """
        import dataclasses, enum, typing, sys, logging, collections
        calls = []
        def traced(value):
            calls.append(value)
            return value
        @dataclasses.dataclass
        class Point:
            __hidden = 1
            x: typing.List[int]
            def grow(self):
                self.__hidden += 1
                return self.__hidden, super().__init__()
        class Colour(enum.Enum):
            RED = 1
        table = {"k": [1, 2, 3]}
        traced(table)[traced("k")][1:] += [4]
        a, (b, *c) = 1, (2, 3)
        match table:
            case {"k": [1, *rest]} if Colour.RED:
                print(rest, len(calls), Point([]).grow(), a, b, c, 1 < a < 3, -a, (n := 2) ** n)
        logging.basicConfig(stream=sys.stdout, format="%(filename)s %(funcName)s")
        def report():
            logging.error("")
            local = 5
            return eval("local"), sorted(locals())
        print(report(), collections.namedtuple("P", "x").__module__, type("K", (), {}).__module__)
    """
    program.write({"main.py": source, "long.py": "a = 1\nprint(" + " + ".join("a" * 900) + ")"})
    for script in ("main.py", "long.py"):
        plain = program.start([sys.executable, script]).stdout
        assert program.run("--torch", "0.3", script).stdout == plain != ""


def test_tracebacks_show_the_programs_own_lines(program):
    source = "def f((a, b)):\n    print a\n    return a + b\nf((1, 'x'))\n"
    program.write({"main.py": source})
    error = program.run("--quiet", "--torch", "0.4", "--python", "2", "main.py", status=1).stderr
    file = program.folder / "main.py"
    assert error.splitlines()[:-1] == [
        "Traceback (most recent call last):",
        f'  File "{file}", line 4, in <module>',
        "    f((1, 'x'))",
        f'  File "{file}", line 3, in f',
        "    return a + b",
    ]


def test_a_real_syntax_error_is_shown_where_it_is(program):
    program.write({"main.py": "print 'old'\nx = = 1\n"})
    error = program.run("main.py", status=1).stderr
    assert 'main.py", line 2\n    x = = 1' in error and "fissix" not in error
