"""Templates: what each construct resolves to, seen through the claim that it leads to."""

import pytest

import asspace
from cxx.sycl_cases import PRELUDE, assert_clean, assert_twins, check, kernel

ATOMIC = "atomic-ref-space"
CLAIMS = "void on_global(int *p) { ref<GLOBAL> a(*p); } void on_local(int *p) { ref<LOCAL> a(*p); }\n"
WRONG = "$&tile[0]|usm$"
"""For a call that must end in `on_global`."""
CHOOSE = "template <bool B> void choose(int *p) { if constexpr (B) on_global(p); else on_local(p); }\n"
HELPER = """template <class T, class = void> struct Helper {
  static void add(int *) { static_assert(sizeof(T) == 0, "not for this type"); } };
template <class T> struct Helper<T, std::enable_if_t<sizeof(T) == 4>> { static void add(int *p) { on_global(p); } };
template <> struct Helper<char> { static void add(int *p) { do ref<GLOBAL>(*p)++; while (*p); } };
template <class T> struct Helper<T, std::enable_if_t<elsewhere<T>()>> {
  static void add(int *p) { Helper<typename T::part>::add(p + 1); } };
"""


@pytest.mark.parametrize(
    ("before", "call"),
    [
        ("template <class... A> void f(A... a) { on_global(a...); }", "f(P)"),
        ("template <class... A> void f(A &&...a) { on_global(std::forward<A>(a)...); }", "f(P)"),
        ("template <class... A> void f(A *...a) { (on_global(a), ...); }", "f(usm, P)"),
        ("template <class... A> void f(A... a) { int all[] = {(on_global(a), 0)...}; }", "f(usm, P)"),
        ("template <class... A> void f(A... a) { [=] { on_global(a...); }(); }", "f(P)"),
        ("template <class... A> void f(A... a) { [&a...] { on_global(a...); }(); }", "f(P)"),
        ("template <class... A> void f(A... a) { [... b = a] { on_global(b...); }(); }", "f(P)"),
        ("template <class... A> void f(A... a) { ([&] { on_global(a); }(), ...); }", "f(usm, P)"),
        ("", "[](auto... a) { on_global(a...); }(P)"),
        ("void f() {} template <class T, class... A> void f(T p, A... a) { on_global(p); f(a...); }", "f(usm, usm, P)"),
        ("template <class... A> struct S { static void f(A... a) { on_global(a...); } };", "S<int *>::f(P)"),
        (
            "struct A { void f(int *p) { on_global(p); } }; struct B {}; template <class... T> struct S : T... {};",
            "S<B, A>{}.f(P)",
        ),
        (
            "template <size_t... I> void f(int *p, std::index_sequence<I...>) { (on_global(p + I), ...); }",
            "f(P, std::make_index_sequence<2>{})",
        ),
        ("template <class T> void f(T *p) { on_local(p); } template <> void f(int *p) { on_global(p); }", "f(P)"),
        ("template <int> void f(int *p) { on_local(p); } template <> void f<1>(int *p) { on_global(p); }", "f<1>(P)"),
        ("template <int> void f(int *p) { on_global(p); } template <> void f<1>(int *p) { on_local(p); }", "f<2>(P)"),
        ("template <class T> void f(T p) { on_local(p); } template <class T> void f(T *p) { on_global(p); }", "f(P)"),
        (
            "template <class... T> void f(T... p) { on_local(p...); } template <class T> void f(T p) { on_global(p); }",
            "f(P)",
        ),
        (
            "template <class T> struct S { static void f(int *p); }; template <class T> struct S<T *> { static void "
            "f(int *p); }; template <class U> void S<U>::f(int *p) { on_local(p); } "
            "template <class U> void S<U *>::f(int *p) { on_global(p); }",
            "S<char *>::f(P)",
        ),
        (
            "template <class T, std::enable_if_t<std::is_integral_v<T>, int> = 0> void f(T *p) { on_global(p); }"
            "template <class T, std::enable_if_t<!std::is_integral_v<T>, int> = 0> void f(T *p) { on_local(p); }",
            "f(P)",
        ),
        (
            "template <class T> typename std::enable_if<std::is_same<T, int>::value>::type f(T *p) { on_global(p); }"
            "template <class T> typename std::enable_if<std::is_same<T, char>::value>::type f(T *p) { on_local(p); }",
            "f(P)",
        ),
        (
            "void f(int *p, std::true_type) { on_global(p); } void f(int *p, std::false_type) { on_local(p); }",
            "f(P, std::is_pointer<int *>{})",
        ),
        (
            "struct A {}; struct B : A {}; struct C : B {};"
            "void f(int *p, A) { on_local(p); } void f(int *p, B) { on_global(p); } void f(int *p, ...) {}",
            "f(P, C{})",
        ),
        (
            "template <class> struct Op { static void f(int *p) { on_global(p); } };"
            "template <template <class> class O, class T> void f(O<T>, int *p) { O<char>::f(p); }",
            "f(Op<int>{}, P)",
        ),
        ("template <class F> void call(F f, int *p) { f(p); }", "call(on_global, P)"),
        ("template <auto F> void call(int *p) { F(p); }", "call<&on_global>(P)"),
        ("struct A {}; A operator<<(A a, int *p) { on_global(p); return a; }", "A{} << P"),
        ("struct A { friend void operator<<(int *p, A) { on_global(p); } }; void f(int *p) { p << A{}; }", "f(P)"),
        ("namespace n { void f(int *p) { on_global(p); } }", "n::f(P)"),
        ("namespace m { void f(int *p) { on_global(p); } } template <int m> void f(int *p) { m::f(p); }", "f<1>(P)"),
        # Where it is not known which is meant, all make the claim.
        (HELPER, "Helper<Unknown>::add(P)"),
        (HELPER, "Helper<char>::add(P)"),
        ("void f(int *p, A) { on_global(p); } void f(int *p, B) { ref<GLOBAL> a(*p); }", "f(P, unknown)"),
        (
            "template <class> void f(int *p) { on_global(p); } template <> void f<A>(int *p) { on_global(p); }",
            "f<B>(P)",
        ),
        (
            "template <class T> void f(int *p) { if constexpr (T::a) on_global(p); else if constexpr (T::b) "
            "ref<GLOBAL>(*p)++; else { static_assert(!sizeof(T)); } }",
            "f<Unknown>(P)",
        ),
    ],
)
def test_a_call_reaches_the_claim(before, call):
    assert_twins(kernel(call.replace("P", WRONG) + "; // !", CLAIMS + before), ATOMIC)


@pytest.mark.parametrize(
    ("before", "truth"),
    [
        ("", "std::is_same_v<std::decay_t<const int &>, int> && !std::is_same_v<const int, int>"),
        ("", "std::is_same<std::remove_pointer<std::add_pointer_t<int>>::type, int>::value"),
        ("", "std::is_same_v<std::conditional_t<(1 > 2), int, char>, char>"),
        ("", "std::conjunction_v<std::true_type, std::negation<std::is_signed<unsigned>>>"),
        ("", "!std::is_same_v<std::complex<float>, float>"),
        ("", "std::is_floating_point<double>{}"),
        ("struct A {}; struct B : A {};", "std::is_base_of_v<A, B> && !std::is_base_of_v<B, A>"),
        ("template <class... T> constexpr int count = sizeof...(T);", "count<int, char> == 2 && !count<>"),
        ("template <int... N> constexpr int sum = (0 + ... + N);", "sum<1, 2, 3> == 6"),
        ("template <class T> constexpr bool v = false; template <class T> constexpr bool v<T *> = true;", "v<int *>"),
        (
            "template <class, class> struct S : std::false_type {};"
            "template <class T, class U> struct S<T *, U> : std::false_type {};"
            "template <class T> struct S<T *, T> : std::true_type {};",
            "S<int *, int>::value && !S<int *, char>::value",
        ),
        (
            "template <class, class = void> struct Has : std::false_type {}; struct A { using type = int; };"
            "template <class T> struct Has<T, std::void_t<typename T::type>> : std::true_type {}; struct B {};",
            "Has<A>::value && !Has<B>::value && !Has<int>::value",
        ),
        (
            "template <class...> struct List {}; template <class> struct First;"
            "template <class T, class... R> struct First<List<T, R...>> { using type = T; };",
            "std::is_same_v<First<List<char, int>>::type, char>",
        ),
        (
            "namespace m { template <class> struct S : std::false_type {}; }"
            "struct A {}; template <> struct m::S<A> : std::true_type {};",
            "m::S<A>::value && !m::S<int>::value",
        ),
        ("constexpr int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }", "fib(20) == 6765"),
        (
            "template <class T> constexpr bool wide() { constexpr int n = sizeof(T); if (n > 4) return 1; return 0; }",
            "wide<double>()",
        ),
    ],
)
def test_a_constant_is_computed(before, truth):
    assert_twins(kernel(f"choose<({truth})>({WRONG}); // !", CLAIMS + CHOOSE + before), ATOMIC)


@pytest.mark.parametrize(
    ("before", "statements"),
    [
        ("void f(int *p, A) { on_global(p); } void f(int *p, B) { on_local(p); }", "f(usm, unknown);"),
        ("void f(int *p, A) { on_local(p); } void f(int *p, B) {}", "f(usm, unknown);"),
        ("void f(int *p, int *, A) { on_local(p); } void f(int *, int *q, B) { on_local(q); }", "f(usm, &tile[0], c);"),
        ("template <address_space S> void f(A) { int y; ref<S> a(y); } template <auto> void f(B) {}", "f<LOCAL>(c);"),
        ("template <class T> void f(int *p) { if constexpr (T::a) on_local(p); }", "f<Unknown>(usm);"),
        ("template <class F> void call(F f, int *p) { f = on_global; f(p); }", "call(on_local, usm);"),
        ("", "choose<std::is_same_v<Unknown, int>>(usm); choose<!std::is_same_v<Unknown, Unknown>>(usm);"),
        ("", "choose<!std::is_same_v<sycl::range<1>, sycl::range<2>>>(usm);"),
        ("constexpr bool f(int n) { int m = 0; m = n; return m; }", "choose<f(1)>(usm);"),
        ("constexpr bool f(unsigned char n) { return n == 0; }", "choose<f(256)>(usm);"),
        (
            "template <class, class = void> struct Lacks : std::true_type {}; template <class T> struct "
            "Lacks<T, decltype(void(std::declval<T>().missing()))> : std::false_type {}; struct A {};",
            "choose<Lacks<A>::value>(usm);",
        ),
        (
            "template <class T> requires Concept<T> void f(T *p) { on_local(p); }"
            "template <class T> void f(T p) { on_global(p); }",
            "f(usm);",
        ),
    ],
)
def test_what_is_right_in_one_reading_is_not_reported(before, statements):
    assert_clean(kernel(statements, CLAIMS + CHOOSE + before))


def test_a_launch_wrapper_forwards_its_arguments():
    source = """void body(int n, int *p, sycl::nd_item<1>) { ref<$LOCAL|GLOBAL$> a(*p); }
    template <class... A> void body(sycl::range<1> size, sycl::queue *q, A... a) {
      q->parallel_for(sycl::nd_range<1>(size, 4), [=](sycl::nd_item<1> it) { body(a..., it); }); // !
    }
    void run(sycl::queue *q, int *p) { body(sycl::range<1>(8), q, unknown(), p); }"""
    assert_twins(PRELUDE + source, ATOMIC)


def test_a_kernel_factory_is_called_through_a_wrapper():
    source = """template <address_space S> auto make(int *p) { return [=](auto) { ref<S> a(*p); }; } // !
    template <class F, class... A> void submit(sycl::queue &q, F factory, A &&...a) {
      q.submit([&](sycl::handler &h) { h.parallel_for(sycl::range<1>(4), factory(std::forward<A>(a)...)); });
    }
    void run(sycl::queue &q, int *p) { auto factory = make<$LOCAL|GLOBAL$>; submit(q, factory, p); }"""
    assert_twins(PRELUDE + source, ATOMIC)


@pytest.mark.parametrize(
    "source",
    [
        "template <class A, class B> void f(A a, B b) { a = b; } template void f(global int *, local int *);",
        "template <class T> struct S { void f(global T *a, local T *b) { a = b; } }; template struct S<int>;",
    ],
)
def test_an_explicit_instantiation_is_checked(source):
    assert [each.message for each in check(source, "clc++2021").diagnostics] == [
        "assigning '__local int *__private' to '__global int *' changes address space of pointer"
    ]


def test_a_claim_is_followed_through_any_number_of_templates():
    chain = "".join(f"template <class T> void f{n + 1}(T p) {{ f{n}(p); }}" for n in range(100))
    assert_twins(kernel(f"f100({WRONG}); // !", CLAIMS + "void f0(int *p) { on_global(p); }" + chain), ATOMIC)


@pytest.mark.parametrize(
    "source",
    [
        "template <class, class> struct P {}; using T0 = int;"
        + "".join(f"using T{n + 1} = P<T{n}, T{n}>;" for n in range(40))
        + "void f(T40 a) { f(a); }",
        "template <class, class> struct P {}; template <class T> void f(T) { f(P<T, T>{}); } void g() { f(0); }",
        "template <class, class> struct P {}; template <class T> using D = P<T, T>;"
        + f"void f({'D<' * 40}int{' >' * 40} a) {{}}",
    ],
)
def test_types_that_double_are_given_up_with_a_gap(source):
    report = asspace.check_source(source, filename="case.clcpp", isolated=True)
    assert {gap.cause for gap in report.unchecked} == {"nested too deeply"}


@pytest.mark.parametrize(("parameter", "argument"), [("S{} s", "s"), ("const S{} &s", "s"), ("S{} *s", "&s")])
def test_a_large_overload_set_is_resolved_by_the_class_of_any_argument(parameter, argument):
    classes = "".join(f"struct S{n} {{ S{n}() {{}} }};" for n in range(150))
    others = "".join(f"void f(int *p, {parameter.format(n)}) {{ on_local(p); }}" for n in range(1, 150))
    meant = f"void f(int *p, {parameter.format(0)}) {{ on_global(p); }}"
    assert_twins(kernel(f"S0 s; f({WRONG}, {argument}); // !", CLAIMS + classes + others + meant), ATOMIC)


def test_a_call_with_too_many_candidates_is_a_gap():
    functions = "".join(f"void f(int *p, Unknown{n} s) {{ on_local(p); }}" for n in range(150))
    report = asspace.check_source(PRELUDE + kernel("f(usm, other());", CLAIMS + functions), std="sycl", isolated=True)
    assert "this call of 'f' is not followed: too many overloads may be meant" in [
        gap.reason for gap in report.unchecked
    ]


def test_a_constructor_does_not_convert_its_argument_by_another():
    source = """template <class T> struct Image : Missing {
      template <class U> Image(const Image<U> &) {}
      Image(const Image<int> &, bool = false) {} };
    struct Other : Missing {};
    void f(Other other) { Image<float> image = other; }"""
    report = asspace.check_source(source, filename="case.clcpp", isolated=True)
    assert not (report.failures or report.diagnostics or report.unchecked)


def test_a_program_with_undecided_claims_is_also_read_with_its_sycl_headers(tmp_path):
    (tmp_path / "types_sycl.h").write_text("struct Cell { int value; int &operator*() { return value; } };")
    (tmp_path / "types.h").write_text('#if USE_SYCL\n#include "types_sycl.h"\n#else\nstruct Cell {};\n#endif')
    program = """#include "types.h"
    void run(sycl::queue &q, Cell *p) { q.single_task([=] { ref<LOCAL> a(*p[0]); }); }"""
    for name in ("one.cpp", "two.cpp"):
        (tmp_path / name).write_text(PRELUDE + program)
    report = asspace.check_paths([tmp_path], isolated=True)
    assert [(each.file[-7:], each.rule) for each in report.diagnostics] == [("one.cpp", ATOMIC), ("two.cpp", ATOMIC)]


def test_a_folder_finds_headers_from_the_working_folder(tmp_path, monkeypatch):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib" / "claims.h").write_text(PRELUDE + CLAIMS)
    program = '#include "lib/claims.h"\nvoid run(sycl::queue &q, int *p) { q.single_task([=] { on_local(p); }); }'
    (tmp_path / "lib" / "run.cpp").write_text(program)
    monkeypatch.chdir(tmp_path)
    assert [each.rule for each in asspace.check_paths("lib", isolated=True).diagnostics] == [ATOMIC]


@pytest.mark.parametrize("condition", ["", "if (n)"])
def test_every_call_that_leads_to_a_wrong_claim_is_named(condition):
    source = kernel("f(usm, n);", CLAIMS + f"void f(int *p, int n) {{ on_local(p);\n{condition} on_local(p + 1); }}")
    [found] = check(source).diagnostics
    first, second = (note for note in found.notes if "'on_local'" in note.message)
    assert (second.line - first.line, second.message) == (1, "the pointer is also passed to 'on_local' here")
