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
      if (x >= w || y >= h) { s[l] = 0; return; } \\
      s[l] = g[y * w + x]; \\
      g[y * w + x] = s[0]; }
    SUM(k)"""
    assert outcome(source, "k.cl").startswith("local-race")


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


@pytest.mark.parametrize(("wait", "expected"), [("", "local-race?"), (BARRIER, "")])
def test_one_work_item_may_collect_all_the_bins(wait, expected):
    start = HISTOGRAM[: HISTOGRAM.index("  out[")] % (BARRIER, wait)
    collects = "if (l == 0) for (int b = 0; b < 256; b++) out[256 * get_group_id(0) + b] = atomic_load(&bins[b]);"
    assert outcome(f"{start} {collects} }}", "k.cl") == expected


@pytest.mark.parametrize(
    ("wait", "expected"),
    [
        ("if (n > 1) __pipeline_wait_prior(0);", "undecided"),
        ("if (n > 1) __pipeline_wait_prior(0); else __pipeline_wait_prior(0);", ""),
    ],
)
def test_a_wait_that_may_be_skipped_leaves_a_copy_undecided(wait, expected):
    assert cuda(f"__pipeline_memcpy_async(&s[t], &g[i], 4); __pipeline_commit(); {wait} v = s[t];") == expected


def test_two_stores_of_one_element_of_the_input_do_not_race():
    source = """__global__ void k(float *g, const int *start, int n) {
      __shared__ float s[33][33];
      int t = threadIdx.x, x = start[0], y = start[1];
      if (t <= 32) s[t][0] = x + t < n && y < n ? g[(x + t) * 99 + y] : 0;
      else if (t >= 64 && t <= 96) s[0][t - 64] = x < n && y + t - 64 < n ? g[x * 99 + y + t - 64] : 0;
    }
    void run(float *g, int *start, int n) { k<<<4, 128>>>(g, start, n); }"""
    assert "local-race" not in outcome(source)


def test_padding_leaves_the_elements_of_an_array_different():
    fill = "if (i < n) s[t] = v; else s[t] = 0; __syncthreads();"
    largest = "for (int o = 64; o > 16; o /= 2) if (t < o && s[t] < s[t + o]) s[t] = s[t + o];"
    assert cuda(f"{fill} {largest}") == "local-race"


def test_a_texel_is_data_of_the_work_item():
    count = "atomicAdd(&s[tex2D<unsigned char>(texture, t, 0)], 1);"
    assert cuda(f"s[t] = s[t + 128] = 0; {count}") == "local-race?"


def test_a_test_of_a_mask_that_the_whole_group_passes_needs_no_model():
    body = "if (((int *)g)[-1] & 1 << j / n) { s[t] = v; v = s[t ^ 64]; __syncthreads(); }"
    assert cuda(f"for (int j = 0; j < n * n / 3; j++) {body}") == "local-race"


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("v = conversion::to<float>(v);", "local-race"),
        ("v = Traits<float>::widen(v);", "local-race"),
        ("using real = at::opmath_type<half>; v = real(n);", "local-race"),
        ("v += lib::Limits<float>::lowest();", "local-race"),
        ("v = blockReduceSum(v);", "undecided"),
        ("v = utils::block_all_reduce(v);", "undecided"),
        ("utils::step(v);", "undecided"),
    ],
)
def test_an_unknown_function_of_numbers_hides_a_barrier_only_if_its_name_says_so(call, expected):
    assert cuda(f"s[t] = v; {call} v += s[t ^ 64];") == expected


@BOTH
@pytest.mark.parametrize(
    "statement",
    [
        "for (float each : s) v += each;",
        "if (t < 32) thrust::swap(s[t], s[127 - t]);",
        "auto at = [&](auto k) { return s[t ^ k * 32]; }; v = at(std::integral_constant<int, 2>{});",
    ],
)
def test_the_idioms_of_cxx_make_exact_accesses(statement, between, expected):
    assert cuda(f"s[t] = v; {between} {statement}", shared="__shared__ float s[128];") == expected


@pytest.mark.parametrize(
    ("shared", "statements"),
    [
        ("__shared__ lib::Array<float, 128> s;", "s[t] = v; for (float each : s) v += each;"),
        ("__shared__ int s;", "cuda::atomic_ref<int> count(s); count++; v = s;"),
    ],
)
def test_an_object_of_a_library_that_leads_to_shared_memory_leaves_it_undecided(shared, statements):
    assert cuda(statements, shared=shared) == "undecided"


@pytest.mark.parametrize(
    ("macro", "statement", "expected"),
    [
        ("WAIT_FOR_ALL", "for (int j = 0; j < 2; j++)", "undecided"),
        ("BLOCK_SYNC()", "", "undecided"),
        ("NEXT_PHASE", "if (n)", "undecided"),
        ("LIB_UNROLL", "for (int j = 0; j < 2; j++)", "local-race"),
        ("LIB_UNROLL(2)", "for (int j = 0; j < 2; j++)", "local-race"),
    ],
)
def test_an_undefined_macro_without_a_semicolon_may_be_a_barrier(macro, statement, expected):
    assert cuda(f"s[t] = v;\n{macro}\n{statement} v += s[t ^ 64];") == expected
