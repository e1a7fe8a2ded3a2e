"""The `sync` rules in SYCL and CUDA, and across files."""

import subprocess
import sys

import pytest

import asspace
from asspace.driver.unit import check_unit
from asspace.model.tokens import Source
from asspace.model.units import Options

SYCL = """#include <sycl/sycl.hpp>
void run(sycl::queue &q, int *data, int n) {
  q.submit([&](sycl::handler &h) {
    sycl::local_accessor<int> tile(128, h), wide(256, h), sized(sycl::range<1>(2 * n + 1), h);
    sycl::local_accessor<int, 2> grid(sycl::range<2>(16, 16), h);
    h.parallel_for(%s, [=](sycl::nd_item<%d> it) {
      int l = it.get_local_id(0);
      %s
    });
  });
}"""
LINE = ("sycl::nd_range<1>(n, 128)", 1)
FREE = ("sycl::nd_range<1>(n, n)", 1)
HALVING = "for (int s = 128; s; s /= 2) { if (l < s) wide[l] += wide[l + s]; %s }"
SQUARE = ("sycl::nd_range<2>({64, 64}, {16, 16})", 2)


@pytest.mark.parametrize(
    ("launch", "statements", "rules"),
    [
        (LINE, "tile[l] = l; data[l] = tile[0];", ["local-race"]),
        (LINE, "tile[l] = l; it.barrier(); data[l] = tile[0];", []),
        (LINE, "tile[l] = l; sycl::group_barrier(it.get_group()); data[l] = tile[0];", []),
        (LINE, "tile[l] = l; sycl::group_barrier(it.get_sub_group()); data[l] = tile[0];", ["local-race"]),
        (LINE, "tile[l] = l; sycl::reduce_over_group(it.get_group(), l, sycl::plus<>()); data[l] = tile[0];", []),
        (LINE, "if (l < 32) sycl::group_barrier(it.get_sub_group()); tile[l] = l;", []),
        (LINE, "if (l < 32) sycl::group_barrier(it.get_group()); tile[l] = l;", ["divergent-barrier"]),
        (("sycl::nd_range<1>(n, sycl::range<1>(32))", 1), "if (l < 32) it.barrier(); tile[l] = l;", []),
        (("sycl::nd_range<1>(n, 1)", 1), "tile[0] += l;", []),
        (LINE, "unknown(n); tile[l] = l; data[l] = tile[0];", ["local-race"]),
        (FREE, "tile[l] = l; sycl::group_barrier(it.get_sub_group()); data[l] = tile[0];", ["local-race"]),
        (FREE, "sized[l] = l; sycl::group_barrier(it.get_sub_group()); data[l] = sized[0];", []),
        (FREE, HALVING % "sycl::group_barrier(it.get_sub_group());", ["local-race"]),
        (FREE, HALVING % "if (s > 16) it.barrier(); else sycl::group_barrier(it.get_sub_group());", []),
        (FREE, "sized[l] = l; data[l] = sized[0];", ["local-race"]),
        (SQUARE, "int m = it.get_local_id(1); grid[l][m] = l; data[l] = grid[m][l];", ["local-race"]),
        (FREE, "tile[l] = l; data[l] = tile[it.get_local_range().size() - 1];", ["local-race"]),
        (FREE, "tile[l] = l; data[l] = tile[it.get_group().get_local_linear_range() - 1];", ["local-race"]),
        (LINE, "tile[l] = l; data[l] = tile[it.get_sub_group().get_local_range().size() - 1];", ["local-race"]),
        (LINE, "int *p = &tile[0] + sizeof(Missing); p[l] = l; data[l] = p[0];", ["local-race"]),
        (SQUARE, "grid[it.get_local_id()] += l;", []),
        (SQUARE, "tile[it.get_local_linear_id()] += l;", []),
    ],
)
def test_sycl(launch, statements, rules):
    report = asspace.check_source(
        SYCL % (*launch, statements), filename="case.cpp", ignore=["memory", "global-race"], isolated=True
    )
    assert [each.rule for each in report.diagnostics] == rules


@pytest.mark.parametrize(("size", "rules"), [(32, []), (64, ["divergent-barrier"])])
def test_a_required_size_counts_in_sycl(size, rules):
    source = SYCL % (*FREE, "if (l < 32) it.barrier(); tile[l] = l;")
    source = source.replace("it) {", f"it) [[sycl::reqd_work_group_size({size})]] {{")
    assert [each.rule for each in asspace.check_source(source, filename="case.cpp", isolated=True).diagnostics] == rules


def test_a_getter_of_an_unknown_class_hides_no_barrier():
    for member, rules in (("get_size", ["local-race"]), ("wait", [])):
        source = SYCL % (*LINE, f"Missing m; tile[l] = l; m.{member}(); data[l] = tile[0];")
        report = asspace.check_source(source, filename="case.cpp", isolated=True)
        assert [each.rule for each in report.diagnostics] == rules


@pytest.mark.parametrize(
    ("count", "reasons"),
    [(3, []), (7, ["only 6 of its instances are searched"])],
)
def test_a_fence_in_an_instance_that_is_not_run_is_a_gap(count, reasons):
    source = """#include <sycl/sycl.hpp>
    template <class F> void launch(sycl::queue &q, F f) {
      q.parallel_for(sycl::nd_range<1>(128, 128), [=](sycl::nd_item<1> it) {
        auto &tile = *sycl::ext::oneapi::group_local_memory<int[128]>(it.get_group());
        int l = it.get_local_id(0);
        f(it); tile[l] = l; it.barrier(sycl::access::fence_space::global_space); tile[l] += tile[l];
      });
    }
    void run(sycl::queue &q) {"""
    source += "launch(q, [=](sycl::nd_item<1> it) { it.barrier(); });\n" * count + "}"
    report = asspace.check_source(source, filename="case.cpp", isolated=True)
    assert sorted({gap.reason.partition(": ")[2] for gap in report.unchecked}) == reasons


@pytest.mark.parametrize(("depth", "reasons"), [(3, []), (17, ["it runs too many statements"])])
def test_a_kernel_that_is_too_long_to_run_is_a_gap(depth, reasons):
    source = "void f0(local int *t) { barrier(CLK_LOCAL_MEM_FENCE); }"
    source += "".join(f"void f{n + 1}(local int *t) {{ f{n}(t); f{n}(t); }}" for n in range(depth))
    source += f"kernel void k(local int *t) {{ f{depth}(t); t[get_local_id(0)] = 1; }}"
    report = asspace.check_source(source, filename="k.cl", isolated=True)
    assert sorted({gap.reason.partition(": ")[2] for gap in report.unchecked}) == reasons


def test_a_race_after_long_loops_is_found():
    source = f"""kernel void k(global int *g, local int *t) {{
      int l = get_local_id(0), x = 0;
      {"for (int j = 0; j < 8; j++) " * 5} x += t[l + get_local_size(0) * j];
      t[l] = g[l]; g[l] = x + t[0];
    }}"""
    report = asspace.check_source(source, filename="k.cl", isolated=True)
    assert [each.rule for each in report.diagnostics] == ["local-race"]
    assert not report.unchecked


@pytest.mark.parametrize(
    "statements",
    [
        "for (int j = 0; j < 4; j++) { wait(); x += t[l ^ 1]; wait(); put(t, x); }",
        "if (n) put(t, l); else put(t, -l); wait(); x = t[l ^ 1];",
        "x = swap(t, put(t, l));",
    ],
)
def test_a_write_may_come_before_a_fence_in_any_way(statements):
    source = f"""void wait(void) {{ barrier(CLK_GLOBAL_MEM_FENCE); }}
    int put(local int *t, int v) {{ return t[get_local_id(0)] = v; }}
    int swap(local int *t, int v) {{ wait(); return v + t[get_local_id(0) ^ 1]; }}
    kernel void k(global int *g, local int *t, int n) {{ int l = get_local_id(0), x = 0; {statements} g[l] = x; }}"""
    report = asspace.check_source(source, filename="k.cl", isolated=True)
    assert [each.rule for each in report.diagnostics] == ["fence-flags"]


CUDA = "__global__ void k(int *g, int n) { __shared__ int t[128]; int l = threadIdx.x; %s }"


@pytest.mark.parametrize(
    ("statements", "rules"),
    [
        ("if (l >= n) return; __syncthreads();", []),
        ("if (g[l]) __trap(); __syncthreads(); t[l] = l; g[l] = t[127 - l];", ["local-race"]),
        ("if (g[l]) return; __syncthreads();", []),
        ("if (l < 4) __syncthreads(); __syncthreads();", ["divergent-barrier"]),
        ("t[l] = g[l]; __syncthreads(); if (t[l]) __syncthreads();", ["divergent-barrier"]),
        ("t[l] = g[l]; __syncwarp(); g[l] = t[l / 32 * 32];", []),
        ("t[l] = g[l]; __syncwarp(); g[l] = t[l / 32];", ["local-race"]),
        ("t[l] = g[l]; __syncwarp(); g[l] = t[0];", ["local-race"]),
        ("t[l] = g[l]; __threadfence_block(); g[l] = t[127 - l];", ["local-race"]),
    ],
)
def test_cuda(statements, rules):
    report = asspace.check_source(CUDA % statements, filename="case.cu", isolated=True)
    assert [each.rule for each in report.diagnostics] == rules


@pytest.mark.parametrize(
    ("parameter", "first", "second"),
    [
        ("int N", "100", "200"),
        ("class T", "A", "B"),
        ("class T", "cub::Max", "cub::Sum"),
        ("float (*F)(float)", "up", "down"),
    ],
)
def test_each_instance_of_a_template_has_its_own_shared_memory(parameter, first, second):
    source = """
    struct A {}; struct B {};
    __device__ float up(float v) { return v + 1; }
    __device__ float down(float v) { return v - 1; }
    template <%s> __device__ float reverse(float v) {
      __shared__ float s[64];
      s[threadIdx.x] = v; __syncthreads(); return s[63 - threadIdx.x];
    }
    __global__ void k(float *g) { g[threadIdx.x] = reverse<%s>(reverse<%s>(g[threadIdx.x])); }"""
    for other, rules in ((second, []), (first, ["local-race"])):
        report = asspace.check_source(source % (parameter, first, other), filename="case.cu", isolated=True)
        assert [each.rule for each in report.diagnostics] == rules


EXCHANGE_LOOPS = {
    "k.cl": """void add(volatile local float *p, float v) {
      int old = as_int(*p), seen;
      do { seen = old; old = atomic_cmpxchg((volatile local int *)p, seen, as_int(as_float(seen) + v)); }
      while (old != seen);
    }
    kernel void k(global float *g, local float *t) { int l = get_local_id(0); %s }""",
    "k.cu": """__device__ void add(float *p, float v) {
      int *bits = (int *)p, old = __float_as_int(*p), seen;
      do { seen = old; old = atomicCAS(bits, seen, __float_as_int(__int_as_float(seen) + v)); } while (old != seen);
    }
    __global__ void k(float *g) { __shared__ float t[8]; int l = threadIdx.x; %s }""",
    "wrapped.cu": """__device__ int inner(int *p, int seen, int wanted) { return atomicCAS(p, seen, wanted); }
    __device__ int outer(int *p, int seen, int wanted) { return inner(p, seen, wanted); }
    __device__ void add(float *p, float v) {
      int *bits = (int *)p, old = *bits, seen;
      do { seen = old; old = outer(bits, seen, __float_as_int(__int_as_float(seen) + v)); } while (old != seen);
    }
    __global__ void k(float *g) { __shared__ float t[8]; int l = threadIdx.x; %s }""",
}


@pytest.mark.parametrize("name", EXCHANGE_LOOPS)
@pytest.mark.parametrize(
    ("statements", "rules"),
    [
        ("add(t, g[l]); add(t, l);", []),
        ("if (l == 0) t[0] = 0; add(t, g[l]);", ["local-race"]),
        ("add(t, g[l]); g[l] = *t;", ["local-race"]),
    ],
)
def test_a_loop_of_compare_and_exchange_is_one_atomic(name, statements, rules):
    report = asspace.check_source(EXCHANGE_LOOPS[name] % statements, filename=name, isolated=True)
    assert [each.rule for each in report.diagnostics] == rules


def test_such_loops_need_no_fence_between_them():
    source = EXCHANGE_LOOPS["k.cl"] % "add(t, g[l]); barrier(CLK_GLOBAL_MEM_FENCE); add(t, l);"
    assert not asspace.check_source(source, filename="k.cl", isolated=True).diagnostics


HELPERS = """\
void put(local int *p, int at, int v) { p[at] = v; }
int get(local int *p, int at) { return p[at]; }
int total(local int *p, int l, int size, int v) {
  p[l] = v;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int s = size / 2; s > 0; s >>= 1) {
    if (l < s) p[l] += p[l + s];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  return p[0];
}
"""


def run(folder, *arguments):
    command = [sys.executable, "-m", "asspace", "check", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout


def test_a_helper_from_a_cached_header_is_run_and_fix_leaves_the_race(tmp_path):
    (tmp_path / "helpers.h").write_text(HELPERS)
    source = """#include "helpers.h"
kernel void k(global int *g, local int *t) {
  int l = get_local_id(0), v = total(t, l, get_local_size(0), g[l]);
  g[l] = total(t, l, get_local_size(0), v + %d);
}
"""
    for version in (1, 2):
        (tmp_path / "k.cl").write_text(source % version)
        said = run(tmp_path, "--fix", "k.cl")
        assert "helpers.h:4:3: error: work-item 0 writes 't[0]', which work-item 1 reads" in said
        assert "Decided 1 of 1 local buffer" in said
        assert (tmp_path / "k.cl").read_text() == source % version


def test_a_long_run_of_accesses_is_given_up_part_of_the_way():
    def buffers(count):
        accesses = "".join(f"l[i * {count} + {number}] = i;" for number in range(count))
        text = f"kernel void k(local int *l) {{ int i = get_local_id(0); {accesses} }}"
        return [each.is_decided for each in check_unit(Source("/nowhere/k.cl", text), Options()).buffers]

    assert (buffers(100), buffers(800)) == ([True], [False])


@pytest.mark.parametrize("is_header", [False, True])
def test_a_race_is_found_through_a_helper_that_was_defined_after_its_caller(tmp_path, is_header):
    helpers = """void late(local int *l);
        void early(local int *l) { late(l); }
        void outer(local int *l) { early(l); }
        void late(local int *l) { l[get_local_id(0)] = get_local_id(0); }
    """
    (tmp_path / "h.h").write_text(helpers)
    kernel = "kernel void k(global int *g, local int *l) { outer(l); g[get_local_id(0)] = l[get_local_id(0) ^ 1]; }"
    text = ('#include "h.h"\n' if is_header else helpers) + kernel
    result = check_unit(Source(str(tmp_path / "k.cl"), text), Options())
    assert [found.rule for found in result.diagnostics] == ["lockstep-assumption"]


STAGED = """__global__ void k(float *g, int buffers, int n) {
  extern __shared__ float pool[];
  float *current = pool, *next = buffers == 2 ? pool + blockDim.x : pool, *rest = pool + 256 * buffers;
  current[threadIdx.x] = rest[threadIdx.x] = g[threadIdx.x];
  __syncthreads();
  if (buffers > 1) %s[threadIdx.x] = g[n + threadIdx.x];
  g[threadIdx.x] = current[threadIdx.x ^ 1];
}
void f(float *g, int buffers, int n) { k<<<1, 64, 4096>>>(g, buffers, n); }"""


@pytest.mark.parametrize(("target", "rules"), [("next", []), ("current", ["lockstep-assumption"])])
def test_a_host_s_value_is_tried_at_the_numbers_that_it_is_compared_with(target, rules):
    report = asspace.check_source(STAGED % target, filename="k.cu", isolated=True)
    assert [each.rule for each in report.diagnostics] == rules


def test_variables_are_forgotten_at_code_that_is_not_understood():
    text = """__global__ void k(float *g) {
      __shared__ float t[64];
      int at = threadIdx.x / 2;
      UNKNOWN_STEP;
      t[at] = g[threadIdx.x];
    }"""
    report = asspace.check_source(text, filename="k.cu", isolated=True)
    assert (report.diagnostics, bool(report.unchecked)) == ([], True)
