"""The package's named tuples behave as the standard ones do."""

import pickle
import typing

import pytest

from asspace.model import tuples
from asspace.model.diagnostics import Span


@pytest.fixture(params=[typing.NamedTuple, tuples.NamedTuple], ids=["standard", "own"])
def pair(request):
    item = typing.TypeVar("item")

    class Pair(request.param, typing.Generic[item]):
        first: item
        second: int = 2

        @property
        def both(self):
            return self.first + self.second

    return Pair


def test_construction(pair):
    assert pair(1) == pair(second=2, first=1) == pair[int](1, 2) == pair._make([1, 2]) == (1, 2)
    with pytest.raises(TypeError):
        pair()


def test_fields(pair):
    value = pair(1)
    assert (value.first, value.second, value.both) == (1, 2, 3)
    assert value._asdict() == {"first": 1, "second": 2}
    assert repr(value) == "Pair(first=1, second=2)"
    assert pair.__match_args__ == ("first", "second")
    with pytest.raises(AttributeError):
        value.third = 3


def test_replacement(pair):
    assert pair(1)._replace(second=5).both == 6
    with pytest.raises((ValueError, TypeError)):
        pair(1)._replace(third=3)


def test_pickling():
    copy = pickle.loads(pickle.dumps(Span("a.cl", 1, 2)))
    assert (type(copy), copy) == (Span, ("a.cl", 1, 2))
