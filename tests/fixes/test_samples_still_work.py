"""The real rules find each defect, and the fixed sample is run: it does its job, and the defect is gone."""

import asyncio
import io
import random
import sqlite3
import subprocess
import sys
import tarfile
from types import SimpleNamespace

import pytest
import requests
import yaml

from support.fixing import clean, fixed, loaded

INJECTION = "x' OR '1'='1' --"


def test_sqlite():
    sample = """
        import sqlite3

        def find(connection: sqlite3.Connection, name, least):
            query = f"SELECT name FROM users WHERE name LIKE '%{name}%' AND age >= ? ORDER BY name"
            return connection.execute(query, (least,)).fetchall()

        def add(connection: sqlite3.Connection, name: str, age: int):
            connection.execute("INSERT INTO users VALUES ('%s', %s)" % (name, age))
    """
    before, after = loaded(sample), loaded(fixed(sample, "sql-injection"))
    connection = sqlite3.connect(":memory:")
    connection.execute("CREATE TABLE users (name TEXT, age INTEGER)")
    before["add"](connection, "ann", 30)
    after["add"](connection, "joanna", 9)
    after["add"](connection, "o'hara", 40)
    assert after["find"](connection, "an", 10) == before["find"](connection, "an", 10) == [("ann",)]
    assert after["find"](connection, "o'h", 10) == [("o'hara",)]
    assert len(before["find"](connection, "x' OR ? --", 1)) == 3
    assert after["find"](connection, "x' OR ? --", 1) == []
    connection.close()


SQLALCHEMY = """
    from sqlalchemy import ForeignKey, select, text
    from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column, relationship

    class Base(DeclarativeBase):
        pass

    class Book(Base):
        __tablename__ = "books"
        id: Mapped[int] = mapped_column(primary_key=True)
        author_id: Mapped[int] = mapped_column(ForeignKey("authors.id"))

    class Author(Base):
        __tablename__ = "authors"
        id: Mapped[int] = mapped_column(primary_key=True)
        name: Mapped[str] = mapped_column()
        books: Mapped[list[Book]] = relationship(Book)

    def ids(session: Session, name: str):
        return session.execute(text(f"SELECT id FROM authors WHERE name = '{name}'")).scalars().all()

    def filtered(session: Session, name: str):
        return session.scalars(select(Author.id).where(text(f"name = '{name}'"))).all()

    def counts(session: Session):
        return [len(author.books) for author in session.scalars(select(Author)).all()]

    def legacy_counts(session: Session):
        return [len(author.books) for author in session.query(Author).all()]
"""


def use_sqlalchemy(text):
    from sqlalchemy import create_engine, event

    app, engine, queries = SimpleNamespace(**loaded(text)), create_engine("sqlite://"), []
    app.Base.metadata.create_all(engine)
    with app.Session(engine) as session:
        session.add_all(app.Author(name=name, books=[app.Book() for _ in name]) for name in ("a", "bb", "ccc"))
        session.commit()
        found = [find(session, name) for name in ("bb", INJECTION) for find in (app.ids, app.filtered)]
    event.listen(engine, "before_cursor_execute", lambda *arguments: queries.append(arguments))
    for count in (app.counts, app.legacy_counts):
        with app.Session(engine) as session:
            assert count(session) == [1, 2, 3]
    engine.dispose()
    return found, len(queries)


def test_sqlalchemy():
    assert use_sqlalchemy(SQLALCHEMY) == ([[2], [2], [1, 2, 3], [1, 2, 3]], 8)
    assert use_sqlalchemy(fixed(SQLALCHEMY, "query-in-loop")) == ([[2], [2], [], []], 4)


DJANGO = {
    "shop/__init__.py": "",
    "shop/models.py": """
        from django.db import models

        class Author(models.Model):
            name = models.TextField()

        class Book(models.Model):
            title = models.TextField()
            author = models.ForeignKey(Author, models.CASCADE)
    """,
    "shop/queries.py": """
        from django.db import connection
        from shop.models import Book

        def books():
            return Book.objects.order_by("id")

        def titled(title: str):
            return list(Book.objects.raw(f"SELECT * FROM shop_book WHERE title = '{title}'"))

        def count(title):
            with connection.cursor() as cursor:
                cursor.execute("SELECT count(*) FROM shop_book WHERE title LIKE 'b%' AND title = '" + title + "'")
                return cursor.fetchone()[0]
    """,
    "shop/views.py": """
        from shop.queries import books

        def names():
            return [book.author.name for book in books()]
    """,
}
USE_DJANGO = """
    import sys, django
    from django.conf import settings
    database = {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}
    settings.configure(DEBUG=True, INSTALLED_APPS=["shop"], DATABASES={"default": database})
    django.setup()
    from django.db import connection, reset_queries
    from shop import models, queries, views
    with connection.schema_editor() as editor:
        editor.create_model(models.Author), editor.create_model(models.Book)
    for name in "abc":
        models.Book.objects.create(title="b" + name, author=models.Author.objects.create(name=name))
    reset_queries()
    print("".join(views.names()), len(connection.queries))
    for title in ("ba", sys.argv[1]):
        print(len(queries.titled(title)), queries.count(title))
"""


def use_django(folder, files):
    (folder / "shop").mkdir(parents=True)
    for path, text in files.items():
        (folder / path).write_text(clean(text), encoding="utf-8")
    command = [sys.executable, "-c", clean(USE_DJANGO), INJECTION]
    return subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout.splitlines()


def test_django_with_the_query_in_another_file(tmp_path):
    assert use_django(tmp_path / "before", DJANGO) == ["abc 4", "1 1", "3 3"]
    assert use_django(tmp_path / "after", fixed(DJANGO, "query-in-loop")) == ["abc 1", "1 1", "0 0"]


def test_a_signature_check():
    sample = """
        import hmac

        def is_genuine(key, body, given):
            return hmac.new(key, body, "sha256").hexdigest() == given
    """
    app = loaded(fixed(sample, "timing-unsafe-comparison"))
    right = app["hmac"].new(b"k", b"body", "sha256").hexdigest()
    answers = [app["is_genuine"](b"k", b"body", given) for given in (right, right[:-1], None, "é")]
    assert answers == [True, False, False, False]


def test_yaml():
    sample = """
        import yaml

        def read(text):
            return yaml.load(text, Loader=yaml.Loader)
    """
    before, after = loaded(sample)["read"], loaded(fixed(sample, "unsafe-deserialisation"))["read"]
    assert after("a: [1, x]") == before("a: [1, x]") == {"a": [1, "x"]}
    call = "!!python/object/apply:builtins.len [abc]"
    assert before(call) == 3
    with pytest.raises(yaml.YAMLError):
        after(call)


def test_a_token_keeps_its_form_and_no_longer_follows_the_seed():
    sample = """
        import random

        def reset_token():
            return "".join(random.choice("abcdef") for _ in range(32))
    """

    def twice(text):
        state, make = random.getstate(), loaded(text)["reset_token"]
        first = make()
        random.setstate(state)
        return {first, make()}

    tokens = twice(fixed(sample, "predictable-secret"))
    assert (len(twice(sample)), len(tokens)) == (1, 2)
    assert all(len(token) == 32 and set(token) <= set("abcdef") for token in tokens)


def test_tar(tmp_path):
    sample = """
        import tarfile

        def unpack(path, folder):
            with tarfile.open(path) as archive:
                archive.extractall(folder)
    """
    with tarfile.open(tmp_path / "in.tar", "w") as archive:
        for name in ("inside", "../outside"):
            archive.addfile(tarfile.TarInfo(name), io.BytesIO())
    with pytest.raises(tarfile.OutsideDestinationError):
        loaded(fixed(sample, "unsafe-archive-extraction"))["unpack"](tmp_path / "in.tar", tmp_path / "out")
    assert sorted(path.name for path in tmp_path.rglob("*side")) == ["inside"]


def test_a_sleep_lets_other_tasks_run():
    sample = """
        import time

        async def work(say, name):
            say(name)
            time.sleep(0.001)
            say(name)
    """

    async def order(text):
        log, work = [], loaded(text)["work"]
        await asyncio.gather(work(log.append, "a"), work(log.append, "b"))
        return "".join(log[:2]), len(log)

    assert asyncio.run(order(sample)) == ("aa", 4)
    assert asyncio.run(order(fixed(sample, "blocking-in-coroutine"))) == ("ab", 4)


def test_a_request_carries_its_timeout(monkeypatch):
    sample = """
        import requests

        def fetch():
            return requests.post("http://127.0.0.1/rates", data="x")
    """
    monkeypatch.setattr(requests.Session, "send", lambda self, request, timeout, **rest: (request.body, timeout))
    assert loaded(sample)["fetch"]() == ("x", None)
    assert loaded(fixed(sample, "missing-timeout"))["fetch"]() == ("x", 30)
