import subprocess
import sys

import pytest

from review_agent.fixes.edits import Declined
from support.fixing import rewritten

FETCH = "import requests\n\n\ndef f(address):\n    return «requests.get(address, headers=HEADERS)».json()\n"


@pytest.mark.parametrize(
    ("path", "text", "is_broken"),
    [
        ("pyproject.toml", "[tool.ruff]\nline-length = 60", True),
        ("pyproject.toml", "\ufeff[tool.black]\r\nline-length = 60\r\n", True),
        ("ruff.toml", "line-length = 60", True),
        ("setup.cfg", "[flake8]\nmax-line-length = 60  # narrow", True),
        (".editorconfig", "root = true\n[*]\nmax_line_length = 200\n[*.py]\nmax_line_length = 60", True),
        ("pyproject.toml", "[tool.ruff]\nline-length = 100", False),
        ("pyproject.toml", "[tool.ruff", False),
        (".editorconfig", "[*]\nmax_line_length = off", False),
        ("other/ruff.toml", "line-length = 60", False),
        ("ruff.toml", "line-length = 30", False),  # The line was too long before.
    ],
)
def test_the_length_that_the_project_states_is_kept(path, text, is_broken):
    after = rewritten("request-timeout", FETCH, others={path: text.encode()})
    assert "timeout=30" in after
    assert (after.count("\n") > FETCH.count("\n")) == is_broken


@pytest.mark.parametrize(
    ("kind", "addition", "line"),
    [
        ("request-timeout", "", "reply = «requests.get(address, headers=HEADERS)»  # é"),
        ("request-timeout", "", "«f(address, headers=ALL_THE_HEADERS_THAT_IT_WANTS)»"),
        ("request-timeout", "", "«f(\n        address, headers=ALL_THE_HEADERS_THAT_THE_SITE_WANTS\n    )»"),
        ("compare-digest", "", "if «request.headers.get('X-Key') != expected»:\n        return"),
        ("eager-load", '.select_related("customer")', "return «Order.objects.filter(paid=True).order_by('id')»"),
    ],
)
def test_a_long_line_is_broken_as_a_formatter_would(kind, addition, line):
    code = f"def f(address, expected: str):\n    {line}\n".replace("'", '"')
    after = rewritten(kind, code, addition, others={"ruff.toml": b"line-length = 60"})
    command = [sys.executable, "-m", "ruff", "format", "--isolated", "--line-length=60", "-"]
    assert subprocess.run(command, input=after, capture_output=True, encoding="utf-8", check=True).stdout == after
    assert max(map(len, after.split("\n"))) <= 60


def test_a_fix_that_cannot_be_made_to_fit_is_left():
    code = 'import random\ndef f():\n    return f"{«random.randint(0, 9)»}"\n'
    with pytest.raises(Declined, match="line length"):
        rewritten("secure-random", code, others={"ruff.toml": b"line-length = 40"})
