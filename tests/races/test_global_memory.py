"""Races on global memory, and overruns of private and constant arrays."""

import pytest

import asspace
from races.outcomes import outcome

RACE, MAYBE = "global-race", "global-race?"


def cuda(statements, launch="4, 128", helpers=""):
    host = f"void run(float *a, float *b, int *c, int n, int m) {{ k<<<{launch}>>>(a, b, c, n, m); }}" * bool(launch)
    return outcome(f"""namespace cg = cooperative_groups; {helpers}
    __global__ void k(float *a, const float *b, int *c, int n, int m) {{
      int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
      {statements}
    }}
    {host}""")


def opencl(statements, before=""):
    source = f"""{before}
    kernel void k(global float *a, global float *b, global int *c, int n, int m) {{
      int i = get_global_id(0);
      {statements}
    }}"""
    return outcome(source, "k.cl")


def sycl(statements, launch="sycl::range<1>(n), [=](sycl::id<1> i)"):
    source = f"""#include <sycl/sycl.hpp>
    void run(sycl::queue q, float *a, float *b, sycl::buffer<float> &buffer, int n) {{
      q.submit([&](sycl::handler &h) {{
        sycl::accessor c(buffer, h);
        h.parallel_for({launch} {{ {statements} }});
      }});
    }}"""
    return outcome(source, "k.cpp")


@pytest.mark.parametrize("launch", ["4, 128", "(n + 255) / 256, 256", ""])
@pytest.mark.parametrize(
    ("statements", "expected"),
    [
        ("*a += b[i];", RACE),
        ("c[0]++; a[i] = 0;", RACE),
        ("if (i < n) a[i / m] += b[i];", RACE),
        ("if (i < n) *a = *a / 2 + *b;", MAYBE),
        ("if (i < n) *a += b[i];", RACE),
        ("a[blockIdx.x] = b[i];", RACE),
        ("a[i / 2] = t;", RACE),
        ("if (i + 1 < n) a[i] = a[i + 1];", MAYBE),
        ("if (i > 0) a[i] += a[i - 1];", RACE),
        ("a[i] /= a[0];", RACE),
        ("a[i] = b[i]; c[i] = a[i ^ 1];", MAYBE),
        ("for (int j = 0; j < 3; ++j) a[2 * i + j] = b[i];", RACE),
        ("if (i == 0) *c = 0; if (b[i] > 0) atomicAdd(c, 1);", RACE),
        ("if (b[i] > 0) c[0] += 1;", MAYBE),
        ("for (int s = blockDim.x / 2; s; s /= 2) if (t < s) a[i] += a[i + s];", RACE),
        ("float x = *a; if (i == 0) *a = x + 1; else c[i] = x;", RACE),
        ("float x = *a; if (i == 0) *a = x + 1;", ""),
        ("a[i] += b[i];", ""),
        ("a[2 * i] = a[2 * i + 1];", ""),
        ("if (i < n) a[i + n] = a[i];", ""),
        ("for (int j = 0; j < m; ++j) a[i * m + j] += b[j];", ""),
        ("for (; i < n; i += gridDim.x * blockDim.x) a[i] *= 2;", ""),
        ("for (int j = 0; j < 64; ++j) { a[2 * i + j] = b[i]; if (j >= 1) break; }", ""),
        ("for (int j = 0; j < 64; ++j) { a[2 * i + j] = b[i]; if (b[i + j] < 0) break; }", ""),
        ("int per = n / m; a[blockIdx.x / per * n + blockIdx.x % per * m + t] += b[i];", ""),
        ("a[c[i]] += b[i];", ""),
        ("a[i & m] = b[i];", ""),
        ("a[2 * i + (m >> t % 2 & 1)] = a[2 * i + 2];", ""),
        ("if (b[i] > 0) *c = 1;", ""),
        ("if (b[i] == n) *c = i;", ""),
        ("a[0] = n; c[i] = a[0];", ""),
        ("a[blockIdx.x] = b[blockIdx.x];", ""),
        ("atomicAdd(a, b[i]);", ""),
        ("if (*c < i) atomicMax(c, i);", ""),
        ("if (m == 1) a[blockIdx.x] += b[i]; else atomicAdd(a + blockIdx.x, b[i]);", ""),
        ("if (t % 32 == 0) a[i / 32] = b[i];", ""),
        ("if (t == 0) a[blockIdx.x] = b[i]; __syncthreads(); c[i] = a[blockIdx.x];", ""),
        ("a[i] = b[i]; cg::this_grid().sync(); c[i] = a[i + 1];", ""),
        ("while (atomicCAS(c, 0, 1) != 0) {} *a += b[i]; atomicExch(c, 0);", ""),
        ("if (!t) { a[blockIdx.x] = 1; __threadfence(); if (atomicAdd(c, 1) == gridDim.x - 1) c[1] = a[0]; }", ""),
    ],
)
def test_within_a_group(statements, expected, launch):
    assert cuda(statements, launch) == expected


@pytest.mark.parametrize(
    "statements",
    [
        "if (t == 0) *a += b[i];",
        "a[i] = b[i]; __syncthreads(); c[i] = a[i + 1];",
        "if (i == 0) *c = 0; __syncthreads(); atomicAdd(c, 1);",
        "atomicAdd(a, b[i]); __syncthreads(); c[i] = *a;",
        "a[t] = b[i];",
    ],
)
def test_between_groups(statements):
    assert [cuda(statements, launch) for launch in ("4, 128", "", "1, 128")] == [RACE, MAYBE, ""]


def test_lockstep_does_not_reach_another_warp():
    assert cuda("a[i] = b[i]; c[i] = a[i ^ 64];") == RACE


def test_the_group_is_not_guessed():
    statements = "a[blockIdx.x * 64 + t] = b[i];"
    assert [cuda(statements, launch) for launch in ("4, 128", "4, 64", "")] == [RACE, "", ""]


def test_a_kernel_that_asks_for_no_id_runs_alone():
    assert outcome("kernel void k(global int *c) { *c += 1; }", "k.cl") == ""
    assert outcome("kernel void k(global int *c) { c[get_local_id(0)] += 1; }", "k.cl") == ""


def test_through_a_helper_and_in_a_variable():
    helpers = "__device__ int total; __device__ void add(int *to, int v) { *to += v; }"
    assert cuda("add(&total, c[i]);", helpers=helpers) == RACE
    assert cuda("add(c + i, total);", helpers=helpers) == ""


@pytest.mark.parametrize(
    ("statements", "expected"),
    [
        ("a[i] = a[i + 1];", RACE),
        ("int y = get_global_id(1); a[y * n + i] = a[(y + 1) * n + i];", RACE),
        ("int y = get_global_id(1); a[y] += b[y * n + i];", RACE),
        ("vstore2(vload2(i, b), 0, a + i);", RACE),
        ("int y = get_global_id(1); a[y * n + i] = b[i * m + y];", ""),
        ("a[i + get_local_id(1) + get_global_size(0) * get_group_id(1)] += 1;", ""),
        ("vstore2((float2)(b[i]), i, a);", ""),
        ("a[i * STRIDE] = a[i * STRIDE + 1];", ""),
        ("a[MY_PLACE] += b[i];", ""),
    ],
)
def test_opencl(statements, expected):
    assert opencl(statements) == expected


@pytest.mark.parametrize(
    ("statements", "launch", "expected"),
    [
        ("a[0] += b[i];", "sycl::range<1>(n), [=](sycl::id<1> i)", RACE),
        ("c[i] = c[i + 1];", "sycl::range<1>(n), [=](sycl::id<1> i)", RACE),
        ("a[i] += c[i];", "sycl::range<1>(n), [=](sycl::id<1> i)", ""),
        ("a[0] += b[i];", "sycl::range<1>(1), [=](sycl::id<1> i)", ""),
        ("a[i[0]] += b[i[1]];", "sycl::range<2>(n, n), [=](sycl::item<2> i)", RACE),
        ("a[i[0] * n + i[1]] += 1;", "sycl::range<2>(n, n), [=](sycl::item<2> i)", ""),
        ("a[i.get_group(0)] += b[i.get_global_id(0)];", "sycl::nd_range<1>(n, 64), [=](sycl::nd_item<1> i)", RACE),
        ("a[i.get_global_linear_id()] += 1;", "sycl::nd_range<2>({n, n}, {8, 8}), [=](sycl::nd_item<2> i)", ""),
    ],
)
def test_sycl(statements, launch, expected):
    assert sycl(statements, launch) == expected


@pytest.mark.parametrize(
    ("statements", "expected"),
    [
        ("float v[4]; for (int j = 0; j <= 4; ++j) v[j] = b[j]; a[i] = v[0];", "out-of-bounds"),
        ("float v[4] = {0}; a[i] = v[4];", "out-of-bounds"),
        ("float v[4] = {0}; for (int j = 0; j < 4; ++j) a[i] += v[j - 1];", "out-of-bounds"),
        ("float v[2][3] = {{0}}; for (int j = 0; j < 4; ++j) a[i] += v[1][j];", "out-of-bounds"),
        ("float v[6] = {0}; float *p = v + 4; a[i] = p[2];", "out-of-bounds"),
        ("for (int j = 0; j < 4; ++j) a[i] += taps[j];", "out-of-bounds"),
        ("float v[2][3] = {{0}}; for (int j = 0; j < 6; ++j) a[i] += v[0][j];", ""),
        ("float v[4] = {0}; for (int j = 0; j < 8; ++j) if (j < 4) a[i] += v[j];", ""),
        ("float v[4] = {0}; for (int j = 0; j < n; ++j) a[i] += v[j];", ""),
        ("float v[4] = {0}; for (int j = 0; j < 8 && b[j] > 0; ++j) a[i] += v[j];", ""),
        ("a[i] = taps[c[i]];", ""),
    ],
)
def test_private_and_constant_arrays(statements, expected):
    assert opencl(statements, "constant float taps[3] = {1, 2, 1};") == expected
    assert cuda(statements, helpers="__constant__ float taps[3];") == expected


def test_a_table_that_the_id_indexes_needs_a_launch():
    statements, table = "a[i] = taps[t];", "__constant__ float taps[64];"
    assert [cuda(statements, launch, table) for launch in ("4, 128", "4, 64", "")] == ["out-of-bounds", "", ""]


@pytest.mark.parametrize("relation", ["n < m", "m < n", "n == m", "n == m * w", "w < m && m < n"])
def test_a_relation_among_the_hosts_values_hides_no_race(relation):
    source = f"""__global__ void k(float *a, int n, int m, int w) {{
      int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i < n) a[i + STEP] = a[i] + m + w;
    }}
    void run(float *a, int n, int m, int w) {{ if (!({relation})) return; k<<<4, 128>>>(a, n, m, w); }}"""
    assert outcome(source.replace("STEP", "1")) in (RACE, MAYBE)
    assert outcome(source.replace("STEP", "0")) == ""


def test_a_kernel_that_may_run_as_one_group_has_one_warning():
    statements = "a[t] = b[i]; c[t] = i;"
    assert [cuda(statements, launch) for launch in ("", "4, 128")] == [MAYBE, f"{RACE} {RACE}"]


def test_allocated_memory_is_named_by_its_pointer():
    source = """#include <sycl/sycl.hpp>
    void run(sycl::queue q) {
      float *sums = sycl::malloc_shared<float>(64, q);
      q.parallel_for(sycl::nd_range<1>(64, 64), [=](sycl::nd_item<1> it) { sums[0] = it.get_local_id(0); });
    }"""
    (found,) = asspace.check_source(source, filename="k.cpp", isolated=True).diagnostics
    assert "'sums[0]'" in found.message
