"""Whoever is signed in is an origin, however the framework spells it."""

import pytest

from review_agent.python.flow.origins import Source
from support.facts import definition, engine_of

OPENING = """
import flask_login
from django.views import View
from flask import g, session
from flask_jwt_extended import get_jwt_identity
from flask_login import current_user
from flask_sqlalchemy import SQLAlchemy

db = SQLAlchemy()

class User(db.Model):
    id = db.Column(db.Integer, primary_key=True)

def key_of(request):
    return request.user.pk

def signed_in():
    return User.query.get(session["user_id"])

def same(thing):
    return thing
"""


def sources(code, name="view"):
    engine = engine_of({"app.py": OPENING + code})
    result = engine.analyse(definition(engine, name)).summary.result
    return {origin.source for origin in result.all_origins()}


@pytest.mark.parametrize(
    "expression",
    [
        "request.user",
        "request.user.profile.team_id",
        "request.session['user_id']",
        "request.session.get('uid')",
        "current_user.id",
        "flask_login.current_user",
        "get_jwt_identity()",
        "session['username']",
        "session.get('user_id')",
        "key_of(request)",
        "same(current_user).id",
        "signed_in().id",
        "User.query.filter_by(id=get_jwt_identity()).first()",
    ],
)
def test_the_principal(expression):
    assert Source.PRINCIPAL in sources(f"def view(request):\n    return {expression}\n")


@pytest.mark.parametrize(
    "expression",
    [
        "session['theme']",
        "request.GET['user']",
        "other.user",
        "User.query.filter_by(id=other, boss=current_user).first()",
    ],
)
def test_not_the_principal(expression):
    assert Source.PRINCIPAL not in sources(f"def view(request, other):\n    return {expression}\n")


def test_a_view_class_has_it_on_its_request():
    code = "class Page(View):\n    def get(self, *args):\n        return self.request.user\n"
    assert sources(code, "Page.get") == {Source.PRINCIPAL}


HOOK = """
def load():
    g.member = User.query.get(session["user_id"])
    g.locale = "en"
"""


@pytest.mark.parametrize(("name", "is_principal"), [("member", True), ("locale", False)])
def test_what_a_hook_keeps_for_the_request(name, is_principal):
    assert (Source.PRINCIPAL in sources(f"{HOOK}\ndef view():\n    return g.{name}.id\n")) == is_principal


DEPENDENCIES = """
from typing import Annotated
from fastapi import Depends, FastAPI
from fastapi.security import OAuth2PasswordBearer

app, bearer = FastAPI(), OAuth2PasswordBearer("token")

def connect():
    yield db.session

def caller(raw=Depends(bearer), store=Depends(connect)):
    return store.get(User, decode(raw)["sub"])

Me = Annotated[User, Depends(caller)]
"""


@pytest.mark.parametrize(
    ("parameter", "is_principal"), [("it=Depends(caller)", True), ("it: Me", True), ("it=Depends(connect)", False)]
)
def test_the_result_of_a_dependency(parameter, is_principal):
    view = f"@app.get('/')\ndef view({parameter}):\n    return it\n"
    assert (Source.PRINCIPAL in sources(DEPENDENCIES + view)) == is_principal
