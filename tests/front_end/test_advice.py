"""The notes and fixes that go with Clang's words."""

import pytest

from asspace import check_source


def only(source, **arguments):
    (found,) = check_source(source, isolated=True, **arguments).diagnostics
    return found


@pytest.mark.parametrize(
    ("call", "note"),
    [
        ("atomic_add(c, 1)", "argument 1 points to '__constant' memory, but this call needs '__global' or '__local'"),
        ("async_work_group_copy(g, g, 1, 0)", "argument 1 points to '__global' memory, but this call needs '__local'"),
        ("vstore2(0, 0, c)", "argument 3 points to '__constant' memory, but this call needs '__global' or '__local'"),
    ],
)
def test_a_failed_call_has_one_note(call, note):
    found = only(f"kernel void f(global int *g, constant int *c) {{ {call}; }}", std="CL1.2")
    assert [each.message[: len(note)] for each in found.notes] == [note]


def test_a_call_that_fails_for_another_reason_is_silent():
    source = "kernel void f(global float *g) { atomic_add(g, 1, 2); vload4(g); }"
    assert check_source(source, isolated=True).diagnostics == []


def test_a_parameter_is_fixed_in_every_declaration():
    found = only("int h(int *p);\nkernel void f(global int *g) { h(g); }\nint h(int *p) { return *p; }")
    assert [edit.line for edit in found.fixes[0].edits] == [1, 3]


@pytest.mark.parametrize(
    "source",
    [
        "int h(int *p); kernel void f(global int *g) { int n; h(g); h(&n); }",
        "kernel void f(global int *g) { int *p = g, n; }",
        "kernel void f(global int *g) { local int *p = g; }",
        "#define POINTER int *\nkernel void f(global int *g) { POINTER p = g; }",
        "int counter = 0;",
    ],
)
def test_no_fix_where_the_intent_is_not_plain(source):
    assert only(source).fixes == []
