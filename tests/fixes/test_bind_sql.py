from contextlib import nullcontext

import pytest

from review_agent.fixes.edits import Declined
from support.fixing import clean, rewritten


def bound(call, style="qmark", top=""):
    text = rewritten("bind-sql", f"{top}def f(c, a, b: str, p, n: int, o: str | None):\n    return «{call}»\n", style)
    return text.partition("    return ")[2].removesuffix("\n")


@pytest.mark.parametrize(
    "sql",
    [
        '''f"SELECT * FROM t WHERE x = '{b}' AND y"''',
        """"SELECT * FROM t WHERE x = '%s' AND y" % b""",
        """"SELECT * FROM t WHERE x = '%s' AND y" % (b,)""",
        """"SELECT * FROM t WHERE x = '%(x)s' AND y" % {"x": b}""",
        """"SELECT * FROM t WHERE x = '{}' AND y".format(b)""",
        """"SELECT * FROM t WHERE x = '{x}' AND y".format(x=b)""",
        '''"SELECT * FROM t WHERE x = '" + b + "' AND y"''',
        '''"SELECT * FROM t " + f"WHERE x = '{b}' AND y"''',
    ],
)
def test_every_way_of_building_gives_the_same_query(sql):
    assert bound(f"c.execute({sql})") == 'c.execute("SELECT * FROM t WHERE x = ? AND y", (b,))'


@pytest.mark.parametrize(
    ("style", "before", "after"),
    [
        ("qmark", """c.execute(f"SELECT 1 WHERE x = '{o}'")""", 'c.execute("SELECT 1 WHERE x = ?", (o,))'),
        ("qmark", """c.execute(f"SELECT 1 WHERE x * y > {n}")""", 'c.execute("SELECT 1 WHERE x * y > ?", (n,))'),
        (
            "qmark",
            """c.execute("SELECT 1 WHERE t.id = " + request.args["id"])""",
            'c.execute("SELECT 1 WHERE t.id = ?", (int(request.args["id"]),))',
        ),
        ("format", """c.execute(f"SELECT 1 WHERE x = '{b}'")""", 'c.execute("SELECT 1 WHERE x = %s", (b,))'),
        ("django", """c.raw(f"SELECT 1 WHERE x = '{b}'")""", 'c.raw("SELECT 1 WHERE x = %s", params=[b])'),
        (
            "named",
            """c.execute(f"SELECT 1 WHERE x = '{b}'")""",
            'c.execute("SELECT 1 WHERE x = :b_value", {"b_value": b})',
        ),
        (
            "numeric_dollar",
            """c.fetch(f"SELECT 1 WHERE x LIKE '{b}' AND y = $1", p, timeout=3)""",
            'c.fetch("SELECT 1 WHERE x LIKE $2 AND y = $1", p, b, timeout=3)',
        ),
        ("sqlalchemy", """text(f"x = '{b}' OR y = '{b}'")""", 'text("x = :b OR y = :b").bindparams(b=b)'),
        ("sqlalchemy", """text(f"x = '{b}' OR y = :b")""", 'text("x = :b_2 OR y = :b").bindparams(b_2=b)'),
        (
            "qmark",
            """c.execute(f"SELECT 1 WHERE x LIKE '%{a}%'")""",
            'c.execute("SELECT 1 WHERE x LIKE ?", (f"%{a}%",))',
        ),
        (
            "qmark",
            """c.execute("SELECT 1 WHERE x LIKE '%s%%'" % a)""",
            'c.execute("SELECT 1 WHERE x LIKE ?", (f"{a}%",))',
        ),
        (
            "qmark",
            """c.execute(f"SELECT 1 WHERE x = 'it''s {a}'")""",
            """c.execute("SELECT 1 WHERE x = ?", (f"it's {a}",))""",
        ),
        (
            "qmark",
            """c.execute(f"SELECT '?' WHERE x = ? AND y = '{b}' AND z = ?", [a, p])""",
            """c.execute("SELECT '?' WHERE x = ? AND y = ? AND z = ?", [a, b, p])""",
        ),
        (
            "qmark",
            """c.execute(f"SELECT 1 WHERE y = '{b}' AND x = ? AND z = ?", p)""",
            'c.execute("SELECT 1 WHERE y = ? AND x = ? AND z = ?", (b, *p))',
        ),
        (
            "qmark",
            """c.execute(f"SELECT 1 WHERE x = :x AND y = '{b}'", {"x": a})""",
            'c.execute("SELECT 1 WHERE x = :x AND y = :b_value", {"x": a, "b_value": b})',
        ),
        (
            "format",
            """c.execute(f"SELECT 1 WHERE x = %(x)s AND y = '{b}'", p)""",
            'c.execute("SELECT 1 WHERE x = %(x)s AND y = %(b)s", {**p, "b": b})',
        ),
        (
            "format",
            """c.execute(f"SELECT n % 2 WHERE x LIKE 'a%' AND y = '{b}'")""",
            """c.execute("SELECT n %% 2 WHERE x LIKE 'a%%' AND y = %s", (b,))""",
        ),
        (
            "format",
            """c.execute(f"SELECT n %% 2 WHERE x = %s AND y LIKE '{b}%%'", (a,))""",
            'c.execute("SELECT n %% 2 WHERE x = %s AND y LIKE %s", (a, f"{b}%"))',
        ),
        (
            "qmark",
            """c.execute(f"INSERT INTO t VALUES ('{b}', {n}, '{{}}')")""",
            """c.execute("INSERT INTO t VALUES (?, ?, '{}')", (b, n))""",
        ),
        (
            "qmark",
            """c.execute(f"SELECT '{{}}' FROM {TABLE} WHERE x = lower('{b}') LIMIT {n}")""",
            """c.execute(f"SELECT '{{}}' FROM {TABLE} WHERE x = lower(?) LIMIT ?", (b, n))""",
        ),
        (
            "qmark",
            r"c.execute('SELECT\n1 WHERE x=\'' + a + '\'AND y')",
            r"c.execute('SELECT\n1 WHERE x=? AND y', (a,))",
        ),
        ("qmark", """c.execute("SELECT 1 WHERE x = '" + a + "'")""", 'c.execute("SELECT 1 WHERE x = ?", (a,))'),
    ],
)
def test_styles_patterns_and_existing_parameters(style, before, after):
    assert bound(before, style) == after


@pytest.mark.parametrize(
    ("top", "mark"),
    [
        ("import sqlite3\n", "?"),
        ("from psycopg2 import connect\n", "%s"),
        ('db.execute("DELETE WHERE a = ?", [1])\n', "?"),
    ],
)
def test_an_unknown_style_is_read_from_the_file(top, mark):
    assert f'x = {mark}"' in bound("""c.execute(f"SELECT 1 WHERE x = '{b}'")""", "", top)


def test_an_unknown_style_is_read_from_the_marks_first():
    call = """c.execute(f"SELECT 1 WHERE y = %s AND x = '{b}'", [a])"""
    assert bound(call, "", "import sqlite3\n") == 'c.execute("SELECT 1 WHERE y = %s AND x = %s", [a, b])'


@pytest.mark.parametrize("top", ["", "import sqlite3, psycopg2\n", "import sqlite3, sqlalchemy\n"])
def test_a_style_is_never_guessed(top):
    with pytest.raises(Declined, match="style"):
        bound("""c.execute(f"SELECT 1 WHERE x = '{b}'")""", "", top)


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT * FROM {n} WHERE x = '{b}'",
        "SELECT {n} FROM t",
        "SELECT * FROM t ORDER BY {n}",
        "SELECT * FROM t ORDER BY x, '{b}'",
        "SELECT * FROM t WHERE {n} = 1",
        "SELECT * FROM t WHERE x = 1 AND {n}",
        "SELECT * FROM t WHERE x = t.{n}",
        "SELECT * FROM t WHERE x = {n}.id",
        "SELECT * FROM t WHERE x = col_{n}",
        "SELECT * FROM t WHERE x = {p.column}",
        "SELECT * FROM t WHERE x IN ({n})",
        "SELECT * FROM t WHERE x IN ('{b}')",
        "SELECT * FROM t WHERE x IN {n}",
        "SELECT * FROM t JOIN u ON t.id = {n}",
        "SELECT * FROM t WHERE length(x) > {a}",
        "SELECT * FROM t WHERE x > now() - INTERVAL '{b} days'",
        "SELECT * FROM t WHERE x = E'{b}'",
        "SELECT * FROM t WHERE x = `{n}`",
        "SELECT * FROM t WHERE x = '{b}",
        "SELECT * FROM t WHERE x = {a!r}",
        "SELECT * FROM t WHERE x = '{a:%Y}'",
        "SELECT * FROM t WHERE x = '{escape(a)}'",
        "SELECT * FROM t WHERE x = '{next(p)}' AND y = '{next(p)}'",
        "SELECT * FROM t WHERE x = ? AND y = '{b}'",
        "SELECT * FROM t -- = '{b}'",
        "SELECT 1; DELETE FROM t WHERE x = '{b}'",
        "INSERT INTO t VALUES ({n})",
        "SELECT * FROM t WHERE x = '{a}'",
        "SELECT * FROM t WHERE id = {b}",
        "SELECT * FROM t WHERE x != '{o}'",
        "SELECT * FROM t WHERE NOT (x = '{o}')",
        "UPDATE t SET x = '{o}'",
        "SELECT * FROM t LIMIT {a}",
        "PRAGMA key = '{b}'",
        "CREATE VIEW v AS SELECT * FROM t WHERE x = '{b}'",
    ],
)
def test_what_is_not_plainly_one_value_is_declined(sql):
    with pytest.raises(Declined):
        bound(f'c.execute(f"{sql}")')


@pytest.mark.parametrize(
    "call", ["c.executemany({}, p)", "c.executescript({})", "c.execute({}, *p)", "c.execute({}, a, p)"]
)
def test_calls_that_take_parameters_otherwise_are_declined(call):
    with pytest.raises(Declined):
        bound(call.format('''f"DELETE FROM t WHERE x = '{b}'"'''))


def test_layout_and_comments_stay():
    before = """
        def f(c, name: str, city: str):
            «c.execute(
                "SELECT * FROM t "  # everything
                f"WHERE name = '{name}' "
                f"AND city = '{city}'",  # exact
            )»
    """
    after = """
        def f(c, name: str, city: str):
            c.execute(
                "SELECT * FROM t "  # everything
                "WHERE name = ? "
                "AND city = ?",  # exact
                (name, city),
            )
    """
    assert rewritten("bind-sql", before, "qmark") == clean(after)


@pytest.mark.parametrize(
    ("built", "after"),
    [
        (
            '''f"""\n        SELECT 1\n        WHERE x = '{b}'\n    """''',
            '"""\n        SELECT 1\n        WHERE x = ?\n    """',
        ),
        (
            """(\n        "SELECT 1 "\n        + "WHERE x = '" + b + "'"\n    )""",
            '(\n        "SELECT 1 "\n        "WHERE x = ?"\n    )',
        ),
        ("""("SELECT 1 "\n         "WHERE x = '%s'") % b""", '("SELECT 1 "\n         "WHERE x = ?")'),
    ],
)
def test_a_variable_is_rewritten_where_it_is_assigned(built, after):
    text = "def f(db, b: str):\n    q = {}\n    with db.cursor() as c:\n        {}\n"
    text += "    q = 'SELECT 2'\n    db.execute(q)\n"
    assert rewritten("bind-sql", text.format(built, "«c.execute(q)»"), "qmark") == text.format(
        after, "c.execute(q, (b,))"
    )


@pytest.mark.parametrize(
    ("between", "afterwards"),
    [
        ("b = b.upper()", ""),
        ("p.name = 1", ""),
        ("refresh(p)", ""),
        ("q += ' LIMIT 1'", ""),
        ("if b: q = 'SELECT 2'", ""),
        ("log(q)", ""),
        ("", "c.execute(q)"),
        ("", "q += ' LIMIT 1'"),
    ],
)
def test_a_variable_is_left_if_anything_else_depends_on_it(between, afterwards):
    text = f"""
        def f(c, b: str, p):
            q = f"SELECT 1 WHERE x = '{{b}}' AND y LIKE '{{p.name}}%'"
            {between}
            «c.execute(q)»
            {afterwards}
    """
    with pytest.raises(Declined):
        rewritten("bind-sql", text, "qmark")


def test_a_value_that_was_escaped_earlier_is_left():
    text = """
        def f(c, b):
            b = b.replace("'", "''")
            «c.execute(f"SELECT 1 WHERE x = '{b}'")»
    """
    with pytest.raises(Declined, match="escaped"):
        rewritten("bind-sql", text, "qmark")


FIND = """
    def find(c, name):
        «c.execute(f"UPDATE t SET x = '{name}'")»
"""


@pytest.mark.parametrize(
    ("caller", "is_text"),
    [
        ("find(c, request.form['name'])", True),
        ("find(c, name=request.args.get('name', '').strip())", True),
        ("name = request.args.get('name')\n    if not name:\n        abort(400)\n    find(c, name)", True),
        ("name = request.args.get('name')\n    if name is not None and c:\n        find(c, name)", True),
        ("name = request.args.get('name')\n    if not name and c:\n        return\n    find(c, name)", False),
        ("find(c, request.args.get('name'))", False),
        ("find(c, 'a'); find(c, uuid.uuid4())", False),
        ("find(c, 'a'); later(find)", False),
        ("find(c, 'a'); other(c, None)", False),
        ("find(c, *c)", False),
        ("find(c, self.get_argument('name'))", True),
        ("path('users/<slug:name>/', find)", True),
        ("path('users/<uuid:name>/', find)", False),
        ("find(c, str(c.replace('x', 'xx')))", False),
    ],
)
def test_a_parameter_is_a_string_if_every_caller_passes_one(caller, is_text):
    top = "from django.urls import path\nfrom app import find, find as other\n"
    others = {"views.py": f"{top}def view(c):\n    {caller}\n".encode()}
    with nullcontext() if is_text else pytest.raises(Declined):
        assert 'x = ?", (name,))' in rewritten("bind-sql", FIND, "qmark", others=others)


def test_a_driver_that_binds_by_type_gets_text_only_where_text_must_stand():
    with pytest.raises(Declined, match="column's type"):
        bound("""c.fetch(f"SELECT 1 WHERE x = '{b}'")""", "numeric_dollar")
    with pytest.raises(Declined, match="column's type"):
        bound("""text(f"x = '{b}'")""", "sqlalchemy", "URL = 'postgresql+psycopg://'\n")


def test_the_projects_own_execute_is_given_no_argument_that_it_lacks():
    top = "import sqlite3\nclass Db:\n    def execute(self, sql): ...\n"
    with pytest.raises(Declined, match="own function"):
        bound("""c.execute(f"SELECT 1 WHERE x = '{b}'")""", "", top)


def test_an_annotation_does_not_overrule_what_a_caller_passes():
    code = 'def find(c, least: int):\n    «c.execute(f"SELECT 1 WHERE x * y > {least}")»\n'
    assert "(least,)" in rewritten("bind-sql", code, "qmark")
    with pytest.raises(Declined):
        rewritten("bind-sql", code + "find(c, request.args['least']), find(c, unknown())\n", "qmark")


def test_a_value_that_leaves_an_f_string_gets_the_files_quotes():
    call = """c.execute(f"SELECT 1 WHERE id = {request.args['id']}")"""
    assert bound(call, top='NAME = "shop"\n').endswith('(int(request.args["id"]),))')
