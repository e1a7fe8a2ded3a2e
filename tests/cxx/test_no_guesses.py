"""Valid C++ in which a simpler reading would find an error."""

import pytest

import asspace
from cxx.sycl_cases import PRELUDE, assert_clean, check, kernel

CHOOSE = """template <bool B, class X, class Y> struct If { using type = X; };
template <class X, class Y> struct If<false, X, Y> { using type = Y; };
constexpr bool no() { return false; } constexpr bool table[] = {false};"""
FRIENDS = """struct A {
  void operator<<(__global int *);
  friend void operator<<(A &, __local int *) {}
  template <class T> friend void each(A, __local T *) {}
  friend void use(A, __local int *) {}
};
struct B : A {}; void use(A, __global int *); void each(A, __global int *);"""
ONLY = """template <class A, class B> struct Same {}; template <class A> struct Same<A, A> { using type = void; };
template <class T> typename Same<T, global int *>::type only(T);
template <class T> typename Same<T, local int *>::type only(T);"""
PAIR = "struct S { global int *a; local int *b; };"


@pytest.mark.parametrize(
    ("before", "statements"),
    [
        (CHOOSE, "If<no(), global int *, local int *>::type p = l;"),
        (CHOOSE, "If<table[0], global int *, local int *>::type p = l;"),
        (CHOOSE, "If<elsewhere(), global int *, local int *>::type p = l;"),
        (FRIENDS, "A a; a << l; a << g; use(a, l); use(a, g); each(a, l); B b; use(b, l);"),
        (ONLY, "only(g); only(l);"),
        ("void use(Missing, global int *);", "Missing m; use(m, l);"),
        (PAIR, "S u[3] = {[1].b = l, g, l};"),
        (PAIR, "S u[2] = {g, l, [0] = {g, l}};"),
        (PAIR, "struct { S s; local int *c; } o = {.s = {.b = l}, .c = l}, p = {g, .c = l};"),
        ("", "int *p = g; n ? (p = l) : (p = g); if (n) *(local int *)p = 1;"),
    ],
)
def test_valid_code_is_clean(before, statements):
    assert_clean(f"{before} kernel void k(global int *g, local int *l, int n) {{ {statements} }}", "clc++2021")


def test_a_friend_that_does_not_fit_is_reported():
    source = FRIENDS + "kernel void k(constant int *c) { A a; use(a, c); }"
    assert [each.message for each in check(source, "clc++2021").diagnostics] == [
        "no matching function for call to 'use'"
    ]


def test_a_call_that_no_condition_allows_is_reported():
    source = ONLY + "kernel void k(constant int *c) { only(c); }"
    assert [each.message for each in check(source, "clc++2021").diagnostics] == [
        "no matching function for call to 'only'"
    ]


def test_a_specialised_member_is_not_taken_for_the_general_one():
    before = """template <bool B> struct W { static void f(int *p) { ref<GLOBAL> a(*p); } };
    template <> inline void W<true>::f(int *p) { ref<LOCAL> a(*p); }"""
    assert_clean(kernel("W<true>::f(&tile[0]);", before))


def test_a_gap_spans_the_statements_that_were_skipped():
    source = PRELUDE + "void f(int n) {\n  n++;\n  if (n) {\n    n = 1 @\n      2;\n  }\n  n--;\n}\nint x = @ {\n};"
    report = asspace.check_source(source, filename="case.cpp", isolated=True)
    first = PRELUDE.count("\n")
    assert [(gap.line - first, gap.end_line - first) for gap in report.unchecked] == [(4, 5), (9, 10)]
