"""Finding SYCL, reading C++ that is incomplete or beyond the grammar, and sharing headers between units."""

import random
from pathlib import Path

import pytest

import asspace
from asspace.driver.cached_pipeline import CachedPipeline
from asspace.driver.unit import check_unit
from asspace.frontends.cxx.headers import is_provided
from asspace.model.tokens import Source
from asspace.model.units import Options
from asspace.workspace.files import Files, Search
from asspace.workspace.single_source import LanguageDetector
from asspace.workspace.texts import Texts
from cxx.sycl_cases import PRELUDE, assert_clean, assert_twins, check, kernel

ROOT = Path(__file__).parents[2]
SPACES = "#define G __attribute__((opencl_global))\n#define L __attribute__((opencl_local))\n"


def report(source, std="sycl"):
    return asspace.check_source(source, filename="case.cpp", std=std, isolated=True)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("#include <sycl/sycl.hpp>", True),
        ('#include "CL/sycl.hpp"', True),
        ("void f(sycl::queue &q);", True),
        ("using namespace cl::sycl;", True),
        ("int [[clang::opencl_global]] *p;", True),
        ("#include <vector>\nint sycl_count; // not sycl", False),
        ('#include "device/kernels.h"', True),
        ('#include "host.h"', False),
    ],
)
def test_sycl_is_told_from_other_cxx(tmp_path, text, expected):
    (tmp_path / ".git").mkdir()
    (tmp_path / "include/device").mkdir(parents=True)
    (tmp_path / "include/device/kernels.h").write_text('#include "queue.h"')
    (tmp_path / "include/device/queue.h").write_text("#include <sycl/sycl.hpp>")
    (tmp_path / "include/host.h").write_text('#include "host.h"')
    assert (LanguageDetector(Texts({})).language(str(tmp_path / "src/main.cpp"), text) == "sycl") == expected


def test_only_headers_of_sycl_and_the_standard_library_are_provided():
    assert all(map(is_provided, ["vector", "stdint.h", "sycl/ext/oneapi/bfloat16.hpp", "CL/sycl.hpp"]))
    assert not any(map(is_provided, ["kernels.h", "ATen/ATen.h", "oneapi/dpl/algorithm"]))


def test_samples():
    found = asspace.check_paths(sorted((ROOT / "samples").glob("*.cpp")), isolated=True, cache=False)
    assert not found.unchecked
    assert {Path(each.file).name for each in found.diagnostics} == {"reverse_sycl_faulty.cpp"}
    rules = ["fence-flags", "atomic-ref-space", "multi-ptr-space", "kernel-capture"]
    assert [each.rule for each in found.diagnostics] == rules


@pytest.mark.parametrize("space", ["global", "local", "private"])
def test_spellings_of_later_clang(space):
    source = f"void f(int [[clang::sycl_{space}]] *p, __attribute__((sycl_generic)) int *d) {{ d = p; p = d; }}"
    (found,) = check(source).diagnostics
    assert found.message == f"assigning 'int *' to '__{space} int *' changes address space of pointer"


@pytest.mark.parametrize(
    "code",
    [
        "API_EXPORT void f(); class API_EXPORT Widget { HOST_DEVICE Widget(int n) : n(n) {} int n; };",
        "WARNINGS_OFF\nnamespace a { REGISTER(int, float)\nREGISTER(int, double)\n}",
        "struct F { constexpr HOST_DEVICE int operator()(char *const RESTRICT p) const NO_SANITIZE { return 0; } };",
        "void f() { UNROLL for (;;) {} DISPATCH(int, float, [&] { g(); }); CHECK(1)\n return; }",
        "void f(Range r = {}, int * = 0) { auto n = decltype(r)(1); r.operator[](0); if constexpr (A{} == B{}) {} }",
        "template <class T = const int *> auto f(T t) -> decltype(t[0], Yes{}); struct B { int : 0; };",
        "template <class T> void begin(T &&) = delete; typedef char S::*Member; template class A<int>;",
        'void f() { asm volatile("" ::: "memory"); [[likely]]; typename T::type{1}; int (*rows)[2]; }',
        "void f(int n) { switch (0) case 0: default: if (n) ; else n++; switch (n) { case 1 ... 3: ; } }",
        "int f(A *p, int A::*m, int (A::*h)()) { return p->*m + (p->*h)(); } void (*handler)();",
        "template <class... T> void f(T *...p, T *const...); struct B : C... { using C::f...; using a::b, a::c; };",
        "template <int N, enable_if_t<N >= 1 && same<A, B>> * = nullptr> enable_if_t<!(N & 1) && N <= 4, R<N>> f();",
        "void f(int n) { auto p = new const float *[n]; delete[] (p); operator delete(p); g(typeid(double)); }",
        "struct A { inline friend bool operator==(A &__restrict__ a, A); }; auto f = [] mutable {};",
        "void f(Gpu unused *a, int unused b, Ref<T> unused c) NOT_COMPILED(x); using D DEPRECATED(1) = int;",
        'void f() { try { g("a" FORMAT "b"); } CATCH_ALL; } std::half __inline_me__ abs(half);',
    ],
)
def test_macros_of_missing_headers_and_gaps_in_the_grammar(code):
    assert_twins(f"{SPACES}{code}\nvoid g(G int *g, L int *l) {{ g = $l|g$; }} // !", "pointer-conversion")


@pytest.mark.parametrize(
    "code",
    [
        "void f(G int *g) { SPACE_MACRO int *p = g; g = p; }",
        "void f(G int *g, Unknown *u, Unknown v) { g = v; g = unknown(u); g = u->next; }",
        "auto make() { int a[4]; const Unknown<int> copy(a); return [=] { use(copy); }; }",
        "auto f(G int *g, L int *l) { if constexpr (on_chip) return l; else return g; }",
        "template <class T> void f(T *p, G T *q, L int *l) { G int *g = p; q = l; }",
    ],
)
def test_what_is_unknown_is_silent(code):
    assert_clean(SPACES + code)


@pytest.mark.parametrize(
    "code",
    ["switch (0) case 0: default: g = l;", "try { g = l; } CATCH_ALL;", "(void)(A)(g = l);", "g = (pick)(l, 1) + 1;"],
)
def test_a_repaired_statement_is_checked(code):
    found = report(f"{SPACES}using A = void *; L int *pick(L int *, int);\nvoid f(G int *g, L int *l) {{ {code} }}")
    assert ([each.rule for each in found.diagnostics], len(found.unchecked)) == (["pointer-conversion"], 0)


def test_a_statement_that_does_not_parse_costs_only_itself():
    found = report(SPACES + "void f(G int *g, L int *l) {\ng = l;\nint x = = 1;\nl = g;\n}\nvoid other() {}")
    assert [each.line for each in found.diagnostics] == [4, 6]
    assert [gap.line for gap in found.unchecked] == [5]
    assert (found.summary.functions_checked, found.summary.functions_skipped) == (1, 1)


def test_a_statement_that_does_not_parse_may_change_any_pointer():
    assert not report(kernel("int *p = usm;\np = = &tile[0];\nref<LOCAL> a(*p);")).diagnostics


def test_long_chains():
    terms, arms = " + ".join(["n"] * 5000), " else ".join(f"if (n == {i}) x = {i};" for i in range(500))
    assert_twins(kernel(f"x = {terms}; {arms}\nref<$LOCAL|GLOBAL$> a(usm[x]); // !"), "atomic-ref-space")


def test_templates_that_never_end():
    code = """template <class T> struct A : A<T *> { using B = typename A<T *>::B; };
    template <int N> void f(G int *g) { f<N + 1>(g); }
    using Self = Self; namespace a = a;
    void g(G int *g) { A<int>::B b; Self s; a::x(); f<0>(g); }"""
    assert_clean(SPACES + code)


@pytest.mark.parametrize("case", sorted((ROOT / "tests/cases/cxx").glob("*pp")), ids=lambda case: case.name)
def test_damaged_code_causes_no_fault(case):
    chance, words = random.Random(case.name), case.read_text().split(" ")
    for _ in range(3):
        damaged = [chance.choice(words) if chance.random() < 0.02 else word for word in words]
        options = Options("sycl" if case.suffix == ".cpp" else "clc++2021")
        assert not check_unit(Source(str(case), " ".join(damaged)), options).fault


def test_hover():
    source = kernel("int *mirror = &tile[63 - lid];\nx = *mirror;")
    result = check_unit(Source("/case.cpp", source), Options("sycl", probe=source.rindex("mirror")))
    assert result.hover == ("int *mirror", "points to local memory")


def test_a_shared_header_is_judged_in_each_unit_s_own_terms(tmp_path):
    (tmp_path / "add.h").write_text("inline void add(sycl::local_accessor<int> tile) { Counter c(tile[0]); }")
    for name, space in (("right", "LOCAL"), ("wrong", "GLOBAL")):
        (tmp_path / f"{name}.cpp").write_text(f'{PRELUDE}using Counter = ref<{space}>;\n#include "add.h"')
    files, pipeline, options = Files(), CachedPipeline(), Options("sycl")
    counts = [
        len(
            check_unit(
                files.source(str(tmp_path / f"{name}.cpp")), options, Search(files, options), pipeline
            ).diagnostics
        )
        for name in ("right", "wrong", "right", "wrong")
    ]
    assert counts == [0, 1, 0, 1]


def test_an_include_inside_a_namespace(tmp_path):
    (tmp_path / "inner.h").write_text("void stage(L int *l);")
    (tmp_path / "main.cpp").write_text(
        SPACES + 'namespace a {\n#include "inner.h"\n}\nvoid f(G int *g) { a::stage(g); }'
    )
    found = asspace.check_paths(tmp_path / "main.cpp", isolated=True, cache=False)
    assert [each.line for each in found.diagnostics] == [6]
