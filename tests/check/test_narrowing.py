"""The bisection that finds the macros that a fault needs."""

import pytest

from asspace.driver.narrowing import Narrowing
from asspace.driver.session import LintSession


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


def test_the_likely_macros_are_tried_first():
    macros = tuple((f"F{number}", "1") for number in range(16))
    narrowing = Narrowing(macros, macros[5:6])
    assert narrowing.trial == macros[5:6]
    narrowing.note(has_fault=True)
    assert narrowing.trial is None


def builds_of(folder, **texts):
    for name, text in texts.items():
        (folder / name.replace("_", ".")).write_text(text)
    run = LintSession(isolated=True, cache=False, processes=1).run([str(folder)])
    return [[name for name, _ in build.assumed] for build in run.assumed]


FLAGS = "".join(f"#ifdef F{number}\nvoid f{number}() {{}}\n#endif\n" for number in range(8))
FAULT = "kernel void k(global int *g, local int *l) { g = l; }\n"


def test_a_fault_that_needs_only_the_macro_around_it_takes_one_more_build(tmp_path):
    builds = builds_of(tmp_path, a_cl=f"{FLAGS}#ifdef F5\n{FAULT}#endif\n")
    assert [len(builds[0]), *builds[1:]] == [8, ["F5"]]


def test_a_fault_that_another_program_has_without_assumptions_is_not_narrowed(tmp_path):
    include = '#include "fault.h"\n'
    assert len(builds_of(tmp_path, fault_h=FAULT, a_cl=f"{FLAGS}#ifdef F5\n{include}#endif\n", b_cl=include)) == 1
