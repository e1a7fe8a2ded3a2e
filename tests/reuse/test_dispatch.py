"""Nested dispatch macros cost the sum of their cases, and every case is still read."""

import pytest

from asspace.driver.unit import check_unit
from asspace.model.tokens import Source
from asspace.model.units import Options

FORMS = {
    "if": "if (test) { constexpr int NAME = 1; __VA_ARGS__ } else { constexpr int NAME = 0; __VA_ARGS__ }",
    "switch": """switch (test) { case 1: { constexpr int NAME = 1; __VA_ARGS__ } break; \\
        case 2: case 3: { constexpr int NAME = 0; __VA_ARGS__ } break; default: throw 1; }""",
    "lambda": """[&] { if (test) { constexpr int NAME = 1; return [&] { __VA_ARGS__ }(); } \\
        else { constexpr int NAME = 0; return [&] { __VA_ARGS__ }(); } }();""",
}
GAP = "this call is checked for only some combinations of the cases around it"
FAULT = "int own; atomicAdd(&own, 1);"


def check(form, depth, body="", before="int *p = given;", after=""):
    names = [f"F{level}" for level in range(depth)]
    code = f"k<{', '.join(names)}><<<1, 1>>>(p);"
    for level in reversed(range(depth)):
        code = f"PICK(tests[{level}], F{level}, {code})"
    text = f"""#define PICK(test, NAME, ...) {FORMS[form]}
        template <{", ".join(f"int {name}" for name in names)}> __global__ void k(int *p) {{ {body} }}
        void f(int *tests, int *given) {{ {before} {code} {after} }}"""
    result = check_unit(Source("/nowhere/k.cu", text), Options("cuda"))
    assert not result.fault
    return result


def rules(result):
    return {each.rule for each in result.diagnostics}


@pytest.mark.parametrize("form", FORMS)
def test_a_few_combinations_are_all_read(form):
    assert GAP not in [gap.reason for gap in check(form, 3).gaps]


@pytest.mark.parametrize("form", FORMS)
def test_a_deep_nest_is_a_gap_and_makes_few_instances(form):
    reasons = [gap.reason for gap in check(form, 7).gaps]
    (count,) = (int(reason.split()[4]) for reason in reasons if "known instances of 'k'" in reason)
    assert (reasons.count(GAP), count <= 16) == (1, True)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("test", ["F0", "!F0", "!F3", "!F6"])
def test_every_case_is_read(form, test):
    assert rules(check(form, 7, f"if constexpr ({test}) {{ {FAULT} }}")) == {"private-atomic"}


@pytest.mark.parametrize("form", FORMS)
def test_the_code_after_a_dispatch_is_still_reached(form):
    allocation = "int *p; cudaMalloc(&p, 4);"
    assert not rules(check(form, 6, before=allocation, after="cudaFree(p);"))
    assert rules(check(form, 6, before=allocation, after="*p = 1;"))


def test_more_combinations_are_read_where_one_may_need_too_much_shared_memory():
    result = check("if", 5, "__shared__ int tile[1 + 2500 * (F0 + F1 + F2 + F3 + F4)]; *tile = 1; *p = *tile;")
    assert "shared-memory-size" in rules(result)
    assert GAP not in [gap.reason for gap in result.gaps]


def test_cases_with_code_of_their_own_are_all_read():
    text = """#define EITHER(test, ...) if (test) { __VA_ARGS__ } else { int *q = p; *q = 1; q[1] = 2; q[2] = 3; }
        template <int N> __global__ void k(int *p) {}
        template <int N> void launch(int *p, int n) { EITHER(n, k<N><<<1, 1>>>(p);) }
        void f(int *p, int n) {"""
    text += "".join(f"launch<{number}>(p, n);" for number in range(20)) + "}"
    assert GAP not in [gap.reason for gap in check_unit(Source("/nowhere/k.cu", text), Options("cuda")).gaps]
