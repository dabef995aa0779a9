from dataclasses import FrozenInstanceError, field, replace

import pytest

from zeph_tui.base.frozen import frozen, frozen_keywords, frozen_unique


@frozen
class Point:
    x: int
    key: str = field(default="", repr=False)
    note: str = field(default="", compare=False)


@frozen_keywords
class Labelled(Point):
    label: str = ""
    tags: list = field(default_factory=list, compare=False, repr=False)

    def __post_init__(self):
        if self.x < 0:
            raise ValueError("below zero")


def test_values_of_one_class_are_compared_by_their_fields():
    assert Point(1) == Point(1, note="other") and len({Point(1), Point(1), Point(2)}) == 2
    assert Point(1) != Point(1, "key") and Point(1) != Labelled(1)
    assert Labelled(1, label="a") != replace(Labelled(1, label="a"), label="b")


def test_a_unique_value_equals_only_itself_and_may_hold_a_dict():
    @frozen_unique
    class Table:
        rows: dict

    one, other = Table({}), Table({})
    assert one != other and len({one, one, other}) == 2
    with pytest.raises(FrozenInstanceError):
        one.rows = {}


def test_a_value_cannot_change():
    with pytest.raises(FrozenInstanceError):
        Point(1).x = 2


def test_fields_keep_their_declared_order():
    assert list(vars(Labelled(tags=[], note="", x=1))) == ["x", "key", "note", "label", "tags"]


def test_each_value_gets_a_default_of_its_own():
    assert Labelled(1).tags == [] and Labelled(1).tags is not Labelled(1).tags
    assert Labelled(1, tags=["a"]).tags == ["a"]


@pytest.mark.parametrize(
    ("values", "named"),
    [((), {}), ((1,), {"x": 2}), ((1,), {"y": 2}), ((1, "key", "note", "label"), {})],
    ids=["missing", "twice", "unknown", "keyword only"],
)
def test_wrong_arguments_are_refused(values, named):
    with pytest.raises(TypeError, match="Labelled"):
        Labelled(*values, **named)


def test_a_copy_is_checked_as_a_new_value_is():
    with pytest.raises(ValueError, match="below zero"):
        replace(Labelled(1), x=-1)


def test_a_hidden_field_is_not_printed():
    assert repr(Labelled(1, "secret", label="a")) == "Labelled(x=1, note='', label='a')"
