"""The rule must fire exactly where the real ORM runs more queries for twenty rows than for two."""

import importlib.util
import json
import re
import subprocess
import sys
from functools import cache
from pathlib import Path
from types import ModuleType

import pytest

SAMPLES = Path(__file__).parents[2] / "fixtures" / "orm"
SIZES = (2, 20)


def load(name):
    spec = importlib.util.spec_from_file_location(name, SAMPLES / f"{name}.py")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def cases_of(name):
    return re.findall(r"^def (case_\w+)", (SAMPLES / f"{name}.py").read_text(encoding="utf-8"), re.MULTILINE)


def django_counts():
    import django
    from django.conf import settings

    # Reverse relations exist only between the models of an installed application.
    application = sys.modules["sample"] = ModuleType("sample")
    application.__path__ = [str(SAMPLES)]
    database = {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}
    settings.configure(DATABASES={"default": database}, INSTALLED_APPS=["sample"])
    django.setup()
    from django.db import connection
    from django.test.utils import CaptureQueriesContext

    sample = load("django_sample")
    with connection.schema_editor() as editor:
        for model in sample.MODELS:
            editor.create_model(model)
    for size in SIZES:
        while sample.Book.objects.count() < size:
            sample.add_row()
        for case in cases_of("django_sample"):
            with CaptureQueriesContext(connection) as queries:
                getattr(sample, case)()
            yield case, size, len(queries)


def sqlalchemy_counts():
    from sqlalchemy import create_engine, event
    from sqlalchemy.orm import Session

    sample, queries = load("sqlalchemy_sample"), []
    for size in SIZES:
        engine = create_engine("sqlite://")
        sample.Base.metadata.create_all(engine)
        with Session(engine) as session, session.begin():
            for _ in range(size):
                sample.add_row(session)
        event.listen(engine, "before_cursor_execute", lambda *arguments: queries.append(arguments))
        for case in cases_of("sqlalchemy_sample"):
            queries.clear()
            with Session(engine) as session:
                getattr(sample, case)(session)
            yield case, size, len(queries)
        engine.dispose()


COUNTERS = {"django_sample": django_counts, "sqlalchemy_sample": sqlalchemy_counts}


@cache
def growing(name):
    # In a process of its own, since Django can be configured only once.
    output = subprocess.run([sys.executable, __file__, name], capture_output=True, check=True).stdout
    counts = {(case, size): count for case, size, count in json.loads(output)}
    return {case for case in cases_of(name) if counts[case, SIZES[1]] > counts[case, SIZES[0]]}


@cache
def reported(name):
    from support.reviewing import reviewed

    text = (SAMPLES / f"{name}.py").read_text(encoding="utf-8")
    review = reviewed({}, {"models.py": text})
    # A loop over one row's children is a hint, and its claim must be as true as a finding's.
    short = [hint for hint in review.hints if "belongs to one row" in hint.doubt]
    findings = [finding for finding in (*review.findings, *short) if finding.rule == "query-in-loop"]
    lines = {step.line for it in findings for route in (it.trace, *it.other_routes) for step in route}
    functions = {
        re.findall(r"^(?:def|class) (\w+)", "\n".join(text.split("\n")[:line]), re.MULTILINE)[-1] for line in lines
    }
    return functions


@pytest.mark.parametrize(("name", "case"), [(name, case) for name in COUNTERS for case in cases_of(name)])
def test_it_fires_exactly_where_the_count_grows(name, case):
    assert (case in reported(name)) == (case in growing(name))


@pytest.mark.parametrize("name", COUNTERS)
def test_the_samples_hold_both_kinds(name):
    assert 0 < len(growing(name)) < len(cases_of(name))


if __name__ == "__main__":
    print(json.dumps(list(COUNTERS[sys.argv[1]]())))
