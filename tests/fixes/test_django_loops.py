"""Loops over Django's rows, run before and after `fix` on generated rows in SQLite."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from review_agent.fixes.edits import Declined
from support.fixing import attempted, clean, rewritten

MODELS = """
    from django.db import models

    class Customer(models.Model):
        name = models.TextField()
        balance = models.IntegerField(default=0)

        class Meta:
            ordering = ["-name", "id"]

        def charge(self):
            self.balance += 1
            self.save()
            return self.balance

        def label(self):
            return self.name.title()

        @property
        def next_number(self):
            return self.charge()

    class Order(models.Model):
        customer = models.ForeignKey(Customer, related_name="orders", on_delete=models.CASCADE)
        total = models.IntegerField()

    class Shown(models.Manager):
        def get_queryset(self):
            return super().get_queryset().filter(is_hidden=False)

    class Note(models.Model):
        customer = models.ForeignKey(Customer, on_delete=models.CASCADE)
        is_hidden = models.BooleanField()
        objects = Shown()
"""
JOBS = """
    from collections import defaultdict

    from shop.models import Customer, Order

    def names():
        return [order.customer.label() for order in Order.objects.order_by("id")]

    def grouped():
        orders = Order.objects.order_by("id")
        totals = defaultdict(list)
        for order in orders:
            totals[order.customer.name].append(order.total)
        Customer.objects.update(balance=len(totals))
        return totals

    def sums():
        return [sum(order.total for order in customer.orders.all()) for customer in Customer.objects.all()]

    def counts():
        return [(customer.name, customer.orders.count()) for customer in Customer.objects.all()]

    def filtered_counts():
        return [customer.orders.count() for customer in Customer.objects.filter(name__gt="b").order_by("id")[:20]]

    def titled(name: str = "ann"):
        return [it.id for it in Customer.objects.raw(f"SELECT * FROM shop_customer WHERE name = '{name}'")]

    def refined_counts(name="cy"):
        customers = Customer.objects.all()
        if name:
            customers = customers.exclude(name=name)
        return [customer.orders.all().count() for customer in customers]

    def labels():
        orders = Order.objects.order_by("id")
        for order in orders:
            order.label = order.customer.name
        return [order.label for order in orders]

    def reads_lazily():
        balances = enumerate(order.customer.balance for order in Order.objects.all())
        Customer.objects.update(balance=3)
        return list(balances)

    def keeps_a_relation():
        kept = {}
        for customer in Customer.objects.all():
            kept[sum(order.total for order in customer.orders.all())] = customer.orders.all()
        Order.objects.all().delete()
        return [len(it) for it in kept.values()]

    def counts_other_rows_too(is_empty=True):
        customers = Customer.objects.all()
        if is_empty:
            customers = list(Customer._base_manager.raw("SELECT * FROM shop_customer"))
        rows = list(customers)
        return [customer.orders.count() for customer in rows]

    def saves():
        for order in Order.objects.all():
            customer = order.customer
            customer.balance += order.total
            customer.save()

    def saves_in_a_method():
        return [order.customer.charge() for order in Order.objects.all()]

    def saves_in_a_property():
        return [order.customer.next_number for order in Order.objects.all()]

    def creates():
        totals = []
        for customer in Customer.objects.all():
            Order.objects.create(customer=customer, total=5)
            totals.append(sum(order.total for order in customer.orders.all()))
        return totals

    def writes_before_the_loop():
        orders = list(Order.objects.all())
        Customer.objects.update(balance=3)
        return [order.customer.balance for order in orders]

    def _balances():
        for order in Order.objects.all():
            yield order.customer.balance

    def writes_between_yields():
        return [Customer.objects.update(balance=it + 1) for it in _balances()]

    def _orders():
        return Order.objects.order_by("id")

    def shares_a_query_that_is_narrowed():
        return [order.customer.name for order in _orders()], [order.total for order in _orders().only("total")]

    def counts_over_a_join():
        return [customer.orders.count() for customer in Customer.objects.filter(orders__total__gt=5)]

    def counts_through_a_manager():
        return [customer.note_set.count() for customer in Customer.objects.all()]
"""
QUERIES_ONCE_FIXED = {
    "names": 1,
    "grouped": 2,
    "sums": 2,
    "counts": 1,
    "filtered_counts": 1,
    "titled": 1,
    "refined_counts": 1,
    "labels": 1,
}


@pytest.fixture(scope="module")
def attempt():
    return attempted({"shop/__init__.py": "", "shop/models.py": MODELS, "shop/jobs.py": JOBS})


def test_every_job_gives_the_same_result_and_leaves_the_same_rows(attempt, tmp_path):
    texts, combined = attempt
    assert {it.function for it in combined.fixed} == set(QUERIES_ONCE_FIXED), combined.declined
    (tmp_path / "shop").mkdir()
    for path, text in {**texts, "shop/before.py": clean(JOBS), "shop/after.py": texts["shop/jobs.py"]}.items():
        (tmp_path / path).write_text(text, encoding="utf-8")
    jobs = [line[4:].partition("(")[0] for line in clean(JOBS).split("\n") if line[:4] == "def " and line[4] != "_"]
    command = [sys.executable, Path(__file__).parents[1] / "support" / "django_runs.py", *jobs]
    queries = json.loads(subprocess.run(command, cwd=tmp_path, stdout=subprocess.PIPE, check=True).stdout)
    assert {name: queries[name] for name in QUERIES_ONCE_FIXED} == QUERIES_ONCE_FIXED


def test_a_count_is_annotated_and_keeps_the_default_ordering(attempt):
    text = attempt[0]["shop/jobs.py"]
    assert "from django.db.models import Count\n" in text
    assert (
        "[(customer.name, customer.orders_count) for customer in "
        'Customer.objects.annotate(orders_count=Count("orders")).order_by("-name", "id")]'
    ) in text


VIEW = """
    from rest_framework import viewsets
    from shop.models import Order

    class Orders(viewsets.ModelViewSet):
        queryset = «Order.objects.all()»

        def settle(self):
            for order in self.get_queryset():
                order.customer.{}()
"""


def test_a_views_queryset_is_followed_into_its_methods():
    others = {"shop/__init__.py": b"", "shop/models.py": clean(MODELS).encode()}
    assert "objects.select_related" in rewritten(
        "eager-load", VIEW.format("label"), '.select_related("customer")', others=others
    )
    with pytest.raises(Declined, match="written"):
        rewritten("eager-load", VIEW.format("charge"), '.select_related("customer")', others=others)
