import ast
import sys
import warnings

import pytest

from review_agent import limits
from review_agent.errors import Unreadable
from review_agent.python.syntax.parsing import parse


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("\x0c\n'\u2028\x85'\nfound\n", (3, 0)),
        ("\ufeffx = \\\r\n 1\r\nfound\r\n", (3, 0)),
        ("x = 1\ry = 2\nfound\n", (2, 0)),
        ("x\n# harmless\rfound\n", (2, 11)),
    ],
)
def test_lines_are_those_of_git(text, place):
    last = parse(text).body[-1]
    assert (ast.unparse(last), (last.lineno, last.col_offset)) == ("found", place)


def test_the_reviewed_code_raises_no_warnings():
    with warnings.catch_warnings(action="error"):
        assert len(parse("x = '\\d'\ntype Y = f'\\d{1if x else 2}'\n").body) == 2


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("x = 1\nprint 'hello'\n", "line 2 looks like Python 2"),
        ("os.chmod(p, 0755)\n", "line 1 looks like Python 2"),
        ("x = 1\n<<<<<<< HEAD\ny\n=======\nz\n>>>>>>> other\n", "line 2 is a merge conflict marker"),
        ("type X = int\n\ndef f(:\n", "syntax error on line 3"),
        ("x\ry\nz z\n", "syntax error on line 2"),
        ("x = '\0'", "null bytes"),
        ("x = '\ud800'", "not valid Python"),
        pytest.param("x = " + " + ".join("a" * 5000), "levels deep", id="long sum"),
        pytest.param("x = " + " + ".join("a" * 1000), "levels deep", id="shorter sum"),
        pytest.param("@a" + ".b" * 1000 + "\ndef f(): pass", "levels deep", id="decorator"),
        pytest.param("if a: pass\n" + "elif a: pass\n" * 1000, "levels deep", id="elif"),
        pytest.param("x = " + "-" * 50_000 + "1", "levels deep", id="signs"),
        pytest.param("x = " + "(" * 5000 + ")" * 5000, "too many nested", id="brackets"),
        pytest.param("x = " + 'f"{' * 5000, "syntax error", id="f-strings"),
        pytest.param("\nx = [" + "1," * 150_000 + "]", "line 2 has 300,006 characters", id="minified"),
        pytest.param("x = 1\n" * 700_000, "limit for Python", id="huge"),
    ],
)
def test_what_cannot_be_parsed_says_why(text, reason):
    with pytest.raises(Unreadable, match=reason):
        parse(text)


def test_the_deepest_tree_can_be_walked_recursively():
    class Counter(ast.NodeVisitor):
        names = 0

        def visit_Name(self, node):
            self.names += 1

    terms, usual, counter = limits.MAX_TREE_DEPTH - 5, sys.getrecursionlimit(), Counter()
    tree = parse(" + ".join("a" * terms))
    with limits.deep_recursion():
        with limits.deep_recursion():
            ast.unparse(tree)
        counter.visit(tree)
    assert (counter.names, sys.getrecursionlimit()) == (terms, usual)
