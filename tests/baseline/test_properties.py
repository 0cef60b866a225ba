"""Seeded random projects full of old defects: reformatting, renaming and moving introduce nothing, copying one."""

import ast
import random
from dataclasses import dataclass, replace

import pytest

from review_agent.rule.discovery import discover
from support.reviewing import OTHER_PASSWORD, PASSWORD, Danger, reviewed

HEADER = "import os\n\nfrom flask import request\n\n\n"
DEFECTS = [
    "danger('run {n} ' + {local})",
    "danger({local})",
    "danger(remote('field {n}'), {local})",
    "os.system('ping -c{n} ' + request.args['host'])",
    "eval(request.form['sum'])",
    "cursor.execute('SELECT * FROM t{n} WHERE id = ' + {local})",
    "spare_{local} = {local} * {n}",
    f"connect({{local}}, password='{PASSWORD}')",
    f"connect({{local}}, password='{OTHER_PASSWORD}')",
    "if {local}:\n        for a in {local}:\n            if a > {n}:\n"
    "                if a.ok:\n                    print(a)",
]
SEEDS = range(15)


@dataclass(frozen=True)
class Function:
    path: str
    name: str
    local: str
    defect: str
    number: int

    def text(self):
        defect = self.defect.format(local=self.local, n=self.number)
        return (
            f"def {self.name}(value):\n    {self.local} = value.get('key')\n    {defect}\n    return {self.local}\n\n\n"
        )


def project(chance):
    paths = ["shop/a.py", "shop/b.py", "c.py"]
    return [Function(chance.choice(paths), f"task_{n}", "item", chance.choice(DEFECTS), n) for n in range(10)]


def files(functions):
    found = {}
    for function in functions:
        found[function.path] = found.get(function.path, HEADER) + function.text()
    return found


def reformatted(sources, chance):
    def restyle(text):
        text = ast.unparse(ast.parse(text)).replace("'", '"').replace("danger(", "danger(\n        ")
        return "# A note.\n" * chance.randrange(3) + text.replace("    ", chance.choice(["  ", "\t", "    "])) + "\n"

    return {path: restyle(text) for path, text in sources.items()}


def renamed(functions, chance):
    folder = chance.choice(["", "src/"])
    return [
        replace(each, path=folder + each.path, name=chance.choice([each.name, f"job_{each.number}"]), local="entry")
        for each in functions
    ]


def moved(functions, chance):
    homes = [replace(each, path=chance.choice([each.path, "shop/a.py", "shop/new.py"])) for each in functions]
    return chance.sample(homes, len(homes))


def review(base, head):
    result = reviewed(base, head, [*discover(), Danger()])
    assert result.gaps == ()
    return result


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("edits", ["reformat", "rename", "move", "reformat rename move"])
def test_refactoring_introduces_and_fixes_nothing(edits, seed):
    chance = random.Random(seed)
    before = after = project(chance)
    after = renamed(after, chance) if "rename" in edits else after
    after = moved(after, chance) if "move" in edits else after
    result = review(files(before), reformatted(files(after), chance) if "reformat" in edits else files(after))
    assert (result.findings, result.fixed) == ((), ())


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("also_refactor", [False, True])
def test_copying_a_defect_introduces_exactly_one(also_refactor, seed):
    chance = random.Random(seed)
    before = project(chance)
    after = moved(renamed(before, chance), chance) if also_refactor else list(before)
    copy = replace(chance.choice(after), name="copy", path=chance.choice(after).path)
    after.insert(chance.randrange(len(after)), copy)
    result = review(files(before), files(after))
    assert (len(result.findings), result.fixed) == (1, ())


@pytest.mark.parametrize("seed", SEEDS)
def test_every_generated_function_has_one_defect(seed):
    functions = project(random.Random(seed))
    findings = review({}, files(functions)).findings
    assert sum(1 + len(finding.joined_fingerprints) for finding in findings) == len(functions)
