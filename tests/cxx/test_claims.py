"""Each origin of a pointer, each claim about one, and each way from the one to the other."""

import pytest

from cxx.sycl_cases import PRELUDE, assert_clean, assert_twins, check, kernel

ATOMIC, POINTER = "atomic-ref-space", "multi-ptr-space"

GLOBAL_OBJECTS = [
    "usm[n]",
    "*usm",
    "*(usm + lid)",
    "acc[lid]",
    "acc[it.get_global_id()]",
    "*acc.get_pointer()",
    "acc.get_multi_ptr<sycl::access::decorated::no>()[1]",
    "*acc.template get_multi_ptr<sycl::access::decorated::yes>().get_raw()",
    "*reinterpret_cast<int *>(reinterpret_cast<char *>(usm) + 4)",
    "*(int *)(((size_t)usm + 3) & ~3)",
    "(n ? usm[0] : usm[1])",
    "*std::addressof(usm[0])",
]
LOCAL_OBJECTS = [
    "tile[lid]",
    "*tile.begin()",
    "*(&tile[0] + 1)",
    "tile.get_pointer()[2]",
    "*sycl::ext::oneapi::group_local_memory<int>(it.get_group())",
    "(*sycl::ext::oneapi::group_local_memory_for_overwrite<int[8]>(it.get_group()))[1]",
]


@pytest.mark.parametrize("place", GLOBAL_OBJECTS)
def test_global_origin(place):
    assert_twins(kernel(f"ref<$LOCAL|GLOBAL$>({place}).fetch_add(1); // !"), ATOMIC)


@pytest.mark.parametrize("place", LOCAL_OBJECTS)
def test_local_origin(place):
    assert_twins(kernel(f"ref<$GLOBAL|LOCAL$> r({place}); // !"), ATOMIC)


@pytest.mark.parametrize("space", ["GLOBAL", "address_space::generic_space"])
@pytest.mark.parametrize("private", ["x", "row[1]", "pair.b", "*&x"])
def test_private_origin(private, space):
    statements = f"int row[2]; Pair pair{{}}; ref<{space}> r(${private}|usm[0]$); // !"
    assert_twins(kernel(statements, "struct Pair { int a, b; };"), ATOMIC)


@pytest.mark.parametrize(
    ("host", "place"),
    [
        ("sycl::local_accessor<int, 2> grid({8, 8}, cgh);", "grid[lid][1]"),
        ("sycl::local_accessor<int, 2> grid({8, 8}, cgh);", "grid[it.get_local_id()]"),
        ("sycl::local_accessor<int, 0> one(cgh);", "one"),
        ("auto made = sycl::local_accessor<int>(8, cgh);", "made[0]"),
        ("sycl::accessor<int, 1, sycl::access::mode::read_write, sycl::access::target::local> old(8, cgh);", "old[0]"),
        ("cl::sycl::accessor<int, 1, cl::sycl::access::mode::write, cl::sycl::target::local> old(8, cgh);", "old[0]"),
        ("sycl::ext::oneapi::experimental::work_group_memory<int[8]> shared(cgh);", "shared[0]"),
    ],
)
def test_kinds_of_local_accessor(host, place):
    assert_twins(kernel(f"ref<$GLOBAL|LOCAL$> r({place}); // !", host=host), ATOMIC)


@pytest.mark.parametrize(
    ("host", "place"),
    [
        ("auto got = buffer.get_access<sycl::access::mode::write>(cgh);", "got[0]"),
        ("sycl::buffer<int, 2> wide({8, 8}); sycl::accessor grid(wide, cgh);", "grid[1][2]"),
        ("auto got = unknown()->template get_access<sycl::access::mode::write>(cgh);", "got[0]"),
        ("struct View { int *data; } view{usm};", "view.data[0]"),
        ("int *rows[2] = {usm, usm};", "rows[n][0]"),
        ("auto *made = sycl::malloc_shared<int>(8, q);", "made[0]"),
    ],
)
def test_kinds_of_global_memory(host, place):
    assert_twins(kernel(f"ref<$LOCAL|GLOBAL$> r({place}); // !", host=host), ATOMIC)


@pytest.mark.parametrize("pointer", ["table", "&limit", '"text"', "Limits::values"])
def test_constants_and_literals_are_global(pointer):
    before = "constexpr int table[] = {1}; const int limit = 2; struct Limits { static constexpr int values[] = {1}; };"
    assert_twins(kernel(f"sycl::$local|global$_ptr<const void> p({pointer}); // !", before), POINTER)


@pytest.mark.parametrize(
    "claim",
    [
        "sycl::SPACE_ptr<int> p(usm);",
        "sycl::SPACE_ptr<int> p{usm};",
        "sycl::SPACE_ptr<int> p = usm;",
        "sycl::SPACE_ptr<int> p; p = usm;",
        "sycl::raw_SPACE_ptr<int> p(acc);",
        "auto p = sycl::decorated_SPACE_ptr<int>{usm};",
        "auto p = (sycl::SPACE_ptr<int>)usm;",
        "auto p = (sycl::SPACE_ptr<int>)&usm[1];",
        "auto p = (sycl::SPACE_ptr<int>)(usm + 1);",
        "auto p = static_cast<sycl::SPACE_ptr<int>>(usm);",
        "using P = sycl::SPACE_ptr<int>; auto p = (P)&usm[1];",
        "sycl::SPACE_ptr<int> p = acc.get_pointer();",
        "sycl::multi_ptr<int, address_space::SPACE_space, sycl::access::decorated::no> p(usm);",
        "auto p = sycl::address_space_cast<address_space::SPACE_space, sycl::access::decorated::no>(usm);",
        "auto p = sycl::make_ptr<int, address_space::SPACE_space>(usm);",
        "auto p = sycl::ext::oneapi::experimental::static_address_cast<address_space::SPACE_space>(usm);",
        "using namespace cl::sycl; SPACE_ptr<int> p(usm);",
    ],
)
def test_pointer_claim(claim):
    assert_twins(kernel(claim.replace("SPACE", "$local|global$") + " // !"), POINTER)


def test_private_and_generic_pointers():
    assert_twins(kernel("sycl::private_ptr<int> p($usm|&x$); // !"), POINTER)
    assert_clean(kernel("sycl::generic_ptr<int> a(usm), b(&x), c(tile); sycl::local_ptr<int> d(nullptr);"))


@pytest.mark.parametrize("kind", ["local_accessor<TYPE, 0>", "ext::oneapi::experimental::work_group_memory<TYPE>"])
def test_accessor_without_dimensions_is_its_element(kind):
    host = f"sycl::{kind.replace('TYPE', 'int')} one(cgh); sycl::{kind.replace('TYPE', 'Pair')} pair(cgh);"
    before = "struct Pair { int a, b; }; void add(Pair &p) { ref<$GLOBAL|LOCAL$> r(p.b); }"
    statements = "if (it.get_local_id(0)) return; one = 1; one++;"
    statements += "usm[0] = one; usm[1] = one + 1; acc[0] = ref<LOCAL>(one);\nadd(pair); // !"
    assert_twins(kernel(statements, before, host), ATOMIC)


def test_what_a_kernel_captures_by_copy_is_private():
    assert_twins(kernel("sycl::$global|private$_ptr<const int> p(&n); // !"), POINTER)


def test_legacy_atomic():
    assert_twins(kernel("sycl::atomic<int$|, LOCAL$> a(tile.get_pointer()); // !"), ATOMIC)


@pytest.mark.parametrize("kind", ["device", "host"])
def test_device_and_host_spaces(kind):
    claim = f"ref<address_space::ext_intel_global_{kind}_space>"
    assert_twins(kernel(f"{claim} r($tile|usm$[0]); // !"), ATOMIC)
    other = {"device": "host", "host": "device"}[kind]
    host = f"int *made = sycl::malloc_${other}|{kind}$<int>(8, q);"
    assert_twins(kernel(f"{claim} r(*made); ref<GLOBAL> s(*made); // !", host=host), ATOMIC)


def test_an_allocation_that_is_replaced_is_just_global():
    host = "int *made = sycl::malloc_host<int>(8, q); made = usm;"
    assert_clean(kernel("ref<address_space::ext_intel_global_device_space> r(*made);", host=host))


@pytest.mark.parametrize(
    ("before", "call"),
    [
        ("void add(int *p) { ref<GLOBAL>(*p) += 1; }", "add(&MEMORY[0]);"),
        ("void add(int &r) { ref<GLOBAL> a(r); }", "add(MEMORY[0]);"),
        (
            "void add(int *); void outer(int *p) { add(p + 1); } void add(int *p) { ref<GLOBAL> a(*p); }",
            "outer(&MEMORY[0]);",
        ),
        ("template <class T, address_space S = GLOBAL> void add(T *p) { ref<S, T> a(*p); }", "add(&MEMORY[0]);"),
        (
            "template <address_space S> void add(int *p) { ref<S> a(*p); } template <class T> void add(T *p) {}",
            "add<GLOBAL>(&MEMORY[0]);",
        ),
        ("template <class A> void add(A a) { ref<GLOBAL> r(a[0]); }", "add(MEMORY);"),
        ("template <class A> void add(A &&a) { ref<GLOBAL> r(std::forward<A>(a)[0]); }", "add(MEMORY);"),
        ("namespace u { struct S { static void add(int *p) { ref<GLOBAL> a(*p); } }; }", "u::S::add(&MEMORY[0]);"),
        (
            "struct S { void add(int *p) const; }; void S::add(int *p) const { ref<GLOBAL> a(*p); }",
            "S{}.add(&MEMORY[0]);",
        ),
        (
            "template <template <address_space, class> class R> void add(int *p) { R<GLOBAL, int> a(*p); }",
            "add<ref>(&MEMORY[0]);",
        ),
        ("", "auto add = [&](int *p) { ref<GLOBAL> a(*p); };\nadd(&MEMORY[0]);"),
    ],
)
def test_claim_in_a_helper(before, call):
    source = kernel(call.replace("MEMORY", "$tile|usm$"), before)
    report = check(source.replace("$tile|usm$", "tile"))
    assert [each.rule for each in report.diagnostics] == [ATOMIC]
    assert_clean(source.replace("$tile|usm$", "usm"))


@pytest.mark.parametrize(
    ("before", "statements"),
    [
        ("", "int &r = MEMORY[0];\nref<GLOBAL> a(r);"),
        ("", "auto *p = &MEMORY[0]; p += n; ++p;\nref<GLOBAL> a(*p++);"),
        ("", "int *p = &x; p = &MEMORY[0];\nref<GLOBAL> a(*p);"),
        ("int *next(int *p) { return p + 1; }", "ref<GLOBAL> a(*next(&MEMORY[0]));"),
        ("template <class A> auto first(A a) { return &a[0]; }", "ref<GLOBAL> a(*first(MEMORY));"),
        ("struct V { int *p; };", "V v{&MEMORY[0]}; V w = v;\nref<GLOBAL> a(*w.p);"),
        (
            "struct V { int *p; V(int *q) : p(q) {} int &operator[](int i) { return p[i]; } };",
            "V v(&MEMORY[0]);\nref<GLOBAL> a(v[1]);",
        ),
        (
            "template <class T> struct V { T *p; T *get() const { return p; } };",
            "V v{&MEMORY[0]};\nref<GLOBAL> a(*v.get());",
        ),
        (
            "struct B { int *p; B(int *q) : p(q) {} }; struct D : B { D(int *q) : B(q) {} };",
            "D d(&MEMORY[0]);\nref<GLOBAL> a(*d.p);",
        ),
        ("", "int *p = &MEMORY[0];\n[&] { ref<GLOBAL> a(*p); }();"),
        ("", "int *p = &MEMORY[0];\nunknown::each(n, [=](int i) { ref<GLOBAL> a(p[i]); });"),
        ("", "int *p = new (&MEMORY[0]) int;\nref<GLOBAL> a(*p);"),
    ],
)
def test_way_to_a_claim(before, statements):
    assert_twins(kernel(statements.replace("MEMORY", "$tile|usm$") + " // !", before), ATOMIC)


def test_parameter_that_is_a_multi_ptr():
    before = "void stage(sycl::local_ptr<int> p) {}"
    assert_twins(kernel("stage($usm|&tile[0]$); // !", before), POINTER)
    assert_twins(kernel("stage($acc|tile$.get_pointer()); // !", before), POINTER)
    assert_twins(PRELUDE + "void add(const sycl::$local|global$_ptr<int> &p) { ref<GLOBAL> a(*p); } // !", ATOMIC)


def test_one_wrong_claim_is_reported_once():
    before = "void add(sycl::local_ptr<int> p) { ref<LOCAL> a(*p); } void add(sycl::global_ptr<int> p) {}"
    assert_twins(kernel("add(sycl::$local|global$_ptr<int>(usm)); // !", before), POINTER)


def test_wrong_on_some_paths_is_a_warning():
    assert_twins(kernel("int *p = usm; if (n) p = &$tile|usm$[0];\nref<GLOBAL> a(*p); // !"), ATOMIC, "warning")


FUNCTOR = (
    PRELUDE
    + """
template <typename T> struct Info { T *data; };
template <typename T> struct Kernel {
  Kernel(T *out, Info<T> info) : out_(out), info_(info) {}
  void configure(sycl::handler &cgh) { tile_ = sycl::local_accessor<T>(64, cgh); }
  void step() const { STEP }
  void operator()(sycl::nd_item<1> it) const { step(); }
  T *out_;
  Info<T> info_;
  sycl::local_accessor<T> tile_;
};
template <typename K> void submit(sycl::queue &q, sycl::nd_range<1> range, K kernel) {
  auto group = [&](sycl::handler &cgh) { kernel.configure(cgh); cgh.parallel_for<K>(range, kernel); };
  q.submit(group);
}
template <typename T> void run(sycl::queue &q, T *out) { submit(q, {256, 64}, Kernel<T>(out, {out})); }
"""
)


@pytest.mark.parametrize(
    "claim", ["<$LOCAL|GLOBAL$> a(*out_)", "<$LOCAL|GLOBAL$> a(this->info_.data[1])", "<$GLOBAL|LOCAL$> a(tile_[0])"]
)
def test_members_of_a_functor(claim):
    assert_twins(FUNCTOR.replace("STEP }", f"ref{claim}; }} // !"), ATOMIC)


def test_hierarchical_kernel():
    case = """void run(sycl::handler &cgh) {
      cgh.parallel_for_work_group(sycl::range<1>(4), sycl::range<1>(64), [=](sycl::group<1> g) {
        int shared = 0;
        g.parallel_for_work_item([&](sycl::h_item<1> it) {
          int mine = 0;
          ref<LOCAL> a($mine|shared$); // !
        });
      });
    }"""
    assert_twins(PRELUDE + case, ATOMIC)
    assert_twins(PRELUDE + case.replace("<LOCAL> a($mine|shared$)", "<$GLOBAL|LOCAL$> a(shared)"), ATOMIC)


@pytest.mark.parametrize(
    ("before", "statements"),
    [
        (
            "struct Scan { int *p; void operator()(sycl::nd_item<1>) const { ref<LOCAL> a(*p); } };",
            "Scan{&tile[0]}(it);",
        ),
        ("", "ref<LOCAL> a(*unknown(usm));"),
        ("", "int *p = usm; unknown(p); ref<LOCAL> a(*p);"),
        ("", "int *p = usm; int *other = &tile[0]; std::swap(p, other); ref<LOCAL> a(*p);"),
        ("", "int *p = usm; [&] { p = &tile[0]; }(); ref<LOCAL> a(*p);"),
        ("void point(int *&p, int *to) { p = to; }", "int *p = usm; point(p, &tile[0]); ref<LOCAL> a(*p);"),
        ("", "int *p = usm; int *&r = p; unknown(r); ref<LOCAL> a(*p);"),
        ("", "auto &&r = unknown(usm); ref<GLOBAL> a(r);"),
        ("", "Unknown::reference r = usm[0]; ref<GLOBAL> a(r);"),
        ("", "auto [a, b] = unknown(); ref<GLOBAL> r(a);"),
        ("", "static int kept; ref<GLOBAL> a(kept);"),
        ("", "ref<unknown::space> a(tile[0]);"),
        ("", "for (auto &each : tile) ref<LOCAL> a(each);"),
        ("", "int *p = n ? &tile[0] : usm; if (n) ref<LOCAL> a(*p); else ref<GLOBAL> b(*p);"),
        (
            "void add(int *p, bool local) { if (local) ref<LOCAL> a(*p); else ref<GLOBAL> b(*p); }",
            "add(usm, false); add(&tile[0], true); add(usm, n);",
        ),
        (
            "template <bool L> void add(int *p) { if constexpr (L) ref<LOCAL> a(*p); else ref<GLOBAL> b(*p); }",
            "add<false>(usm); add<true>(&tile[0]); add<unknown_v<int>>(usm);",
        ),
        (
            "template <bool L> void add(int *p) { ref<L ? LOCAL : GLOBAL> a(*p); }",
            "add<false>(usm); add<true>(&tile[0]);",
        ),
        (
            "enum class M { a, b }; "
            "template <M m> void add(int *p) { if (m == M::a) ref<LOCAL> a(*p); else ref<GLOBAL> b(*p); }",
            "add<M::b>(usm); add<M::a>(&tile[0]);",
        ),
        (
            "enum class M { a, b }; void add(int *p, M m) {"
            "switch (m) { case M::a: { ref<LOCAL> a(*p); break; } case M::b: ref<GLOBAL> b(*p); } }",
            "add(usm, M::b); add(&tile[0], M::a);",
        ),
        (
            "template <class T, std::enable_if_t<A<T>, int> = 0> void add(T *p) { ref<LOCAL> a(*p); }\n"
            "template <class T, std::enable_if_t<!A<T>, int> = 0> void add(T *p) { ref<GLOBAL> a(*p); }",
            "add(usm);",
        ),
        (
            "template <class T> struct A { static void add(int *p) { ref<LOCAL> a(*p); } };\n"
            "template <> struct A<float> { static void add(int *p) { ref<GLOBAL> a(*p); } };",
            "A<float>::add(usm); A<int>::add(&tile[0]); A<Unknown>::add(usm);",
        ),
        ("template <class T> void add(T *p) { ref<LOCAL> a(*p); } template <> void add(int *p) {}", "add(usm);"),
        (
            "void add(int *p) { auto l = sycl::address_space_cast<LOCAL, "
            "sycl::access::decorated::no>(p); if (l) *l = 1; }",
            "add(usm);",
        ),
        ("", "if (auto l = sycl::ext::oneapi::experimental::dynamic_address_cast<LOCAL>(usm)) *l = 1;"),
        ("namespace mine { template <class T> struct local_ptr { local_ptr(T *); }; }", "mine::local_ptr<int> p(usm);"),
    ],
)
def test_what_may_be_right_is_not_reported(before, statements):
    assert_clean(kernel(statements, before))


@pytest.mark.parametrize("use", ["ref<SPACE> a(view[1][2]);", "add<SPACE>(view);", "ref<SPACE> a(*(int *)view);"])
@pytest.mark.parametrize("space", ["LOCAL", "GLOBAL"])
def test_a_member_of_unknown_type_may_be_in_any_space(use, space):
    case = """template <address_space S> void add(int *p) { ref<S> a(*p); }
    struct Kernel { void operator()(sycl::nd_item<1>) const { USE } TensorView<int> view; };
    void run(sycl::handler &cgh, Kernel k) { cgh.parallel_for(sycl::nd_range<1>(8, 8), k); }"""
    report = check(PRELUDE + case.replace("USE", use.replace("SPACE", space)))
    assert not report.diagnostics
    assert report.summary.claims_decided == 0


def test_claims_are_counted():
    summary = check(kernel("ref<GLOBAL> a(*usm), b(acc[0]); ref<LOCAL> c(*unknown());")).summary
    assert (summary.claims_decided, summary.claims_undecided) == (2, 1)


ADD = "void add(int *p) { ref<GLOBAL> a(*p); }"


@pytest.mark.parametrize(
    ("before", "statements", "cause"),
    [
        (ADD, "add(usm);\nadd(unknown()); // !", "undecided claim"),
        (ADD + " // !", "", "undecided claim"),
        ("", "ref<unknown::space> a(*usm); // !", "undecided claim"),
        (ADD + "template <class T> void on(T *p) { add(p); } template <> void on(float *p) {}", "on(usm);", None),
        (
            ADD + "void on(int *p, A) { add(p); } void on(int *p, B) {}",
            "add(usm);\non(&tile[0], c); // !",
            "undecided claim",
        ),
        (ADD, "add(usm); add(&acc[0]);", None),
        ("template <address_space S> void add(int *p) { ref<S> a(*p); }", "add<GLOBAL>(usm);", None),
    ],
)
def test_a_claim_that_is_undecided_for_some_caller_is_a_gap(before, statements, cause):
    source = kernel(statements, before)
    lines = [number for number, line in enumerate(source.split("\n"), 1) if "// !" in line]
    assert [(gap.line, gap.cause, gap.kind) for gap in check(source).unchecked] == [
        (n, cause, "partial") for n in lines
    ]


def test_a_claim_is_followed_through_many_helpers():
    chain = "".join(f"void f{n + 1}(int *p) {{ f{n}(p); }}" for n in range(8))
    assert_twins(kernel("f8($&tile[0]|usm$); // !", "void f0(int *p) { ref<GLOBAL> a(*p); }" + chain), ATOMIC)


CAST = "sycl::address_space_cast<LOCAL, sycl::access::decorated::no>(usm)"


@pytest.mark.parametrize("cast", [CAST, "sycl::make_ptr<int, LOCAL>(usm)"])
@pytest.mark.parametrize(
    "statements",
    [
        "auto m = CAST; if (m.get()) ref<LOCAL> a(*usm); else ref<GLOBAL> b(*usm);",
        "int *p = CAST.get_raw(); if (!p) return; *p = 1;",
        "sycl::raw_local_ptr<int> m; m = CAST; x = m != nullptr ? *m : 0;",
        "bool near = CAST; acc[0] = near;",
        "auto m = CAST; [=] { if (m) *m = 1; }();",
    ],
)
def test_a_cast_that_is_tested_for_null_claims_nothing(cast, statements):
    assert_clean(kernel(statements.replace("CAST", cast)))


def test_a_test_of_what_a_cast_points_to_is_no_test_of_the_cast():
    assert_twins(kernel(f"auto m = {CAST.replace('LOCAL', '$LOCAL|GLOBAL$')}; // !\nif (*m > 0) x = 1;"), POINTER)


def test_notes_lead_from_the_origin_to_the_claim():
    source = kernel("int *p = &tile[0];\nadd(p);", "void add(int *counter) { ref<GLOBAL> a(*counter); }")
    (found,) = check(source).diagnostics
    assert found.message == "'atomic_ref' needs an object in global memory, but this one is in local memory"
    assert [note.message for note in found.notes] == [
        "'tile' is in local memory",
        "the pointer is stored in 'p'",
        "the pointer is passed to 'add'",
        "the 'atomic_ref' is made here",
    ]


def test_a_braced_temporary_is_assigned_to():
    assert_twins(kernel("ref<$GLOBAL|LOCAL$>{tile[lid]} += 1; // !"), ATOMIC)


def test_a_standard_array_holds_its_elements():
    assert_twins(kernel("std::array<int, 4> own{};\nref<GLOBAL> a($own|usm$[1]); // !"), ATOMIC)
    assert_twins(kernel("std::array<int, 4> own{};\nref<GLOBAL> a(*$own.data()|usm$); // !"), ATOMIC)
    assert_clean(kernel("std::array<int *, 2> rows{usm, usm};\nref<GLOBAL> a(rows[0][1]), b(*rows[1]);"))
    assert_clean(kernel("ref<GLOBAL> a(rows[0][1]), b(*rows.data()[1]);", host="std::array<int *, 2> rows{usm, usm};"))


def test_a_member_is_reached_through_a_multi_ptr():
    before = "struct Pair { int a, b; };\nvoid add(sycl::local_ptr<Pair> p) { ref<$GLOBAL|LOCAL$> r(p->b); } // !"
    assert_twins(kernel("", before), ATOMIC)


def test_a_claim_is_followed_from_a_function_that_no_launch_reaches():
    helpers = "void f0(int *p) { ref<GLOBAL>(*p).fetch_add(1); }\n"
    helpers += "".join(f"void f{depth + 1}(int *p) {{ f{depth}(p); }}\n" for depth in range(4))
    assert_twins(PRELUDE + helpers + "void body(sycl::nd_item<1>, int *p) { int x; f4($&x|p$); } // !\n", ATOMIC)


@pytest.mark.parametrize("declaration", ["Real own;", "Real own = 0;", "Real own{};", "typename T::value_type own(1);"])
def test_a_claim_on_a_variable_of_unknown_type_needs_no_kernel(declaration):
    assert_twins(
        f"""{PRELUDE}
        template <class T> void phase(const T &in) {{
          if constexpr (is_complex<T>::value) {{
            using Real = typename T::value_type;
            {declaration}
            sycl::address_space_cast<$GLOBAL|address_space::private_space$, sycl::access::decorated::yes>(&own); // !
          }}
        }}""",
        POINTER,
    )


def test_a_variable_of_unknown_type_may_be_a_reference_to_what_initialises_it():
    assert_clean(f"""{PRELUDE}
        template <class T> void phase(T &in) {{
          typename T::reference element = in[0];
          sycl::address_space_cast<GLOBAL, sycl::access::decorated::yes>(&element);
        }}""")
