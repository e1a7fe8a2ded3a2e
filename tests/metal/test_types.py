import itertools

import pytest

from asspace.dialects import dialect_for
from asspace.dialects.metal import SPACES
from metal.sources import check, kernel


@pytest.mark.parametrize(("one", "other"), list(itertools.permutations(SPACES, 2)))
@pytest.mark.parametrize("std", ["metal", "metal4.1"])
def test_the_named_spaces_are_disjoint(one, other, std):
    check(
        f"""void f({one} int *p) {{
          const {other} int *q = p; // pointer-conversion
          (void)(const {other} int *)p; // pointer-cast
          (void)reinterpret_cast<const {other} char *>(p); // pointer-cast
          (void)reinterpret_cast<const {one} char *>(p);
        }}""",
        std,
    )


@pytest.mark.parametrize("space", SPACES)
def test_the_generic_space_holds_all_but_constant(space):
    mark = "// pointer-conversion" * (space == "constant")
    check(f"void f({space} int *p) {{ const int *q = p; }} {mark}", "metal4.1")
    assert dialect_for("metal4.1").can_cast("static", "generic", SPACES[space]) == (space != "constant")


@pytest.mark.parametrize(
    ("code", "rule", "message"),
    [
        (
            "void f(const device float *p) { (void)(constant float *)p; }",
            "pointer-cast",
            "C-style cast from 'const device float *' to 'const constant float *' converts between mismatching "
            "address spaces",
        ),
        ("void f(float *p) {}", "missing-space", "pointer type must have explicit address space qualifier"),
        ("void f(const float4 &v) {}", "missing-space", "reference type must have explicit address space qualifier"),
        (
            "constexpr uint mask = 7;",
            "program-scope-variable",
            "program scope variable must reside in constant address space",
        ),
        ("void f(device float x) {}", "misplaced-space", "parameter may not be qualified with an address space"),
        (
            "kernel void k(thread int *p [[buffer(0)]]) {}",
            "kernel-pointer-argument",
            "invalid address space qualification for buffer pointee type 'thread int'",
        ),
    ],
)
def test_apples_words(code, rule, message):
    assert check(f"{code} // {rule}").diagnostics[0].message == message


def test_a_missing_space_is_reported_once_at_its_sign():
    text = "void g(device float *p) {}\nvoid f(device float *d) { float *p = d; g(p); } // missing-space"
    assert check(text).diagnostics[0].column == len("void f(device float *d) { float *")
    check("void f(device uint *d) { (void)reinterpret_cast<uchar *>(d); } // missing-space")
    check("struct S { float *p; }; // missing-space")
    check("typedef float (*Row)[4]; // missing-space")


def test_before_the_generic_space_a_method_is_for_thread_objects():
    text = """struct S {{
      float x;
      float any() const {{ return x; }}
      float in_device() const device {{ return x; }}
      thread float &own() {{ return x; }} {later}
    }};
    float f(device S &s) {{ return s.in_device(); }}
    float g(device S &s) {{ return s.any(); }} {earlier}
    float h(threadgroup S &s) {{ return s.in_device(); }} // pointer-conversion"""
    check(text.format(earlier="// pointer-conversion", later=""))
    later = check(text.format(earlier="", later="// pointer-conversion"), "metal4.1").diagnostics[0]
    assert "'thread float'" in later.message
    assert "'__metal_generic float'" in later.message


@pytest.mark.parametrize("std", ["metal", "metal4.1"])
@pytest.mark.parametrize(
    "code",
    [
        "struct S { int a; }; void f(device S *d, constant S &c, threadgroup S *t) { S s = c; *d = s; *t = *d; }",
        "struct S { int a; constexpr S(int x) : a(x) {} }; constant S first = S(1); constant S second(2);",
        "float g(thread const float &x) { return x; } float f() { return g(1.0f); }",
        "void f(float values[4], threadgroup float tile[8]) { thread float *p = values; }",
        "constexpr sampler linear(coord::normalized, filter::linear);",
        "struct S { static constant constexpr int n = 4; thread float x; };",
        "typedef device float Stored; void f(Stored *p) { device float *q = p; }",
        "template <class T> void g(T *p) {} void f(device int *p) { g(p); }",
        "void f(device float *d) { float x = 0; device decltype(x) *p = d; auto q = d + 1; device float *r = q; }",
        "void f(threadgroup array<float, 4> &a) { threadgroup float *p = &a[1]; array<float, 4> b = a; }",
        "void f(device float4x4 &m) { device float4 &column = m[1]; }",
        "void f(coherent(device) device int *p, volatile device atomic_int *a) { device int *q = p; }",
        "struct In { float4 p [[position]]; }; fragment half4 f(In in [[stage_in]], texture2d<half> t) { return 0; }",
        "[[mesh]] void m(object_data const int &payload [[payload]]) { threadgroup int shared[4]; }",
        "kernel void k(device int *p) { if (*p) { threadgroup int nested[4]; } }",
        "typedef enum : int { off, on } Switch; long f(int a, long b) { return (long(a) * b + 1) * on; }",
        "float (*table(int i))(float); void f(float (*g)(float)) {}",
        "template <class T> kernel void k(threadgroup T *t) { auto copy = t[0]; thread T *p = &copy; }",
    ],
)
def test_valid_code(code, std):
    check(code, std)


def test_a_projects_overload_does_not_hide_the_librarys():
    own = "struct Pair { float a; Pair(float x) : a(x) {} }; Pair frexp(Pair p, device int &e) { return p; }"
    check(kernel("int e; data[gid] = frexp(data[gid], e);", own))


def test_a_vector_gives_a_template_its_element():
    text = """template <class T> void g(vec<T, 4> v, conditional_t<is_same_v<T, half>, device int *, thread int *> p) {}
    void f(device int *p) { g(half4(0), p); }
    void h(device int *p) { g(float4(0), p); } // no-matching-overload"""
    check(text)


def test_positions_have_one_number_of_dimensions():
    check(
        """kernel void k(uint2 a [[thread_position_in_grid]], ushort2 b [[threads_per_grid]],
                         uint c [[thread_index_in_threadgroup]]) {}"""
    )
    check("kernel void k(uint2 a [[thread_position_in_grid]], uint3 b [[threads_per_grid]]) {} // mixed-dimensions")


@pytest.mark.parametrize(
    "instantiation",
    [
        'template [[host_name("a")]] [[kernel]] decltype(k<{0}>) k<{0}>;',
        'typedef decltype(k<device int *>) k_t; template [[host_name("a")]] kernel k_t k<{0}>;',
        'template [[host_name("a")]] kernel void k<{0}>({0});',
    ],
)
def test_each_form_of_instantiation_is_read(instantiation):
    text = "template <class P> kernel void k(P p) { const device int *q = p; } "
    check(text + "\n" + instantiation.format("device int *"))
    check(text + "// pointer-conversion\n" + instantiation.format("constant int *"))


def test_of_many_instances_each_space_is_read_and_the_rest_are_a_gap():
    text = "template <class P, int N> kernel void k(P p) { const device int *q = p; } // pointer-conversion\n"
    arguments = [(space, n) for space in ("device", "constant") for n in range(20)]
    text += "".join(f"template kernel decltype(k<{s} int *, {n}>) k<{s} int *, {n}>;\n" for s, n in arguments)
    assert [gap.reason for gap in check(text).unchecked] == ["only 4 of the 40 known instances of 'k' are checked"]


def test_thread_gives_way_to_another_space():
    check(
        """void fill(thread device const float *const *rows, thread const device float *&last) { last = rows[0]; }
        void f(device float *p, thread float *own) {
          thread const device float *rows[2];
          device thread const float *last = rows[0] = p;
          fill(rows, last);
          rows[1] = own; // pointer-conversion
          constant device float *both; // multiple-spaces
        }"""
    )


def test_a_template_argument_may_bring_another_space_than_thread():
    check(
        """template <class T> void one(thread const T &a) { threadgroup const float *p = &a; }
        template <class T> void copy(thread T (&to)[4], thread const T (&from)[4]) {}
        template <class T> int pick(thread T *p) { thread T *q = p; return 0; }
        template <class T> device T *pick(device T *p) { return p; }
        typedef device float Far;
        void f(threadgroup float &shared, threadgroup float (&row)[4], device float *far) {
          float own[4];
          one(shared);
          copy(own, row); // no-matching-overload
          thread Far *same = pick(far);
          threadgroup float *wrong = pick(far); // pointer-conversion
        }"""
    )


def test_a_converted_temporary_makes_no_overloads_by_space_ambiguous():
    check(
        """float of(device const float &u); float of(threadgroup const float &u); float of(thread const float &u);
        float f() { return of(0.0) + of(1) + of(1.0f); }"""
    )
