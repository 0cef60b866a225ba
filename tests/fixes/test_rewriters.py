import pytest

from review_agent.fixes.edits import Declined
from support.fixing import clean, rewritten

TOP = "import hmac, os, random, secrets, time, uuid, asyncio, yaml, requests\nfrom yaml import load\n"


def in_function(kind, line, argument="", signature="def f(a, b)"):
    text = rewritten(kind, f"{TOP}{signature}:\n    {line}\n", argument)
    return text.partition(f"{signature}:\n    ")[2].removesuffix("\n")


@pytest.mark.parametrize(
    ("kind", "before", "after"),
    [
        ("safe-yaml", "«yaml.load(a)»", "yaml.safe_load(a)"),
        ("safe-yaml", "«load(a, yaml.Loader)»", "yaml.safe_load(a)"),
        ("safe-yaml", "«yaml.load(a, Loader=yaml.CLoader)»", "yaml.load(a, Loader=yaml.CSafeLoader)"),
        ("secure-random", "«random.randrange(a)»", "secrets.randbelow(a)"),
        ("safe-yaml", "«yaml.load_all(Loader=yaml.Loader, stream=a)»", "yaml.safe_load_all(stream=a)"),
        ("safe-yaml", "é = «yaml.unsafe_load(a)»  # é", "é = yaml.safe_load(a)  # é"),
        ("secure-random", "«random.choice(a)»", "secrets.choice(a)"),
        ("secure-random", "«random.getrandbits(64)»", "secrets.randbits(64)"),
        ("secure-random", "«random.choices(a, k=8)»", "secrets.SystemRandom().choices(a, k=8)"),
        ("secure-random", 'f"{«random.randint(0, 99)»:02d}"', 'f"{secrets.SystemRandom().randint(0, 99):02d}"'),
        ("secure-random", "«uuid.uuid1()».hex", "uuid.uuid4().hex"),
        ("tar-filter", "«a.extractall()»", 'a.extractall(filter="data")'),
        ("tar-filter", "«a.extract(b, path='x')»", "a.extract(b, path='x', filter='data')"),
        ("request-timeout", "«requests.get(a)».json()", "requests.get(a, timeout=30).json()"),
        (
            "request-timeout",
            "«requests.get(\n        a  # why\n    )»",
            "requests.get(\n        a,  # why\n        timeout=30\n    )",
        ),
        ("request-timeout", "«requests.get(a,\n        b)»", "requests.get(a,\n        b,\n        timeout=30)"),
        (
            "request-timeout",
            "«requests.get(\n        a, b  # why\n    )»",
            "requests.get(\n        a, b, timeout=30  # why\n    )",
        ),
        (
            "compare-digest",
            "return «a.digest() != b.digest()»",
            "return not hmac.compare_digest(a.digest(), b.digest())",
        ),
        (
            "compare-digest",
            "return «a.hexdigest() == b»",
            "return isinstance(b, str) and hmac.compare_digest(a.hexdigest().encode(), b.encode())",
        ),
        (
            "compare-digest",
            "return «request.headers.get('X') != a.hexdigest()»",
            "return not hmac.compare_digest(request.headers.get('X', '').encode(), a.hexdigest().encode())",
        ),
        (
            "compare-digest",
            "return «a.hexdigest() == request.headers['X']»",
            "return hmac.compare_digest(a.hexdigest().encode(), request.headers['X'].encode())",
        ),
    ],
)
def test_rewrites(kind, before, after):
    assert in_function(kind, before) == after


@pytest.mark.parametrize(
    ("kind", "line"),
    [
        ("safe-yaml", "«yaml.load(a, Loader=b)»"),
        ("safe-yaml", "yaml.add_constructor('!x', b); «yaml.load(a)»"),
        ("safe-yaml", "«a.load(b)»"),
        ("secure-random", "random.seed(a); «random.choice(b)»"),
        ("secure-random", "«a.choice(b)»"),
        ("secure-random", "secrets = [«random.choice(b)»]"),
        ("secure-random", "«uuid.uuid1()».time"),
        ("secure-random", 'f"{«random.random()»=}"'),
        ("tar-filter", "«a.extractall(**b)»"),
        ("tar-filter", "«a.extractall(filter='fully_trusted')»"),
        ("request-timeout", "«requests.get(a, timeout=None)»"),
        ("request-timeout", "«requests.get(a, stream=True)»"),
        ("request-timeout", "«a»"),
        ("request-timeout", "«requests.get(a, params={'timeout': 60})»"),
        ("compare-digest", "return «a['token'] == b»"),
        ("compare-digest", "return «a == request.form['password']»"),
        ("compare-digest", "return «request.headers.get('X') == os.getenv('T')»"),
        ("async-sleep", "«time.sleep(1)»"),
        ("compare-digest", "return «a.token == b»"),
        ("compare-digest", "return «a.digest() == b»"),
        ("compare-digest", "return «a['t'] == b == 1»"),
        ("compare-digest", "return a.filter(«b.token == os.getenv('T')»)"),
        ("compare-digest", "clause = «User.token == os.getenv('T')»"),
        ("compare-digest", "return («a['t']  # why\n        == b»)"),
    ],
)
def test_declines(kind, line):
    with pytest.raises(Declined):
        in_function(kind, line)


def test_sleep_is_awaited():
    assert in_function("async-sleep", "«time.sleep(a)»", signature="async def f(a)") == "await asyncio.sleep(a)"
    text = rewritten("async-sleep", "import trio\nfrom time import sleep\nasync def f():\n    «sleep(1)»\n")
    assert text.endswith("await trio.sleep(1)\n")


@pytest.mark.parametrize(
    "line",
    [
        "with a.lock: «time.sleep(1)»",
        "a(lambda: «time.sleep(1)»)",
        "def g(): «time.sleep(1)»",
        "with a.turn: «time.sleep(1)»",
        "n = a.count; «time.sleep(1)»; a.count = n + 1",
    ],
)
def test_sleep_is_left_in_a_plain_function_and_where_another_task_could_interfere(line):
    with pytest.raises(Declined):
        in_function("async-sleep", line, signature="async def f(a)")


@pytest.mark.parametrize(
    ("before", "addition", "after"),
    [
        ("«a.objects.all()»", '.select_related("x")', 'a.objects.select_related("x")'),
        ('«a.select_related("w")»', '.select_related("x")', 'a.select_related("w", "x")'),
        ("«a.options(b)»", ".options(load(b.x))", "a.options(b, load(b.x))"),
        ("«a.filter(b)»", '.select_related("x").select_related("y")', 'a.filter(b).select_related("x", "y")'),
        ("«list(a.filter(b)[:5])»", '.select_related("x")', 'list(a.filter(b).select_related("x")[:5])'),
        ("(«a\n     .filter(b)\n     .all()»)", ".options(b)", "(a\n     .filter(b)\n     .options(b)\n     .all())"),
        ("«a.query(b).all()»", ".options(load(b.x))", "a.query(b).options(load(b.x)).all()"),
        (
            "«a.execute(b.where(1)).scalars()»",
            ".options(load(b.x))",
            "a.execute(b.where(1).options(load(b.x))).scalars()",
        ),
    ],
)
def test_an_eager_load_goes_where_the_query_is_still_a_query(before, addition, after):
    assert in_function("eager-load", f"return {before}", addition) == f"return {after}"


@pytest.mark.parametrize(
    ("line", "addition"),
    [
        ("return «a.only('id')»", '.select_related("x")'),
        ("return «a.all()».select_for_update()", '.select_related("x")'),
        ("return «a.all()».iterator()", '.prefetch_related("x")'),
        ("if b: a = «a.filter(b)»", '.select_related("x")'),
        ("return «a | b»", '.select_related("x")'),
        ("return «a.query(b).group_by(b)»", ".options(load(b.x))"),
        ("return «a.query(b)»", ".options(load(Author.books))"),
    ],
)
def test_an_eager_load_that_would_fail_is_declined(line, addition):
    with pytest.raises(Declined):
        in_function("eager-load", line, addition)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "import hmac\n\n\n"),
        ('"""Doc."""\n\n\n', '"""Doc."""\n\nimport hmac\n\n\n'),
        ("#!/usr/bin/env python\n# coding: utf-8\n", "#!/usr/bin/env python\n# coding: utf-8\nimport hmac\n\n\n"),
        ("# Licence\n\n# About f.\n", "# Licence\n\nimport hmac\n\n\n# About f.\n"),
        ("from __future__ import annotations\n\n\n", "from __future__ import annotations\n\nimport hmac\n\n\n"),
        ("import abc\nimport os\n", "import abc\nimport hmac\nimport os\n"),
        ("import os\n\nimport flask\n", "import hmac\nimport os\n\nimport flask\n"),
        ("import flask\n", "import hmac\n\nimport flask\n"),
        ("import hmac\n", "import hmac\n"),
    ],
)
def test_an_import_goes_where_it_belongs(before, after):
    text = rewritten("compare-digest", before + "def f(a, b):\n    return «a.digest() == b.digest()»\n")
    assert text.partition("def f")[0] == after


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("from sqlalchemy import select\n", "from sqlalchemy import select\nfrom sqlalchemy.orm import joinedload\n"),
        ("from sqlalchemy.orm import Session\n", "from sqlalchemy.orm import Session, joinedload\n"),
        (
            "from sqlalchemy.orm import relationship  # x\n",
            "from sqlalchemy.orm import joinedload, relationship  # x\n",
        ),
        (
            "from sqlalchemy.orm import (\n    Session,\n)\n",
            "from sqlalchemy.orm import (\n    Session,\n    joinedload,\n)\n",
        ),
    ],
)
def test_a_name_joins_the_import_that_is_there(before, after):
    code = before + "def f(q, A):\n    return «q»\n"
    text = rewritten("eager-load", code, ".options(joinedload(A.b))", ("sqlalchemy.orm.joinedload",))
    assert text.partition("def f")[0] == after


@pytest.mark.parametrize(
    ("top", "others"),
    [
        ("from . import secrets", {}),
        ("secrets = {}", {}),
        ("if TYPE_CHECKING: import secrets", {}),
        ("", {"secrets.py": b""}),
    ],
)
def test_a_name_that_means_something_else_is_not_used(top, others):
    code = clean(f"""
        import random
        {top}
        def f(a):
            return «random.choice(a)»
    """)
    with pytest.raises(Declined):
        rewritten("secure-random", code, others=others)


def test_newer_syntax_elsewhere_in_the_file_stays():
    code = "import requests\ntype Url = str\ndef f[T](url: T):\n    return «requests.get(url)»\n"
    assert rewritten("request-timeout", code) == code.replace("«", "").replace(")»", ", timeout=30)")


@pytest.mark.parametrize(
    ("kind", "call", "path", "text"),
    [
        ("safe-yaml", "yaml.load(a)", "tags.py", "import yaml\nyaml.add_constructor('!x', str)"),
        ("safe-yaml", "yaml.load(a)", "store.py", "import yaml\nyaml.dump((1, 2))"),
        ("safe-yaml", "yaml.load(a)", "data.yml", "size: !!python/tuple [1, 2]"),
        ("secure-random", "random.choice(a)", "main.py", "import random\nrandom.seed(7)"),
        ("tar-filter", "a.extractall()", "pyproject.toml", '[project]\nrequires-python = ">=3.7"'),
        ("request-timeout", "urlopen(a)", "main.py", "import socket\nsocket.setdefaulttimeout(600)"),
        ("async-sleep", "time.sleep(1)", "main.py", "import trio"),
    ],
)
def test_another_file_can_make_a_rewrite_unsafe(kind, call, path, text):
    code = f"import random, time, yaml\nasync def f(a):\n    «{call}»\n"
    assert call not in rewritten(kind, code)
    with pytest.raises(Declined):
        rewritten(kind, code, others={path: text.encode()})


@pytest.mark.parametrize(
    ("more", "other", "stays"),
    [
        ("", "", False),
        ("x = random.random()", "", True),
        ("", "patch('app.random')", True),
        ("", "from app import *", True),
    ],
)
def test_an_import_goes_with_its_last_use(more, other, stays):
    code = f"import random\ndef f(a):\n    return «random.choice(a)»\n{more}\n"
    assert ("import random" in rewritten("secure-random", code, others={"other.py": other.encode()})) == stays


def test_djangos_settings_are_read_for_a_secrets_type():
    code = "from django.conf import settings\ndef f(request):\n    return «request.GET['key'] == settings.KEY»\n"
    known = {"site/settings.py": b"import os\nKEY = os.environ['KEY']\n"}
    assert "settings.KEY.encode())" in rewritten("compare-digest", code, others=known)
    with pytest.raises(Declined):
        rewritten("compare-digest", code, others={**known, "site/local.py": b"KEY = b'bytes'\n"})
