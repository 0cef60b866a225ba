"""What a route fetches by an id from the request, and what ties it to whoever asks."""

from textwrap import dedent

import pytest

from review_agent.python.facts.ownership import Ownership
from support.facts import definition, engine_of
from support.reviewing import reviewed

APP = """
from flask import Flask, abort, g, request
from flask_login import current_user, login_required
from sqlalchemy import Column, ForeignKey, Integer
from sqlalchemy.orm import as_declarative
from outside import session

app = Flask(__name__)

@as_declarative()
class Base:
    __tablename__ = None
    id = Column(Integer, primary_key=True)

class Seed(Base):
    buyer_id = Column(Integer)
    shop_id = Column(Integer)

@app.get("/seeds/<int:number>")
@login_required
def view(number):
"""


def app_with(body):
    return {"app.py": APP + "".join(f"    {line}\n" for line in dedent(body).strip().split("\n"))}


@pytest.mark.parametrize(
    ("body", "tie"),
    [
        ("return session.get(Seed, number)", None),
        ("return Seed.query.filter_by(id=number, buyer_id=current_user.id).one()", ("user", True)),
        ("return Seed.query.filter_by(id=number, shop_id=g.shop_id).one()", ("tenant", True)),
        ("seed = session.get(Seed, number)\nif not seed.buyer_id == current_user.id:\n    abort(404)", ("user", True)),
        # It keeps the buyer out, which is no precedent for keeping others out.
        ("seed = session.get(Seed, number)\nif seed.buyer_id == current_user.id:\n    abort(400)", ("user", False)),
        ("seed = session.get(Seed, number)\nif not (seed and current_user.is_active):\n    abort(404)", None),
        ("seed = session.get(Seed, number)\nsession.refresh(seed)\nprint(current_user, seed)", None),
    ],
)
def test_ties(body, tie):
    engine = engine_of(app_with(body))
    [fetch] = engine.fact(Ownership).fetches(definition(engine, "view"))
    assert (fetch.subject.name, fetch.key, fetch.tie and fetch.tie[1:]) == ("Seed", "number", tie)


@pytest.mark.parametrize(
    "body",
    [
        "return session.get(Seed, 1)",
        "return Seed.query.filter_by(shop_id=number).all()",
        "return Seed.query.filter_by(id=number).count()",
    ],
)
def test_no_row_is_picked_by_the_request(body):
    engine = engine_of(app_with(body))
    assert engine.fact(Ownership).fetches(definition(engine, "view")) == []


def test_the_route_table_shows_that_a_filter_by_the_user_is_lost():
    base = app_with("return Seed.query.filter_by(id=number, buyer_id=current_user.id).one()")
    [route] = reviewed(base, app_with("return Seed.query.filter_by(id=number).one()")).routes
    kinds = [[guard.kind for guard in guards] for guards in (route.guards_before, route.guards)]
    assert kinds == [["login", "owner"], ["login"]]
