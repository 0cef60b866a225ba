import ast
import difflib
import textwrap
from pathlib import Path

import pytest
from radon.metrics import mi_visit
from radon.visitors import ComplexityVisitor

import review_agent.python.syntax
from review_agent.core.change import ChangedFile, Hunk
from review_agent.python.syntax.metrics import maintainability
from review_agent.rule import Module, ModulePair, ParsedFile, Thresholds
from review_agent_checks.complexity.complex_function import ComplexFunction
from review_agent_checks.complexity.copied_function import CopiedFunction
from review_agent_checks.complexity.unused_variable import UnusedVariable

OWN_SOURCES = sorted(Path(review_agent.python.syntax.__file__).parent.glob("*.py"))


def module(text, path="app.py"):
    return Module(path, text, ast.parse(text))


def run(rule, body, touched=None):
    text = "def f(a, b):\n" + textwrap.indent(body, "    ")
    return list(rule.check(ParsedFile(module(text), touched, Thresholds())))


def measures(body):
    return {measure.name: measure.value for measure in run(ComplexFunction(), body)[0].measures}


@pytest.mark.parametrize(
    ("body", "cyclomatic", "cognitive", "nesting", "lines"),
    [
        ('"""Doc."""\n# note\n\nreturn g(\n    a,\n    b,\n)', 1, 0, 0, 1),
        ("if a: g()\nelif b: g()\nelif c: g()\nelse: g()", 4, 4, 1, 8),
        ("for x in a:\n  while b:\n    if x and b or c: g()", 6, 8, 3, 4),
        ("with a:\n  try:\n    if b: g()\n  finally: g()", 2, 1, 1, 6),
        ("try: g()\nexcept E:\n  if a: g()", 3, 3, 2, 5),
        ("match a:\n  case 1:\n    if b: g()\n  case _: g()", 3, 3, 2, 6),
        ("return [x if b else 0 for x in a if x]", 4, 4, 0, 1),
        ("return 1 if a else 2 if b else 3", 3, 2, 0, 1),
        ("return f(a, f(b, a))", 1, 1, 0, 1),
        ("def inner():\n  if a:\n    if b: g()\nreturn inner", 1, 0, 0, 2),
    ],
)
def test_measures(body, cyclomatic, cognitive, nesting, lines):
    assert measures(body) == {"cyclomatic": cyclomatic, "cognitive": cognitive, "nesting": nesting, "lines": lines}


def test_a_very_long_chain_needs_no_recursion():
    body = "if a: g()\n" + "elif b: g()\n" * 600
    assert measures(body)["cyclomatic"] == 602
    assert 0 <= maintainability(module(body)) <= 100


def test_untouched_functions_are_skipped():
    for rule in (ComplexFunction(), UnusedVariable()):
        assert run(rule, "x = 1", touched=[(5, 6)]) == []
        assert len(run(rule, "x = 1", touched=[(2, 2)])) == 1


@pytest.mark.parametrize("path", OWN_SOURCES, ids=lambda path: path.name)
def test_agrees_with_radon(path):
    parsed = module(path.read_text(encoding="utf-8"))
    assert maintainability(parsed) == pytest.approx(mi_visit(parsed.text, multi=True), abs=0.5)
    ours = [item.measures[0].value for item in ComplexFunction().check(ParsedFile(parsed, None, Thresholds()))]
    assert ours == [ComplexityVisitor.from_ast(item.node).functions[0].complexity for item in parsed.functions]


def test_maintainability_of_syntax_that_radon_cannot_read():
    old = 'def f(a):\n    return f"{a[0]}" + a * 2\n'
    newer = Module("app.py", old.replace("[0]", '["k"]').replace("f(a)", "f[T](a)"), ast.parse(old))
    assert maintainability(newer) == pytest.approx(mi_visit(old, multi=True))


@pytest.mark.parametrize(
    "body",
    [
        "x = g()",
        "x: int = 1\nx = 2",
        "if (x := g()): pass",
        "x = 1\ndef inner(x): return x\nreturn inner",
        "x = 1\nreturn '{x}', a.x, vars(a)",
    ],
)
def test_unused(body):
    assert [(item.site.line, item.message.split()[0]) for item in run(UnusedVariable(), body)] == [(2, "`x`")]


@pytest.mark.parametrize(
    "body",
    [
        "x = 1\nreturn lambda: x",
        "x = 1\nreturn f'{a:{x}}'",
        "x = 1\nreturn locals()",
        "x = 1\ndel x",
        "x, y = a",
        "_x = unused = g()",
        "global x\nx = 1",
        "x = 1\ndef inner():\n  nonlocal x\n  x = 2",
        "x = 1\ndef inner(x=x): return x",
        "x = 1\ndef inner(): return [x for x in a], x",
        "x = 1\nclass C:\n  y = 2\n  def m(self): return x",
        "x: int",
        "x = a\nx += [1]",
        "x = 1\nreturn a.query('n > @x')",
        "X = int\ndef inner(v: 'list[X]'): pass",
        "task = asyncio.create_task(a())",
        "for x in a: pass\nwith a as y: pass",
    ],
)
def test_used(body):
    assert run(UnusedVariable(), body) == []


def function(name, variable="total", start=0, length=10):
    steps = "".join(f"    {variable} += item.part{number}\n" for number in range(length - 2))
    return f"def {name}(item):\n    {variable} = {start}\n{steps}    return {variable}\n\n"


def copies(base, head):
    pairs = []
    for path in sorted(base | head):
        old, new = base.get(path), head.get(path)
        matcher = difflib.SequenceMatcher(None, (old or "").split("\n"), (new or "").split("\n"))
        hunks = tuple(Hunk(a + 1, b - a, c + 1, d - c) for tag, a, b, c, d in matcher.get_opcodes() if tag != "equal")
        status = "added" if old is None else "deleted" if new is None else "modified"
        change = ChangedFile(path, old and path, status, hunks)
        pairs.append(ModulePair(change, old and module(old, path), new and module(new, path)))
    return [(item.site.path, item.site.function) for item in CopiedFunction().check(pairs, Thresholds())]


def test_the_copy_is_reported_and_not_the_original():
    one = function("one")
    assert copies({"a.py": one}, {"a.py": function("two", "amount") + one}) == [("a.py", "two")]
    assert copies({"b.py": one}, {"a.py": one, "b.py": one + "x = 1\n"}) == [("a.py", "one")]
    assert copies({}, {"a.py": one, "b.py": one}) == [("b.py", "one")]
    twins = one + function("two")
    assert copies({"a.py": twins}, {"a.py": twins + function("three")}) == [("a.py", "three")]


def test_what_is_no_copy():
    one, twins = function("one"), function("one") + function("two")
    assert copies({"a.py": one}, {"b.py": one}) == []
    assert copies({"a.py": twins}, {"b.py": twins}) == []
    assert copies({"a.py": twins}, {"a.py": twins.replace("item.", "item.parts.")}) == []
    assert copies({}, {"a.py": one + function("two", start=1)}) == []
    assert copies({}, {"a.py": function("one", length=9) + function("two", length=9)}) == []
