"""Indexes that take more than linear arithmetic, and accesses that a macro or an unknown call makes."""

import pytest

from races.outcomes import cuda, outcome

BOTH = pytest.mark.parametrize(("between", "expected"), [("", "local-race"), ("__syncthreads();", "")])


@BOTH
@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("__brev(t) >> 25", "t"),
        ("t", "t ^ 1 << 30 - __clz(blockDim.x)"),
        ("t", "t ^ 1 << __ffs(blockDim.x) - 2"),
        ("t", "abs(t - 64)"),
    ],
)
def test_an_index_from_a_function_of_bits_is_exact(written, read, between, expected):
    assert cuda(f"s[{written}] = v; {between} v = s[{read}];") == expected


@BOTH
def test_a_power_of_two_in_floating_point_is_exact(between, expected):
    loop = f"for (int d = 5; d < 7; d++) {{ int o = pow(2, d); if (t % (2 * o) == 0) s[t] += s[t + o]; {between} }}"
    assert cuda(f"s[t] = v; __syncthreads(); {loop}") == expected


def test_a_rank_from_data_may_lie_in_any_window():
    assert cuda("if (((int *)g)[i] >= 256) s[((int *)g)[i] - 256] = v; v = s[t];") == "local-race?"


def test_the_accesses_of_one_macro_are_told_apart():
    source = """#define SUM(name) kernel void name(global float *g, local float *s, int w, int h) { \\
      int l = get_local_id(0), x = get_global_id(0), y = get_global_id(1); \\
      if (x >= w || y >= h) s[l] = 0; else s[l] = g[y * w + x]; \\
      g[y * w + x] = s[0]; }
    SUM(k)"""
    assert "local-race" in outcome(source, "k.cl")


def test_a_macro_is_not_tried_so_large_that_a_reduction_reads_nothing_written():
    source = """kernel void k(global float *g) {
      local float s[SIZE];
      int l = get_local_id(0);
      s[l] = g[l];
      for (int o = ALIGNED / 2; o > 0; o /= 2) { if (l < o) s[l] += s[l + o]; barrier(CLK_LOCAL_MEM_FENCE); }
    }"""
    assert outcome(source, "k.cl") == "local-race?"


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("v = LOAD(&g[i]);", "local-race"),
        ("v = LOAD(&s[t + 128]);", "undecided"),
        ("v = MY_SHFL_XOR_SYNC(v, 1);", "local-race"),
        ("CUDA_KERNEL_ASSERT(n > 0);", "local-race"),
    ],
)
def test_an_unknown_call_that_is_given_no_shared_memory_hides_no_barrier(call, expected):
    assert cuda(f"s[t] = v; {call} v += s[t ^ 64];") == expected


def test_an_unknown_call_leaves_the_counter_of_a_loop_alone():
    assert cuda("for (int j = t; j < 256; j += 128) { fetch(v, j); s[j] = v; } v = s[255 - t];") == "local-race"


@pytest.mark.parametrize(
    "statements",
    [
        "fill(s, t); v = s[0];",
        "s[t] = v; __syncthreads(); fill(s, t); v = s[0];",
        "s[t] = v; __syncthreads(); sincosf(v, &s[t], &v); v = s[0];",
        "s[t] = v; __syncthreads(); lib::update(s[t], v); v = s[0];",
    ],
)
def test_what_an_unknown_call_may_write_is_not_decided(statements):
    assert cuda(statements) == "undecided"


HISTOGRAM = """kernel void k(global const uchar *in, global int *out) {
  local atomic_int bins[256];
  int l = get_local_id(0);
  atomic_store(&bins[l], 0); %s
  atomic_fetch_add(&bins[in[get_global_id(0)]], 1); %s
  out[get_global_id(0)] = atomic_load(&bins[%s]);
}"""
BARRIER = "barrier(CLK_LOCAL_MEM_FENCE);"


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ((BARRIER, BARRIER, "l"), ""),
        (("", BARRIER, "l"), "local-race?"),
        ((BARRIER, "", "l"), "local-race?"),
        ((BARRIER, "", "0"), ""),
    ],
)
def test_a_histogram_is_cleared_before_the_counting_and_collected_after_it(parts, expected):
    assert outcome(HISTOGRAM % parts, "k.cl") == expected


@pytest.mark.parametrize(
    ("wait", "expected"),
    [
        ("if (n > 1) __pipeline_wait_prior(0);", "undecided"),
        ("if (n > 1) __pipeline_wait_prior(0); else __pipeline_wait_prior(0);", ""),
    ],
)
def test_a_wait_that_may_be_skipped_leaves_a_copy_undecided(wait, expected):
    assert cuda(f"__pipeline_memcpy_async(&s[t], &g[i], 4); __pipeline_commit(); {wait} v = s[t];") == expected
