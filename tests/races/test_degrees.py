"""Which findings are errors, what the warnings assume, and which buffers stay undecided."""

import pytest

import asspace

B = "barrier(CLK_LOCAL_MEM_FENCE);"
OPENCL = """kernel void k(global int *g, local int *t, int n, int m) {
  int l = get_local_id(0), i = get_global_id(0), w = get_local_size(0); %s }"""
CUDA = "__global__ void k(int *g, int n) { int t = threadIdx.x; %s }\n%s"


def check(source, name="k.cl"):
    return asspace.check_source(source, filename=name, ignore="global-race", isolated=True)


def degrees(report):
    return [(each.rule, each.severity) for each in report.diagnostics]


def reasons(report):
    return [gap.reason.rpartition("not decided: ")[2] for gap in report.unchecked]


@pytest.mark.parametrize("length", [32, 128, 256, 1024])
def test_a_guarded_store_races_whatever_the_length_of_its_array(length):
    body = f"__shared__ int s[{length}]; if (t < n) s[t] = g[t]; g[t] = s[0];"
    assert degrees(check(CUDA % (body, ""), "k.cu")) == [("local-race", "error")]


@pytest.mark.parametrize(
    ("statements", "rule", "assumed"),
    [
        (f"if (i >= n) return; {B} g[i] = 1;", "divergent-barrier", "'n' may end within a group"),
        (f"if (g[i]) {B}", "divergent-barrier", "the data may differ"),
        ("for (int j = l; j < 256; j += w) t[j] = g[j]; g[i] = t[g[i] & 255];", "local-race", "comes from data"),
        ("if (n) t[l] = l; if (m) g[i] = t[0];", "local-race", "can hold in one launch"),
    ],
)
def test_a_warning_says_what_it_assumes(statements, rule, assumed):
    report = check(OPENCL % statements)
    assert degrees(report) == [(rule, "warning")]
    assert any(assumed in note.message for note in report.diagnostics[0].notes)


@pytest.mark.parametrize(
    "statements",
    [
        f"if (i >= n) return; t[l] = g[l]; {B} g[l] = t[0];",
        f"if (i >= n) return; t[l] = g[get_group_id(0) * m + l]; {B} if (!l) g[get_group_id(0)] = t[1];",
        f"if (i >= n) return; t[l] = g[i / m * 64 + l]; {B} if (!l) g[i / m] = t[1];",
        f"if (i >= n) return; t[i] = g[i]; {B} g[i] = t[0];",
        f"if (i / 32 < n) {{ t[l] = g[i]; {B} g[i] = t[l ^ 1]; }}",
        f"__builtin_assume(n % w == 0); if (i >= n) return; {B} g[i] = 1;",
    ],
)
def test_a_guard_that_parts_no_group_is_quiet(statements):
    assert not check(OPENCL % statements).diagnostics


@pytest.mark.parametrize(
    ("statements", "reason"),
    [
        ("t[g[i]] = l; g[i] = t[g[i]];", "whether two work-items meet in it depends on data"),
        (f"t[l] = l; if (n) {B} g[i] = t[0];", "a barrier between two accesses runs only under a condition"),
        ("t[l] = l; t[n + l] = 1;", "it depends on 'n', which only the host knows"),
        (
            "t[l] = l; for (int j = 0; j < n - m; j++) g[i] += t[n * j + m];",
            "it depends on 'n', which only the host knows",
        ),
    ],
)
def test_an_undecided_buffer_is_a_gap_with_its_reason(statements, reason):
    report = check(OPENCL % statements)
    assert (degrees(report), reasons(report), report.summary.buffers_decided) == ([], [reason], 0)


def test_a_contradiction_in_the_launch_decides_nothing():
    report = check(OPENCL % "__builtin_assume(n > 4); __builtin_assume(n < 2); t[l] = l; if (n) g[i] = t[0];")
    assert reasons(report) == ["no launch that was tried fits what the host and the code assert"]


def test_a_size_in_parentheses_is_no_cast_in_a_launch():
    host = "namespace c { constexpr int B = 64; } void f(int n) { k<<<((n) + (c::B) - 1) / (c::B), 64>>>(0, n); }"
    report = check(CUDA % ("__shared__ int s[64]; s[t] = g[t]; g[t] = s[0];", host), "k.cu")
    assert degrees(report) == [("local-race", "error")]


@pytest.mark.parametrize(("name", "rules"), [("gRowLength", ["local-race"]), ("localIndex", []), ("tx", [])])
def test_an_undeclared_name_is_a_macro_unless_it_may_be_an_id(name, rules):
    report = check(OPENCL % f"t[l] = g[i]; g[i] = t[(l + 1) % {name}];")
    assert [each.rule for each in report.diagnostics] == rules


@pytest.mark.parametrize(("barrier", "rules"), [("", ["local-race"]), ("__syncthreads();", [])])
def test_inline_assembly_reads_shared_memory(barrier, rules):
    body = f"""__shared__ int4 s[64]; s[t] = ((int4 *)g)[t]; {barrier}
      unsigned r, at = __cvta_generic_to_shared(&s[t % 8]);
      asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {{%0}}, [%1];" : "=r"(r) : "r"(at)); g[t] = r;"""
    report = check(CUDA % (body, "void f() { k<<<1, 64>>>(0, 0); }"), "k.cu")
    assert [each.rule for each in report.diagnostics] == rules


def test_a_helpers_pointer_that_the_group_id_indexes_is_global():
    source = "__device__ void f(int *out, int n) { __syncthreads(); out[blockIdx.x + threadIdx.x / 2] = threadIdx.x; }"
    assert not check(source, "k.cu").diagnostics


def test_the_scope_of_a_work_group_runs_once():
    source = """#include <sycl/sycl.hpp>
    void run(sycl::handler &h, int n) {
      sycl::local_accessor<int> tile(64, h);
      h.parallel_for_work_group(sycl::range<1>(4), sycl::range<1>(64), [=](sycl::group<1> group) {
        for (int s = n; s > 0; s /= 2)
          group.parallel_for_work_item([&](sycl::h_item<1> it) { tile[it.get_local_id(0)] += s; });
      });
    }"""
    assert not check(source, "k.cpp").diagnostics


def test_arithmetic_that_reaches_no_index_is_not_walked():
    helpers = "void f0(float *x) { *x = *x * *x; }"
    helpers += "".join(f"void f{n + 1}(float *x) {{ f{n}(x); f{n}(x); }}" for n in range(20))
    report = check(helpers + OPENCL % "float x = l; t[l] = l; f20(&x); g[i] = x + t[0];")
    assert (degrees(report), report.unchecked) == ([("local-race", "error")], [])


def test_a_vector_in_braces_holds_ids():
    body = "__shared__ int s[64]; uint2 p = {threadIdx.x, 0}; s[p.x] = g[t]; g[t] = s[p.y];"
    assert degrees(check(CUDA % (body, ""), "k.cu")) == [("local-race", "error")]


@pytest.mark.parametrize(("items", "rules"), [("n", []), ("(n + 63) / 64 * 64", ["divergent-barrier"])])
def test_a_capture_is_the_hosts_variable(items, rules):
    source = f"""#include <sycl/sycl.hpp>
    void run(sycl::queue &q, int *g, int n) {{
      q.parallel_for(sycl::nd_range<1>({items}, 64), [=](sycl::nd_item<1> it) {{
        if (it.get_global_id(0) < n) {{ it.barrier(); g[it.get_global_id(0)] = 1; }}
      }});
    }}"""
    assert [each.rule for each in check(source, "k.cpp").diagnostics] == rules


def test_lockstep_is_reported_once_between_two_barriers():
    tail = "if (t < 16) s[t] += s[t + 16]; if (t < 8) s[t] += s[t + 8]; if (t < 4) s[t] += s[t + 4];"
    body = f"__shared__ int s[64]; s[t] = g[t]; __syncthreads(); {tail}\n__syncthreads(); {tail}"
    report = check(CUDA % (body, ""), "k.cu")
    assert [(each.rule, each.line) for each in report.diagnostics] == [("lockstep-assumption", n) for n in (1, 2)]


def test_a_race_counts_in_the_smallest_group_that_makes_both_accesses():
    steps = f"t[l] = g[i]; {B} for (int s = w / 2; s > 32; s /= 2) if (l < s) t[l] += t[l + s];"
    assert degrees(check(OPENCL % steps)) == [("local-race", "error")]


def test_a_dimension_that_the_kernel_never_asks_for_has_one_work_item():
    body = "__shared__ int s[128]; s[t] = g[t]; g[t] = s[t];"
    assert degrees(check(CUDA % (body, "void run(dim3 block) { k<<<1, block>>>(0, 1); }"), "k.cu")) == []


def test_a_run_of_colliding_stores_is_one_finding():
    assert degrees(check(OPENCL % "t[l] = i; t[l + 1] = i; t[l + 2] = i; t[l + 3] = i;")) == [("local-race", "error")]


def test_a_helper_s_stride_is_not_taken_for_the_id():
    source = (
        f"void spread(local int *t, int v, int stride) {{ for (int j = 0; j < 4; j++) t[j * stride] = v + j; {B} }}"
    )
    assert degrees(check(source)) == []


def test_elements_that_a_sort_has_moved_still_differ():
    source = f"""kernel void k(global int *g) {{
      local int t[512];
      int l = get_local_id(0);
      t[l] = g[l]; t[l + 256] = g[l + 256];
      for (int size = 2; size <= 512; size *= 2) for (int s = size / 2; s > 0; s /= 2) {{
        {B} int at = 2 * l - (l & (s - 1)), a = t[at], b = t[at + s];
        if (t[at] > t[at + s]) {{ t[at] = t[at + s]; t[at + s] = a; }}
      }}
      {B} if (t[2 * l] > t[2 * l + 1]) t[2 * l] = 0;
      g[l] = t[l];
    }}"""
    assert degrees(check(source)) == [("local-race", "error")]


def test_what_one_build_leaves_undecided_stays_a_gap():
    body = "__shared__ int s[128];\n#ifndef PLAIN\ns[g[t]] = t;\n#else\ns[t] = t;\n#endif\n"
    assert reasons(check(CUDA % (body, ""), "k.cu")) == ["whether two work-items meet in it depends on data"]


@pytest.mark.parametrize(
    "test", ["t < blockDim.x / 32.f", "(float)blockDim.x / 32 > t", "t < (int)ceilf(blockDim.x / 32.0f)"]
)
@pytest.mark.parametrize(("between", "found"), [("", [("local-race", "error")]), ("__syncthreads();", [])])
def test_a_quotient_in_floating_point_is_exact(test, between, found):
    body = f"__shared__ int s[32]; if (t % 32 == 0) s[t / 32] = g[t]; {between} if ({test}) g[t] = s[t];"
    report = check(CUDA % (body, "void run() { k<<<1, 256>>>(0, 1); }"), "k.cu")
    assert (degrees(report), reasons(report)) == (found, [])


def test_a_test_of_reals_singles_out_no_work_item():
    body = "__shared__ float sum; float v = mystery(t); if (t == 0) sum = 0; if (v != 0) atomicAdd(&sum, v);"
    assert degrees(check(CUDA % (body, ""), "k.cu")) == [("local-race", "error")]


def test_an_atomic_addition_of_zero_is_a_load():
    assert degrees(check(OPENCL % f"int count = atomic_add(g, 0); for (int j = 0; j < count; j++) {B}")) == []


def test_a_helper_s_pointer_through_which_all_would_store_is_private():
    helper = """__device__ void total(int *v) {
      __shared__ int s[32];
      __syncthreads();
      if (threadIdx.x < 32) *v = s[threadIdx.x]; else *v = 0;
    }"""
    assert degrees(check(helper, "k.cu")) == []


def test_stores_that_collide_for_some_values_of_the_host_are_not_reported():
    report = check(OPENCL % "t[l + n] = i; if (l < n) t[l + m] = i + 1;")
    assert (degrees(report), len(reasons(report))) == ([], 1)


def test_an_atomic_in_the_next_round_publishes_nothing():
    rounds = f"""while (n--) {{ if (l == 0) t[0] = atomic_add(g, 1); {B}
      h[t[0] * w + l] = h[t[0] * w + l + m]; {B} }}"""
    assert degrees(check(OPENCL.replace("int m", "int m, global int *h") % rounds)) == []


def test_a_race_does_not_hide_one_that_starts_at_its_second_access():
    report = check(OPENCL % "t[l] = i; float x = t[l ^ 64];\nt[l] = x + 1;")
    assert degrees(report) == [("local-race", "error")] * 2


@pytest.mark.parametrize(("between", "found"), [("__syncthreads();", []), ("", [("local-race", "error")])])
def test_a_size_may_follow_from_another(between, found):
    body = f"extern __shared__ int s[]; int row = threadIdx.y * blockDim.x; s[row + t] = t; {between} g[t] = s[0];"
    host = "void run(int *g, int x) { k<<<1, dim3(x, 512 / x), 2048>>>(g, x); }"
    report = check(CUDA % (body, host), "k.cu")
    assert (degrees(report), reasons(report)) == (found, [])
