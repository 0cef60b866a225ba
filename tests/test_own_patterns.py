"""Our own regular expressions pass our own backtracking analyser."""

import ast
import importlib
import re
from pathlib import Path

from review_agent_checks.security.backtracking import analyse

ROOT = Path(__file__).parents[1]
PACKAGES = {"review_agent": "review_agent", "checks": "review_agent_checks"}
SEARCHING = {"search", "findall", "finditer", "sub", "subn", "split"}
METHODS = {"match", "fullmatch", *SEARCHING}


def is_re(node):
    return isinstance(node, ast.Name) and node.id == "re"


def value_of(node, module):
    """A pattern that is built from a function's variables is worked out with a plain word for each of them."""

    class Scope(dict):
        def __missing__(self, name):
            return vars(module).get(name, "word")

    try:
        return eval(compile(ast.Expression(node), "<pattern>", "eval"), {}, Scope())
    except (TypeError, AttributeError):
        return None


def uses(path, module):
    """Each call that matches: its line, pattern, flags and mode."""
    for call in ast.walk(ast.parse(path.read_bytes())):
        if not (isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute)):
            continue
        method, receiver = call.func.attr, call.func.value
        if is_re(receiver) and method in METHODS:
            pattern = value_of(call.args[0], module)
        elif method in METHODS and isinstance(receiver, ast.Name):
            pattern = vars(module).get(receiver.id)
            pattern = pattern if isinstance(pattern, re.Pattern) else None
        elif is_re(receiver) and method == "compile":
            pattern, method = value_of(call.args[0], module), "match"
        else:
            continue
        if isinstance(pattern, str | bytes | re.Pattern):
            compiled = re.compile(pattern)
            yield call.lineno, compiled.pattern, compiled.flags, "search" if method in SEARCHING else method


def modules():
    for folder, package in PACKAGES.items():
        for path in sorted((ROOT / folder).rglob("*.py")):
            if re.search(r"^import re$", path.read_text(encoding="utf-8"), re.MULTILINE):
                parts = path.relative_to(ROOT / folder).with_suffix("").parts
                yield path, importlib.import_module(".".join((package, *parts)).removesuffix(".__init__"))


def all_uses():
    for path, module in modules():
        for line, *use in uses(path, module):
            yield f"{path.relative_to(ROOT).as_posix()}:{line}", *use


def test_no_pattern_takes_more_than_linear_time():
    from review_agent_checks.security.credentials import bindings

    forms = [pattern for form in bindings._EVERYWHERE + bindings._IN_CONFIGURATION for pattern in form]
    found = [*all_uses(), *(("bindings.py", pattern, 0, "match") for pattern in forms)]
    assert len(found) > 100
    slow = [f"{place} {use[0]!r}: {blowup.example}" for place, *use in found if (blowup := analyse(*use))]
    assert not slow, "\n".join(slow)
