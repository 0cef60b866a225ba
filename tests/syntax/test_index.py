import pytest

from support.facts import definition, engine_of, engines_of

SHAPES = {
    "base.py": "class Shape:\n    def area(self): ...\n    def show(self): return self.area()\n",
    "flat.py": "from base import Shape as Base\nclass Square(Base):\n    def area(self): return super().area()\n",
    "deep.py": "import flat\nclass Tile(\n    flat.Square,\n): ...\n",
    "other.py": "class Shape: ...\nclass Blob(Shape):\n    def area(self): ...\nBlob().area()\n",
    "tests/test_a.py": "from base import Shape\nclass Fake(Shape): ...\nFake().area()\n",
}


def callers(engine, name):
    found = engine.project.index.callers(definition(engine, name))
    return [(it.module.path, it.node.lineno, it.is_certain) for it in found.references], found.is_whole


def test_subclasses_and_overrides_are_found_by_resolved_names():
    engine = engine_of(SHAPES)
    index = engine.project.index
    assert [it.name for it in index.subclasses(definition(engine, "base.py:Shape"))] == ["Square", "Tile"]
    assert [it.qualname for it in index.overrides(definition(engine, "base.py:Shape.area"))] == ["Square.area"]


def test_subclasses_of_a_library_class():
    engine = engine_of({"a.py": "from lib import View\nclass A(View): ...\n", "b.py": "import a\nclass B(a.A): ...\n"})
    assert [it.name for it in engine.project.index.subclasses("lib.View")] == ["A", "B"]


def test_a_method_is_called_through_its_bases_and_perhaps_on_an_unknown_object():
    engine = engine_of({**SHAPES, "use.py": "def f(thing):\n    return thing.area()\n"})
    assert callers(engine, "flat.py:Square.area") == ([("base.py", 3, True), ("use.py", 2, False)], True)


def test_a_function_is_found_through_aliases_and_not_in_comments_or_namesakes():
    engine = engine_of(
        {
            "a.py": "def run(): ...\n",
            "b.py": "from a import run as go\nimport a\ngo()\nhooks = [a.run]\n# run()\n",
            "c.py": "from a import run\ndef f(run):\n    run()\n",
            "d.py": "def run(): ...\nrun()\n",
        }
    )
    found = engine.project.index.callers(definition(engine, "a.py:run"))
    assert [(it.module.path, it.node.lineno, bool(it.call)) for it in found.references] == [
        ("b.py", 3, True),
        ("b.py", 4, False),
    ]
    assert found.is_whole


@pytest.mark.parametrize("text", ['HOOK = "a.run"\n', 'import a\ngetattr(a, "run")()\n', "run(\n"])
def test_the_list_is_not_whole_if_a_use_may_be_hidden(text):
    assert callers(engine_of({"a.py": "def run(): ...\n", "b.py": text}), "a.py:run") == ([], False)


def test_a_library_may_call_the_methods_of_its_subclass():
    assert callers(engine_of("import lib\nclass A(lib.Base):\n    def run(self): ...\n"), "A.run") == ([], False)


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_each_side_has_its_own_answer_when_a_changed_file_gains_a_caller(order):
    both = {"a.py": "def run(): ...\n"}
    engines = engines_of({**both, "b.py": "x = 1\n"}, {**both, "b.py": "import a\na.run()\n"})
    assert {side: callers(engines[side], "a.py:run")[0] for side in order} == {0: [], 1: [("b.py", 2, True)]}


def test_importers_include_dotted_strings():
    files = {
        "shop/urls.py": "",
        "a.py": 'include("shop.urls")\n',
        "b.py": "from shop import urls\n",
        "c.py": "urls = 1",
    }
    assert [it.path for it in engine_of(files).project.index.importers("shop/urls.py")] == ["a.py", "b.py"]
