import ast
import random
import re

import pytest

from review_agent.errors import Unreadable
from review_agent.python.syntax.lowering import parse_newer
from review_agent.python.syntax.parsing import parse

# Every name that starts with `v` must come out at the place where it is written.
NEWER = [
    ("def f[T: (int, str), *A, **P](x): v1", "def f(x): v1"),
    ("async def f[\n  T = f'{'é'}',  # ]\n](x=v1): v2", "async def f(x=v1): v2"),
    ("class A[\nT\n]: v1", "class A: v1"),
    ("class A[T = int](v1[T]): v2", "class A(v1[T]): v2"),
    ("type v1[\nT] = v2; v3", "v1 = v2; v3"),
    ("if v1: type v2 = v3", "if v1: v2 = v3"),
    ("type = v1; type[v2] = lazy; type v3 = v4", "type = v1; type[v2] = lazy; v3 = v4"),
    ('f"é{v1["k"]!r:>{v2}} {{x}}\\n" "s"; v3', "f'''é{v1['k']!r:>{v2}} {{x}}\\ns'''; v3"),
    ('f"{f"{f"{v1}"}"}"', "f'''{f\"{f'{v1}'}\"}'''"),
    ('f"{\n  v1  # }"\n}{v2 != "}"}"', "f'''{v1}{v2 != '}'}'''"),
    ('rf"\\{v1["k"]}" f"\\N{BULLET}{x["k"] = }"', "f'''\\\\{v1['k']}•x[\"k\"] = {x['k']!r}'''"),
    ('t"a {v1} b" t"{v2:{v3}}"', "string.templatelib.Template('a ', v1, ' b', v2, f'{v3}')"),
    ("try: v1\nexcept v2, v3.E: v4", "try: v1\nexcept (v2, v3.E): v4"),
    ("try: v1\nexcept* v2, v3(a, b): v4", "try: v1\nexcept* (v2, v3(a, b)): v4"),
    ("lazy import a.b as c; v1\nlazy from . import d", "import a.b as c; v1\nfrom . import d"),
    ("{**v1 for x in v2}", "{...: STAR(v1) for x in v2}"),
    ("f(*v1 or v2 for x in v3 for y in [*v4])", "f(STAR(v1 or v2) for x in v3 for y in [*v4])"),
    ("match v1:\n case +1 | [+2, 3+4j]: v2", "match v1:\n case 1 | [2, 3+4j]: v2"),
]


class Stars(ast.NodeTransformer):
    def visit_Call(self, node):
        self.generic_visit(node)
        return ast.Starred(node.args[0], ast.Load()) if getattr(node.func, "id", "") == "STAR" else node


def assert_names_are_in_place(tree, text):
    names = [node for node in ast.walk(tree) if isinstance(node, ast.Name) and node.id.startswith("v")]
    assert sorted(ast.get_source_segment(text, name) for name in names) == sorted(re.findall(r"v\d+", text))
    assert all(ast.get_source_segment(text, name) == name.id for name in names)


@pytest.mark.parametrize(("newer", "older"), NEWER)
def test_newer_syntax_takes_an_older_shape_in_the_same_place(newer, older):
    tree = parse_newer(newer)
    assert shape(tree) == shape(Stars().visit(ast.parse(older)))
    assert_names_are_in_place(tree, newer)
    assert_names_are_in_place(parse(newer), newer)


@pytest.mark.parametrize(
    "text",
    [
        *("f'{}'", "f'{a'", "f'a}'", "f'{a!z}'", "f'{a b}'", "f'{a)(b}'", "f'{a}' = 1", "f'\\N{NO SUCH}{a}'"),
        *("t'a' 'b'", "f'a' b'b'", "def f[](): pass", "def f[T]: pass", "type X", "type 1 = 2", "lazy x"),
        *("try: a\nexcept A, B as e: b", "[**a for a in b]"),
    ],
)
def test_what_no_version_accepts_is_refused(text):
    with pytest.raises(Unreadable, match="syntax error"):
        parse(f"type Newer = int\n{text}\n")


def random_string(chance, depth=0):
    quote = chance.choice(["'", '"', "'''", '"""'])
    pieces = []
    for _ in range(chance.randrange(4)):
        inner = random_string(chance, depth + 1) if depth < 2 and chance.random() < 0.4 else f"v{chance.randrange(99)}"
        value = chance.choice(["%s", "g(%s, k=1)", " {1: %s}[1] ", "(lambda: %s)", "1 <= %s", "\n%s # '\n"]) % inner
        pieces += [chance.choice(["", "é", "{{", "}}", "\\\\", "\\t", "#", ":"]), "{", value]
        pieces += [chance.choice(["", "", "!r", ":>9", "!s:{w}.{p}", ":=5"]), "}"]
    return chance.choice(["f", "F", "rf", "fR"]) + quote + "".join(pieces) + quote


@pytest.mark.parametrize("seed", range(4))
def test_random_strings_keep_their_places_and_agree_with_the_interpreter(seed):
    chance = random.Random(seed)
    compared = 0
    for _ in range(150):
        text = f"x = ('é', {random_string(chance)}\n  {random_string(chance)}, v0)\n"
        tree = parse_newer(text)
        assert_names_are_in_place(tree, text)
        try:
            native = ast.parse(text)
        except SyntaxError:
            continue
        compared += 1
        assert shape(tree) == shape(native)
    assert compared


def shape(tree):
    """Some versions leave empty text in a format specification."""
    return ast.dump(tree).replace("Constant(value=''), ", "").replace(", Constant(value='')", "")


@pytest.mark.parametrize("seed", range(4))
def test_damaged_source_is_parsed_or_refused(seed):
    chance = random.Random(seed)
    refused = 0
    for _ in range(500):
        text = "\n".join(newer for newer, _ in chance.sample(NEWER, 2))
        at = chance.randrange(len(text))
        text = text[:at] + chance.choice(["", *"[](){}'\"\\\n\r:,*#é"]) + text[at + chance.randrange(4) :]
        try:
            tree = parse(text)
        except Unreadable:
            refused += 1
        else:
            assert all(1 <= getattr(node, "lineno", 1) <= text.count("\n") + 1 for node in ast.walk(tree))
    assert 0 < refused < 500
