"""The bisection that finds the macros that a fault needs."""

import pytest

from asspace.driver.narrowing import Narrowing


def narrowed(count, needed):
    """The numbers of the macros that are left, and how many builds that took."""
    macros = tuple((f"F{number}", "1") for number in range(count))
    narrowing, left, builds = Narrowing(macros), macros, 0
    while (trial := narrowing.trial) is not None:
        assert trial
        has_fault = all(macros[number] in trial for number in needed)
        narrowing.note(has_fault)
        left, builds = trial if has_fault else left, builds + 1
    return [macros.index(each) for each in left], builds


@pytest.mark.parametrize(("count", "needed"), [(1, [0]), (2, [0, 1]), (7, [3]), (9, [0, 8]), (20, [4, 5, 13])])
def test_exactly_the_needed_macros_are_left(count, needed):
    assert narrowed(count, needed)[0] == needed


@pytest.mark.parametrize("needed", [0, 100, 255])
def test_one_macro_among_many_takes_few_builds(needed):
    assert narrowed(256, [needed])[1] <= 16
