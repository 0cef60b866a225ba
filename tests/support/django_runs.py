"""Run the jobs in shop/before.py and shop/after.py on generated rows. A process of its own keeps Django's settings."""

import json
import sys
from importlib import import_module

import django
from django.conf import settings
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from hypothesis import example, given
from hypothesis import settings as trials
from hypothesis import strategies as st

CUSTOMERS = st.lists(
    st.tuples(st.sampled_from(["ann", "bo", "cy"]), st.lists(st.integers(0, 9), max_size=3)), max_size=4
)


def outcome(job, customers):
    models = import_module("shop.models")
    with transaction.atomic():
        for name, totals in customers:
            customer = models.Customer.objects.create(name=name)
            for total in totals:
                models.Order.objects.create(customer=customer, total=total)
                models.Note.objects.create(customer=customer, is_hidden=total % 2)
        with CaptureQueriesContext(connection) as queries:
            result = job()
        rows = [list(model.objects.order_by("id").values_list()) for model in (models.Customer, models.Order)]
        transaction.set_rollback(True)
    return (result, rows), len(queries)


def main(names):
    """Prints, for each job, the most queries that the fixed version ran."""
    database = {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}
    settings.configure(INSTALLED_APPS=["shop"], DATABASES={"default": database})
    django.setup()
    with connection.schema_editor() as editor:
        for model in django.apps.apps.get_models():
            editor.create_model(model)
    most = dict.fromkeys(names, 0)

    @trials(max_examples=15, derandomize=True, database=None, deadline=None)
    @given(CUSTOMERS)
    @example([("cy", [1, 2, 6]), ("ann", []), ("bo", [7, 8])])
    def compare(customers):
        for name in names:
            (before, _), (after, queries) = (
                outcome(getattr(import_module(f"shop.{side}"), name), customers) for side in ("before", "after")
            )
            assert after == before, (name, before, after)
            most[name] = max(most[name], queries)

    compare()
    print(json.dumps(most))


if __name__ == "__main__":
    sys.path[0] = "."
    main(sys.argv[1:])
