import pytest

from review_agent.python.facts.models import Models
from support.facts import definition, engine_of

DJANGO = {
    "site/settings.py": "INSTALLED_APPS = []\nAUTH_USER_MODEL = 'people.Member'\n",
    "people/anywhere.py": "from django.contrib.auth.models import AbstractUser\nclass Member(AbstractUser): ...\n",
    "contest/entries.py": """
        from django.conf import settings
        from django.db import models
        class Stamped(models.Model):
            made = models.DateTimeField()
        class Entry(Stamped):
            title = models.CharField(unique=True)
            author = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE)
            round = models.ForeignKey("contest.Round", models.CASCADE, related_name="entries")
            objects = models.Manager()
        """,
    "contest/rounds.py": "from django.db import models\nfrom contest.entries import Stamped\n"
    "class Round(Stamped):\n    code = models.UUIDField(primary_key=True)\n",
    "contest/migrations/0001_initial.py": "from django.db import models\nclass Round(models.Model): ...\n",
}
CLASSIC = """
    from sqlalchemy import Column, ForeignKey, Integer, String
    from sqlalchemy.orm import DeclarativeBase, relationship
    class Base(DeclarativeBase): ...
    class Team(Base):
        __tablename__ = "teams"
        id = Column(Integer, primary_key=True)
    class Hero(Base):
        __tablename__ = "heroes"
        name = Column(String(20), unique=True)
        team_id = Column(ForeignKey("teams.id"))
        team = relationship("Team", lazy="joined")
    """
TYPED = """
    from sqlmodel import Field, Relationship, SQLModel
    class Team(SQLModel, table=True):
        id: int = Field(primary_key=True)
    class Hero(SQLModel, table=True):
        name: str = Field(unique=True)
        team_id: int | None = Field(foreign_key="team.id")
        team: Team | None = Relationship(sa_relationship_kwargs={"lazy": "joined"})
    """


@pytest.mark.parametrize("others", [0, 300])
def test_django_models_are_found_wherever_they_stand(others):
    engine = engine_of(DJANGO | {f"other/m{number}.py": "" for number in range(others)})
    models, entry = engine.fact(Models), definition(engine, "contest/entries.py:Entry")
    assert sorted(model.name for model in models.all()) == ["Entry", "Member", "Round", "Stamped"]
    assert {it.name: it.kind for it in models.fields(entry)} == {
        "made": "time",
        "title": "text",
        "author_id": "number",
        "round_id": "uuid",
    }
    assert [(it.name, it.target.name) for it in models.relations(entry)] == [("author", "Member"), ("round", "Round")]
    back = models.relation(definition(engine, "contest/rounds.py:Round"), "entries")
    assert (back.target, back.is_many, back.back) == (entry, True, "round")


@pytest.mark.parametrize("text", [CLASSIC, TYPED])
def test_sqlalchemy_and_sqlmodel_give_the_same_answers(text):
    engine = engine_of(text)
    models, hero, team = engine.fact(Models), definition(engine, "Hero"), definition(engine, "Team")
    assert [(it.name, it.kind, it.is_unique, it.refers_to) for it in models.fields(hero)] == [
        ("name", "text", True, None),
        ("team_id", "number", False, team),
    ]
    assert [(it.name, it.target, it.is_many, it.is_eager) for it in models.relations(hero)] == [
        ("team", team, False, True)
    ]


def test_a_string_means_the_model_and_not_a_schema_of_the_same_name():
    base = "from sqlalchemy.orm import DeclarativeBase, relationship\nclass Base(DeclarativeBase): ...\n"
    engine = engine_of(
        {
            "a/hero.py": base + "class Hero(Base):\n    team = relationship('Team')\n",
            "a/schemas.py": "import pydantic\nclass Team(pydantic.BaseModel):\n    relationship: str\n",
            "b/team.py": base + "class Team(Base): ...\n",
        }
    )
    relation = engine.fact(Models).relation(definition(engine, "a/hero.py:Hero"), "team")
    assert relation.target is definition(engine, "b/team.py:Team")
