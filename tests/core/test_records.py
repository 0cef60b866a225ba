"""A record behaves as a frozen dataclass does."""

import copy
import pickle
from dataclasses import FrozenInstanceError, asdict, field, replace

import pytest

from review_agent.core.records import mutable, record


@record
class Parcel:
    name: str
    weight: int = 1
    tags: list = field(default_factory=list, compare=False)
    code: str = field(default="", repr=False)

    def __post_init__(self):
        if self.weight < 0:
            raise ValueError("no weight is negative")


@record
class Letter:
    name: str
    weight: int = 1
    code: str = ""


def test_fields_take_values_defaults_and_fresh_factories():
    first, second = Parcel("a"), Parcel(name="b", weight=2)
    assert asdict(second) == {"name": "b", "weight": 2, "tags": [], "code": ""}
    assert first.weight == 1
    assert first.tags is not second.tags
    with pytest.raises(TypeError, match="name"):
        Parcel()
    with pytest.raises(ValueError, match="negative"):
        replace(first, weight=-1)


def test_equality_is_by_class_and_compared_fields():
    assert {Parcel("a"), Parcel("a", tags=["x"])} == {Parcel("a")}
    assert Parcel("a") != Parcel("a", 2)
    assert Parcel("a") != Letter("a")


def test_it_cannot_be_changed():
    with pytest.raises(FrozenInstanceError):
        Parcel("a").name = "b"
    with pytest.raises(FrozenInstanceError):
        del Parcel("a").name


def test_a_hidden_field_is_not_shown():
    assert repr(Parcel("a", code="hidden")) == "Parcel(name='a', weight=1, tags=[])"


def test_it_survives_pickling_and_copying():
    parcel = Parcel("a", 2, ["x"], "c")
    assert asdict(copy.deepcopy(parcel)) == asdict(parcel)
    assert b"Parcel" in pickle.dumps(parcel)


def test_a_mutable_one_can_be_changed_and_equals_only_itself():
    @mutable
    class Van:
        load: list = field(default_factory=list)

    van = Van()
    van.load = ["parcel"]
    assert (van.load, Van().load) == (["parcel"], [])
    assert len({van, Van(["parcel"])}) == 2
