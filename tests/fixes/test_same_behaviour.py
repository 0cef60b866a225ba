"""Each sample is run before and after `fix`, on generated inputs. What is not fixed must at least be found."""

import asyncio
import enum
import hashlib
import io
import sqlite3
import tarfile
import tempfile
from contextlib import closing
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import pytest
import requests
import yaml
from hypothesis import example, given
from hypothesis import strategies as st

from support.fixing import attempted, loaded, quickly

WORDS = st.sampled_from(["ann", "Bo", "", "7", "007", "é%", "a_b", "NULL", " x "])
NUMBERS = st.integers(-2, 9)


@cache
def versions(sample, is_fixed=True):
    """The names that the sample defines, before and after."""
    texts, combined = attempted(sample)
    assert combined.fixed or combined.declined
    assert bool(combined.fixed) == is_fixed, combined.declined
    return loaded(sample), loaded(texts["app.py"])


def in_sqlite(names, rows, fields):
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE TABLE t (id INTEGER, name TEXT, owner_id, price REAL)")
        db.executemany("INSERT INTO t VALUES (?, ?, ?, ?)", rows)
        names["request"] = SimpleNamespace(args=fields)
        return names["view"](db), db.execute("SELECT * FROM t").fetchall()


@pytest.mark.parametrize(
    ("value", "sql", "is_fixed"),
    [
        ("request.args['word']", "SELECT * FROM t WHERE name = '{x}'", True),
        ("request.args['word']", "SELECT * FROM t WHERE name LIKE '%{x}_'", True),
        ("request.args['word']", "INSERT INTO t VALUES (1, '{x}', '{x}', '{x}')", True),
        ("request.args['number']", "SELECT * FROM t WHERE id * price > '{x}'", True),
        ("request.args.get('maybe')", "SELECT * FROM t WHERE name = '{x}'", True),
        ("request.args.get('maybe') or 'ann'", "UPDATE t SET name = '{x}'", True),
        ("request.args['number']", "SELECT * FROM t WHERE owner_id = {x}", True),
        ("request.args.get('number', '3')", "SELECT * FROM t ORDER BY rowid LIMIT {x}", True),
        ("request.args.get('maybe')", "UPDATE t SET name = '{x}'", False),
        ("request.args.get('maybe')", "SELECT * FROM t WHERE name != '{x}'", False),
        ("request.args.get('missing') or 'NULL'", "UPDATE t SET owner_id = {x}", False),
        ("request.args.get('missing', 'id')", "SELECT * FROM t WHERE owner_id = {x}", False),
        ("request.args['fraction']", "SELECT * FROM t WHERE id * price > {x}", False),
        ("request.args['number']", "INSERT INTO t VALUES (1, 'a', {x}, 2)", False),
    ],
)
@quickly
@given(
    rows=st.lists(st.tuples(NUMBERS, WORDS, NUMBERS, NUMBERS), min_size=3, max_size=8),
    fields=st.fixed_dictionaries(
        {"word": WORDS, "number": NUMBERS.map(str), "fraction": st.just("2.5")}, optional={"maybe": WORDS}
    ),
)
def test_sqlite(value, sql, is_fixed, rows, fields):
    sample = f"""
        import sqlite3
        from flask import request

        def view(db: sqlite3.Connection):
            x = {value}
            return db.execute(f"{sql}").fetchall()
    """
    before, after = versions(sample, is_fixed)
    assert in_sqlite(after, rows, fields) == in_sqlite(before, rows, fields)


class Keys(str, enum.Enum):  # noqa: UP042 - unlike a StrEnum, it does not print as its value
    RIGHT = "ann"


@pytest.mark.parametrize("operator", ["==", "!="])
@pytest.mark.parametrize(
    "test",
    [
        "request.headers.get('X-Api-Key') {} api_key",
        "not request.headers.get('X-Api-Key') {} api_key",
        "is_open and api_key {} sent_api_key",
        "is_open or request.headers.get('X-Api-Key', '') {} api_key",
        "anything {} hmac.new(b'k', b'body', 'md5').hexdigest()",
        "request.headers.get('X-Api-Key') {} hmac.new(b'k', b'body', 'md5').hexdigest()",
    ],
)
@quickly
@given(data=st.data(), api_key=WORDS | st.just(Keys.RIGHT), is_open=st.booleans())
def test_comparisons(test, operator, data, api_key, is_open):
    sample = f"""
        import hmac
        from flask import request

        def is_allowed(api_key: str, is_open, anything):
            sent_api_key = request.headers.get('X-Api-Key')
            return {test.format(operator)}
    """
    before, after = versions(sample)
    digest = before["hmac"].new(b"k", b"body", hashlib.md5).hexdigest()
    texts = WORDS | st.sampled_from([digest, "ann", "None"])
    headers = data.draw(st.fixed_dictionaries({}, optional={"X-Api-Key": texts}))
    anything = data.draw(texts | st.sampled_from([None, 7, digest.encode()]))
    before["request"] = after["request"] = SimpleNamespace(headers=headers)
    assert after["is_allowed"](api_key, is_open, anything) == before["is_allowed"](api_key, is_open, anything)


@quickly
@given(st.recursive(st.none() | NUMBERS | WORDS | st.dates(), lambda it: st.lists(it) | st.dictionaries(WORDS, it)))
def test_yaml(document):
    before, after = versions("import yaml\ndef read(text):\n    return yaml.load(text, Loader=yaml.Loader)\n")
    text = yaml.safe_dump(document)
    assert after["read"](text) == before["read"](text) == document


@pytest.mark.parametrize(
    "draw", ["choice(range(n))", "randrange(n)", "randint(1, n)", "getrandbits(n)", "choices(range(n), k=2)[1]"]
)
@quickly
@given(n=st.integers(1, 3))
def test_a_draw_has_the_same_outcomes(draw, n):
    before, after = versions(
        f"import random\ndef make(n):\n    reset_token = str(random.{draw})\n    return reset_token\n"
    )
    # The chance that 400 draws miss one of eight outcomes is below 1e-22.
    assert {after["make"](n) for _ in range(400)} == {before["make"](n) for _ in range(400)}


@quickly
@given(st.dictionaries(st.sampled_from(["a", "b/c", "./d", "é f"]), st.tuples(st.binary(max_size=9), st.booleans())))
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_tar(members):
    sample = (
        "import tarfile\ndef unpack(data, to):\n    with tarfile.open(fileobj=data) as it:\n        it.extractall(to)\n"
    )
    data, trees = io.BytesIO(), []
    with tarfile.open(fileobj=data, mode="w") as archive:
        for name, (content, is_program) in members.items():
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(content), 0o755 if is_program else 0o644
            archive.addfile(member, io.BytesIO(content))
    for names in versions(sample):
        with tempfile.TemporaryDirectory() as folder:
            names["unpack"](io.BytesIO(data.getvalue()), folder)
            files = (it for it in Path(folder).rglob("*") if it.is_file())
            trees.append({it.relative_to(folder): (it.read_bytes(), it.stat().st_mode) for it in files})
    assert trees[0] == trees[1]
    assert len(trees[0]) == len(members)


@pytest.mark.parametrize(
    ("body", "is_fixed"),
    [
        ("seen = [n]; time.sleep(PAUSE); seen.append(n); return seen", True),
        ("total = shared['total']; time.sleep(PAUSE); shared['total'] = total + n", False),
    ],
)
@quickly
@given(amounts=st.lists(NUMBERS, max_size=4))
def test_tasks_that_sleep(body, is_fixed, amounts):
    async def outcome(names):
        shared = {"total": 0}
        return await asyncio.gather(*(names["work"](shared, it) for it in amounts)), shared

    lines = body.replace("; ", "\n    ")
    before, after = versions(f"import time\nPAUSE = float('0')\nasync def work(shared, n):\n    {lines}\n", is_fixed)
    assert asyncio.run(outcome(after)) == asyncio.run(outcome(before))


@quickly
@given(st.dictionaries(WORDS, WORDS))
def test_a_request_is_the_same(fields):
    sample = (
        "import requests\ndef send(fields):\n    return requests.post('http://127.0.0.1/a', fields, params=fields)\n"
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(requests.Session, "send", lambda self, sent, **rest: (sent.url, sent.body, sent.headers))
        before, after = versions(sample)
        assert after["send"](fields) == before["send"](fields)


SQLALCHEMY = """
    from sqlalchemy import ForeignKey, select, text, update
    from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column, relationship

    class Base(DeclarativeBase):
        pass

    class Book(Base):
        __tablename__ = "books"
        id: Mapped[int] = mapped_column(primary_key=True)
        author_id: Mapped[int | None] = mapped_column(ForeignKey("authors.id"))
        author: Mapped["Author"] = relationship("Author", back_populates="books")

    class Author(Base):
        __tablename__ = "authors"
        id: Mapped[int] = mapped_column(primary_key=True)
        name: Mapped[str] = mapped_column()
        books: Mapped[list[Book]] = relationship(Book, back_populates="author")

    def add_book(session, key):
        session.add(Book(author_id=key))

    def job(session: Session, word: str):
        result = []
        {}
        return result
"""
EACH_AUTHOR = "for author in session.scalars(select(Author).order_by(Author.id)).all():\n            "


def in_sqlalchemy(names, authors, word):
    from sqlalchemy import create_engine

    app, engine = SimpleNamespace(**names), create_engine("sqlite://")
    app.Base.metadata.create_all(engine)
    with app.Session(engine) as session:
        session.add_all(app.Author(name=name, books=[app.Book() for _ in range(count)]) for name, count in authors)
        session.add(app.Book())
        session.commit()
        outcome = app.job(session, word), session.execute(app.text("SELECT * FROM books")).all()
    engine.dispose()
    return outcome


@pytest.mark.parametrize(
    ("body", "is_fixed"),
    [
        ("""result += session.execute(text(f"SELECT id FROM authors WHERE name = '{word}'")).all()""", True),
        ("""result += session.scalars(select(Author.id).where(text(f"name LIKE '{word}%'"))).all()""", True),
        (EACH_AUTHOR + "result.append(sorted(book.id for book in author.books))", True),
        ("result += [it.author and it.author.name for it in session.query(Book).order_by(Book.id).all()]", True),
        (
            EACH_AUTHOR + "result.append(len(author.books))\n            word and add_book(session, author.id + 1)",
            False,
        ),
    ],
)
@quickly
@given(authors=st.lists(st.tuples(WORDS, st.integers(0, 2)), max_size=3), word=WORDS)
@example(authors=[("ann", 1), ("Bo", 2)], word="ann")
def test_sqlalchemy(body, is_fixed, authors, word):
    before, after = versions(SQLALCHEMY.format(body), is_fixed)
    assert in_sqlalchemy(after, authors, word) == in_sqlalchemy(before, authors, word)
