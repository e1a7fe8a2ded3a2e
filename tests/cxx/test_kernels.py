"""Fences, local accessors outside work-groups, and what a kernel may capture."""

import pytest

from asspace import check_source
from cxx.sycl_cases import PRELUDE, assert_clean, assert_twins, check, kernel

FENCE = "sycl::access::fence_space::"


@pytest.mark.parametrize(
    ("before", "statements"),
    [
        ("", "tile[lid] = x;\nit.barrier(FLAG); // !\nx = tile[63 - lid];"),
        ("", "int *p = &tile[0]; p[lid] = x;\nit.barrier(FLAG); // !\nx = p[lid + 1];"),
        ("", "tile[it.get_local_id()] = x;\nit.barrier(FLAG); // !\nx = tile[0];"),
        ("", "for (int s = 32; s; s /= 2) { if (lid < s) tile[lid] += tile[lid + s];\nit.barrier(FLAG); // !\n}"),
        ("void sync(sycl::nd_item<1> it) { it.barrier(FLAG); } // !", "tile[lid] = x; sync(it); x = tile[0];"),
        ("constexpr auto flag = FLAG;", "tile[lid] = x;\nit.barrier(flag); // !\nx = tile[0];"),
    ],
)
def test_fence_space_without_local_memory(before, statements):
    case = kernel(statements, before).replace("FLAG", FENCE + "$global_space|local_space$")
    assert_twins(case, "fence-flags", "warning")


def test_fence_space_without_global_memory():
    statements = f"""usm[it.get_global_id(0)] = x;
      it.barrier({FENCE}$local_space|global_and_local$); // !
      x = usm[it.get_global_id(0) ^ 1];"""
    assert_twins(kernel(statements), "fence-flags", "warning")


@pytest.mark.parametrize("order", [("true", "false"), ("false", "true")])
def test_an_instance_in_other_memory_is_searched_past_the_template_s_limit(monkeypatch, order):
    monkeypatch.setattr("asspace.analysis.budget.TEMPLATE_STEPS", 0)
    case = f"""template <bool Fits> void flip(sycl::nd_item<1> it, int *tile, int *spare, int *out) {{
      int *work, lid = it.get_local_id(0);
      if constexpr (Fits) work = tile; else work = spare;
      out[lid] = work[lid] = lid;
      it.barrier({FENCE}local_space);
      out[lid] = work[63 - lid];
    }}
    template <bool Fits> void launch(sycl::handler &cgh, int *spare, int *out) {{
      sycl::local_accessor<int> tile(64, cgh);
      cgh.parallel_for(sycl::nd_range<1>(64, 64), [=](sycl::nd_item<1> it) {{ flip<Fits>(it, &tile[0], spare, out); }});
    }}
    void run(sycl::handler &cgh, int *a, int *b) {{ launch<{order[0]}>(cgh, a, b); launch<{order[1]}>(cgh, a, b); }}"""
    report = check_source(PRELUDE + case, filename="case.cpp", std="sycl", isolated=True)
    assert [each.rule for each in report.diagnostics] == ["fence-flags"]
    assert "analysis limit" not in [gap.cause for gap in report.unchecked]


def test_fix_of_a_fence_space():
    (found,) = check(kernel(f"tile[lid] = x; it.barrier({FENCE}global_space); x = tile[0];")).diagnostics
    assert [edit.text for fix in found.fixes for edit in fix.edits] == ["global_and_local"]


def test_fence_in_a_helper_that_takes_the_accessor():
    case = f"""void flip(sycl::nd_item<1> it, sycl::local_accessor<int> tile, int &x) {{
      tile[it.get_local_id(0)] = x;
      it.barrier({FENCE}$global_space|local_space$); // !
      x = tile[63 - it.get_local_id(0)];
    }}"""
    assert_twins(PRELUDE + case, "fence-flags", "warning")


@pytest.mark.parametrize(
    "statements",
    [
        "tile[lid] = x; it.barrier(); x = tile[0];",
        "tile[lid] = x; sycl::group_barrier(it.get_group()); x = tile[0];",
        f"tile[lid] = x; it.barrier({FENCE}global_space); x = tile[lid];",
        f"tile[lid] = x; it.barrier({FENCE}global_space); group_barrier(it.get_group()); x = tile[0];",
        f"tile[lid] = x; it.barrier({FENCE}global_space); unknown(it); x = tile[0];",
        f"acc[lid] = x; it.barrier({FENCE}local_space); x = usm[0];",
    ],
)
def test_fences_that_suffice(statements):
    assert_clean(kernel(statements))


def launch(call, before=""):
    return f"""{PRELUDE}{before}
    void run(sycl::queue &q, int *out, int n) {{
      q.submit([&](auto &cgh) {{
        sycl::local_accessor<int> tile(64, cgh);
        {call}
      }});
    }}"""


IN_GROUPS = "parallel_for(sycl::nd_range<1>(8, 8), [=](auto i)"


@pytest.mark.parametrize(
    "start",
    [
        "single_task([=]()",
        "template single_task<class Name>([=]",
        "parallel_for(sycl::range<1>(8), [=](auto i)",
        "parallel_for(n, [=](sycl::id<1> i)",
        "parallel_for(64, [=](auto i)",
        "parallel_for<class Name>(unknown(), [=](sycl::item<1> i)",
    ],
)
def test_local_accessor_without_work_groups(start):
    assert_twins(launch(f"cgh.${start}|{IN_GROUPS}$ {{\ntile[0] = 1; // !\ntile[1] = 1; }});"), "local-accessor-use")


def test_local_accessor_in_a_functor_without_work_groups():
    before = """struct Kernel {
      sycl::local_accessor<int> tile;
      template <class Item> void operator()(Item) const { tile[0] = 1; } // !
    };"""
    call = "cgh.parallel_for($sycl::range<1>(8)|sycl::nd_range<1>(8, 8)$, Kernel{tile});"
    assert_twins(launch(call, before), "local-accessor-use")


@pytest.mark.parametrize(
    "use", ["tile[0] = 1;", "int *p = tile.get_pointer();", "cgh.host_task([=] { tile[0] = 1; });"]
)
def test_local_accessor_on_the_host(use):
    assert_twins(launch(f"${use}|auto size = tile.size();$ // !"), "local-accessor-use")


@pytest.mark.parametrize(
    "call",
    [
        "cgh.single_task([=] { out[0] = 1; });",
        "cgh.parallel_for(unknown(), [=](auto i) { tile[0] = 1; });",
        "cgh.parallel_for_work_group(sycl::range<1>(4), [=](sycl::group<1> g) { tile[0] = 1; });",
        "sycl::local_accessor<int, 0> one(cgh); Unknown wrapped = one;",
        "auto helper = [=](int i) { return tile[i]; }; unknown(cgh, helper);",
    ],
)
def test_local_accessor_used_rightly(call):
    assert_clean(launch(call))


@pytest.mark.parametrize("captures", ["&", "&out", "=, &out", "&, n"])
@pytest.mark.parametrize(
    "start", ["q.parallel_for(sycl::range<1>(8), [CAPTURES](auto i)", "q.single_task([CAPTURES]()"]
)
def test_capture_by_reference(start, captures):
    case = "void run(sycl::queue &q, int *out, int n) { " + start + " {\nout[0] = 1; // !\nout[1] = 1; }); }"
    assert_twins(PRELUDE + case.replace("CAPTURES", f"${captures}|=$"), "kernel-capture")


def test_capture_by_reference_in_a_lambda_that_a_helper_launches():
    case = """template <class F> void each(sycl::queue &q, int n, F f) { q.parallel_for(sycl::range<1>(n), f); }
    void run(sycl::queue &q, int *out) { each(q, 8, [$&|=$](auto i) { out[i] = 1; }); } // !"""
    assert_twins(PRELUDE + case, "kernel-capture")


def test_an_overload_that_may_not_be_chosen_launches_nothing():
    assert_clean(
        PRELUDE
        + """template <class F> void each(Device d, F f) { d.queue.parallel_for(sycl::range<1>(8), f); }
        template <class F> void each(Host, F f) { f(0); }
        void run(int *out) { each(unknown(), [&](auto i) { out[i] = 1; }); }"""
    )


def member(statement):
    return f"""{PRELUDE}struct Solver {{
      int *data;
      static constexpr int size = 4;
      static int twice(int);
      int get() const;
      void run(sycl::queue &q) {{ q.submit([&](sycl::handler &cgh) {{
        {statement}
      }}); }}
    }};"""


@pytest.mark.parametrize("captures", ["=", "this", "=, this"])
@pytest.mark.parametrize("use", ["data[0] = 1;", "this->data[0] = 1;", "get();", "[&] { data[0] = 1; }();"])
def test_capture_of_this(captures, use):
    assert_twins(member(f"cgh.single_task([${captures}|*this$] {{ {use} }}); // !"), "kernel-capture")


@pytest.mark.parametrize(
    "statement",
    [
        "int *copy = data; cgh.single_task([=] { copy[size] = twice(1); });",
        "cgh.single_task([=, data = this->data] { data[0] = 1; });",
        "cgh.single_task([data = data] { data[0] = 1; });",
        "int *data = this->data; cgh.single_task([=] { data[0] = 1; });",
        "constexpr int k = 2; const int m = 3; static const int t[] = {1}; "
        "cgh.single_task([&] { int x = k + m + t[0]; });",
        "int *p = data; cgh.single_task([=] { int x = 0; [&] { p[x] = 1; }(); });",
        "cgh.host_task([&] { data[0] = 1; });",
        "int n = 0; pool().parallel_for(8, [&](int i) { data[i] = n; });",
        "Unknown v; cgh.single_task([=] { v.data[0] = v.get(); });",
    ],
)
def test_captures_that_are_right(statement):
    assert_clean(member(statement))


def test_private_pointer_stored_in_global_memory():
    assert_twins(kernel("slots[0] = $&x|usm$; // !", host="int **slots = unknown();"), "pointer-escape")


@pytest.mark.parametrize(
    ("statements", "rule", "severity"),
    [
        ("int *p = $l|g$; auto q = (global int *)p; // !", "cast-wrong-space", "error"),
        ("int &r = *$l|g$; auto q = addrspace_cast<global int *>(&r); // !", "cast-wrong-space", "error"),
        ("auto q = (global int *)pass($l|g$); // !", "cast-wrong-space", "error"),
        ("Box box{$l|g$}; auto q = (global int *)box.get(); // !", "cast-wrong-space", "error"),
        ("auto q = reinterpret_cast<global int *>((size_t)$l|g$); // !", "integer-cast-wrong-space", "error"),
        ("atomic_int x; atomic_fetch_add($&x|(atomic_int *)g$, 1); // !", "private-atomic", "error"),
        ("int *p = $l|g$; *to_global(p) = 1; // !", "null-space-conversion", "error"),
        ("int x; *(int *global *)g = $&x|g$; // !", "pointer-escape", "error"),
        (
            "l[get_local_id(0)] = 1;\nbarrier(CLK_$GLOBAL|LOCAL$_MEM_FENCE); // !\ng[0] = l[0];",
            "fence-flags",
            "warning",
        ),
        (
            "local int t[8]; t[get_local_id(0)] = 1;\nbarrier($0|CLK_LOCAL_MEM_FENCE$); // !\ng[0] = t[0];",
            "fence-flags",
            "warning",
        ),
    ],
)
def test_cxx_for_opencl_has_the_rules_of_the_flow_analysis(statements, rule, severity):
    before = "template <class T> T pass(T p) { return p; } struct Box { int *p; int *get() { return p; } };"
    case = f"{before}\nkernel void k(global int *g, local int *l) {{\n{statements}\n}}"
    assert_twins(case.replace("pass($l|g$)", "pass((int *)$l|g$)"), rule, severity, std="clc++2021")


CLAIM = "ref<$LOCAL|GLOBAL$>(*p)++; // !\n"


@pytest.mark.parametrize(
    "code",
    [
        "auto make(sycl::handler &h, int *p) { return [=](sycl::nd_item<1> it) { CLAIM }; }",
        "void run(sycl::queue &q, int *p) { absent::launch(q, [=](sycl::id<1> i) { CLAIM }); }",
        "auto make(int *p) { return [=](sycl::nd_item<1> it) [[sycl::reqd_work_group_size(64)]] { CLAIM }; }",
        "template <int N> auto make(int *p) { return [=](sycl::item<1>) { CLAIM }; }\nvoid f() { submit(make<1>, 0); }",
        "struct K { int *p; void prepare(sycl::handler &); void operator()(sycl::nd_item<1>) const { CLAIM } };",
    ],
)
def test_kernel_whose_launch_is_out_of_sight(code):
    assert_twins(PRELUDE + code.replace("CLAIM", CLAIM), "atomic-ref-space")


@pytest.mark.parametrize(
    "code",
    [
        "void helper(int *p, sycl::nd_item<1> it) { CLAIM }",
        "auto make(int *p) { return [=](sycl::nd_item<1> it) { CLAIM }; }",
        "template <int N> auto make(int *p) { return [=](sycl::item<1>) { CLAIM }; }\nint x = g(make<1>(0));",
        "struct K { int *p; void operator()(sycl::nd_item<1>) const { CLAIM } };",
        "void f(sycl::queue &q) { q.single_task([=] { int *p = g(); each([=](sycl::id<1>) { CLAIM }); }); }",
    ],
)
def test_an_item_alone_does_not_make_a_kernel(code):
    assert_clean(PRELUDE + code.replace("CLAIM", "ref<LOCAL>(*p)++;"))
