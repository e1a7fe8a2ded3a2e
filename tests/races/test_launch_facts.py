"""What the host's code and memory tell the search about a launch."""

import pytest

import asspace
from asspace.analysis import budget
from races.outcomes import cuda, outcome

BROADCAST = """__global__ void k(float *g) {
  __shared__ float s;
  if (threadIdx.x == 0) s = g[0];
  %s
  g[1 + threadIdx.x] = s;
}
void run(float *g, int n) { %s }"""


@pytest.mark.parametrize(
    "host",
    [
        "if (n > 64) return; k<<<1, (n + 31) / 32 * 32>>>(g);",
        "if (n == 768 || n == 1024) k<<<1, n / 2>>>(g);",
        "k<<<1, n > 1024 ? 1024 : 512>>>(g);",
    ],
)
@pytest.mark.parametrize(("between", "expected"), [("", "local-race"), ("__syncthreads();", "")])
def test_the_group_is_one_that_the_host_can_compute(host, between, expected):
    assert outcome(BROADCAST % (between, host)) == expected


@pytest.mark.parametrize(("between", "expected"), [("", "local-race?"), ("__syncthreads();", "")])
def test_the_values_in_an_index_fit_the_group_that_the_host_computes_from_them(between, expected):
    source = f"""__global__ void k(float *g, int width, int rows) {{
      __shared__ float s[1024];
      int row = width / rows, i = threadIdx.y * row + threadIdx.x;
      s[i] = g[i]; {between} g[i] = s[threadIdx.x];
    }}
    void run(float *g, int width, int rows) {{ k<<<1, dim3(width / rows, rows)>>>(g, width, rows); }}"""
    assert outcome(source) == expected


@pytest.mark.parametrize(
    ("check", "expected"),
    [
        ("", "out-of-bounds?"),
        ('TORCH_CHECK(n <= 64, "too wide");', ""),
        ("CHECK_LE(n, 64);", ""),
        ("do { if (!(n <= 64)) { puts(name); std::abort(); } } while (0);", ""),
        ("do { if (n > 64) break; } while (0);", "out-of-bounds?"),
        ("CHECK_FALSE(n <= 64);", "out-of-bounds?"),
    ],
)
def test_a_check_of_the_host_bounds_the_launch(check, expected):
    source = f"""__global__ void k(float *g) {{
      __shared__ float s[64];
      s[threadIdx.x] = g[threadIdx.x]; __syncthreads(); g[threadIdx.x] = s[0];
    }}
    void run(float *g, int n) {{ {check} k<<<1, min(n, 1024)>>>(g); }}"""
    assert outcome(source) == expected


@pytest.mark.parametrize(
    ("host", "expected"),
    [("p.shift = 0;", ""), ("p.shift = 32;", "local-race"), ("p.shift = 0; p.widen();", "undecided")],
)
def test_the_members_of_a_struct_argument_are_the_hosts(host, expected):
    source = f"""struct Params {{ float *g; int shift; void widen(); }};
    __global__ void k(Params p) {{
      __shared__ float s[256];
      s[threadIdx.x] = p.g[threadIdx.x]; p.g[threadIdx.x] = s[(threadIdx.x + p.shift) % 128];
    }}
    void run(float *g) {{ Params p; p.g = g; {host} k<<<1, 128>>>(p); }}"""
    assert outcome(source) == expected


@pytest.mark.parametrize(("between", "expected"), [("", "local-race"), ("group_barrier(it.get_group());", "")])
def test_a_range_of_unknown_size_has_several_work_items(between, expected):
    source = f"""#include <sycl/sycl.hpp>
    void run(sycl::queue &q, float *g, size_t n) {{
      q.submit([&](sycl::handler &h) {{
        sycl::local_accessor<float> s(n, h);
        h.parallel_for(sycl::nd_range<1>(n, n), [=](sycl::nd_item<1> it) {{
          auto l = it.get_local_linear_id();
          s[l] = g[l]; {between} g[l] = s[0];
        }});
      }});
    }}"""
    assert outcome(source, "k.cpp") == expected


@pytest.mark.parametrize(("between", "expected"), [("", "local-race?"), ("__syncthreads();", "")])
def test_an_undefined_macro_may_name_the_size_of_a_warp(between, expected):
    store = "if (t % C10_WARP_SIZE == 0) s[t / C10_WARP_SIZE] = v;"
    assert cuda(f"{store} {between} v = s[t % C10_WARP_SIZE];") == expected


HALO = """struct Params { int radius; };
__constant__ int RADIUS;
__constant__ Params settings;
__global__ void k(float *g, const Params *p) {
  extern __shared__ float s[];
  int t = threadIdx.x, r = %s;
  s[t + r] = g[t];
  float sum = 0;
  for (int i = -r; i <= r; i++) sum += s[t + r + i];
  g[t] = sum;
}"""


@pytest.mark.parametrize(("written", "name"), [("RADIUS",) * 2, ("settings.radius",) * 2, ("p->radius", "p.radius")])
def test_a_size_in_the_hosts_memory_is_tried_as_an_argument_and_can_be_stated(tmp_path, written, name):
    (race,) = asspace.check_source(HALO % written, filename="k.cu", isolated=True).diagnostics
    assert (race.rule, race.severity) == ("local-race", "warning")
    assert f"'{name}'" in race.notes[-1].message
    (tmp_path / "asspace.toml").write_text(f'[kernels.k]\nassume = ["{name} == 0"]\n')
    result = asspace.check_source(HALO % written, filename=str(tmp_path / "k.cu"))
    assert not (result.diagnostics or result.unchecked)


def test_a_guard_that_the_tried_values_switch_off_leaves_its_buffer_undecided():
    guarded = "if (t <= n % 4) s[t] = v; if (t == 0) v = s[1]; __syncthreads(); s[t + n] = v;"
    assert cuda(guarded) == "undecided"


def test_a_kernel_that_uses_no_id_may_run_in_groups_of_one():
    source = "kernel void k(global float *g, local float *s) { s[0] = g[0]; s[0] += 1; }"
    assert outcome(source, "k.cl") == "local-race?"


def test_a_quotient_of_two_arguments_is_not_taken_for_zero():
    source = """__global__ void k(float *out, const float *in, int width, int heads) {
      out[threadIdx.x % 2 * (width / heads) + threadIdx.x / 2] = in[threadIdx.x];
    }"""
    assert outcome(source) == ""


def test_the_sides_of_a_group_may_be_related():
    source = """kernel void k(global float *out, global const float *in, int height) {
      int width = get_local_size(0), x = get_group_id(1) * width + get_local_id(0);
      int y = get_group_id(0) * width + get_local_id(1) * 4;
      if (x >= height) return;
      for (int j = 0; j < 4; j++) out[(y + j) * height + x] = in[get_global_id(1) + get_global_id(0) * 4 + j];
    }"""
    assert outcome(source, "k.cl") == ""


def test_a_value_that_sizes_dynamic_memory_overruns_no_other_array():
    source = """__constant__ float weights[128];
    __global__ void k(float *g, int n) {
      extern __shared__ float s[];
      for (int j = 0; j < n; j++) g[threadIdx.x] += weights[j] * s[j];
    }
    void run(float *g, int n) { k<<<1, 64, n * sizeof(float)>>>(g, n); }"""
    assert "out-of-bounds" not in outcome(source)


@pytest.mark.parametrize(
    ("kernel", "name"),
    [("Tile{n}", "Tile"), ("[=](sycl::nd_item<1> it) { if (it.get_global_id(0) < n) it.barrier(); }", "run")],
)
def test_a_warning_names_the_table_in_which_to_state_a_fact(kernel, name):
    source = f"""#include <sycl/sycl.hpp>
    struct Tile {{ int n; void operator()(sycl::nd_item<1> it) const {{ ; }} }};
    void run(sycl::queue &q, int n, int all) {{ q.parallel_for(sycl::nd_range<1>(all, 64), {kernel}); }}"""
    if name == "Tile":
        source = source.replace("{ ; }", "{ if (it.get_global_id(0) < n) it.barrier(); }")
    (found,) = asspace.check_source(source, filename="k.cpp", isolated=True).diagnostics
    assert f"[kernels.{name}]" in found.notes[-1].message


@pytest.mark.parametrize(("later", "expected"), [("", "out-of-bounds"), ("if (n) kernel = k<128>;", "")])
def test_a_namesake_of_the_variable_that_holds_a_kernel_does_not_hide_its_launch(later, expected):
    source = f"""template <int N> __global__ void k(float *g) {{
      __shared__ float s[N];
      s[threadIdx.x] = 1; __syncthreads(); g[threadIdx.x] = s[0];
    }}
    void run(float *g, int n) {{
      if (n > 9) {{ auto kernel = k<32>; {later} kernel<<<1, 64>>>(g); }}
      else {{ auto kernel = k<64>; kernel<<<1, 64>>>(g); }}
    }}"""
    assert outcome(source).replace("undecided", "") == expected


@pytest.mark.parametrize(("wait", "expected"), [("", "local-race"), ("__syncthreads();", "")])
def test_the_components_of_a_dim3_argument_are_the_hosts(wait, expected):
    source = f"""__global__ void k(const dim3 size, const int2 *bins, const float *in, float *out) {{
      __shared__ float s[256];
      int t = threadIdx.x, j = blockIdx.x * 256 + t;
      int2 range = bins[blockIdx.y * size.y + blockIdx.x];
      if (range.x + t < range.y) s[t] = in[range.x + t];
      {wait}
      if (j < size.x) out[j] = s[0];
    }}
    void run(dim3 size, int2 *bins, float *g) {{ k<<<9, 256>>>(size, bins, g, g); }}"""
    assert outcome(source) == expected


@pytest.mark.parametrize("wait", ["", "__syncthreads();"])
def test_one_variable_may_be_two_sizes_of_the_group(wait):
    source = f"""__global__ void k(float *g, unsigned w) {{
      __shared__ float s[64];
      float sum = 0, *own = g + (blockIdx.x * w + threadIdx.y) * w + threadIdx.x;
      s[threadIdx.y * w + threadIdx.x] = *own; {wait}
      for (unsigned k = 0; k < w; k++) sum += s[threadIdx.y * w + k];
      *own = sum;
    }}
    void run(float *g, unsigned n, unsigned w) {{ k<<<n, dim3(w, w)>>>(g, w); }}"""
    assert ("local-race" in outcome(source) or "lockstep" in outcome(source)) == (not wait)


def test_asking_for_the_size_of_a_block_gives_it_no_further_dimension():
    source = """namespace cg = cooperative_groups;
    __global__ void k(float *g) {
      __shared__ float s[512];
      auto block = cg::this_thread_block();
      int t = block.thread_index().x;
      s[t] = g[blockIdx.x * block.size() + t];
      g[blockIdx.x * block.size() + t] = s[block.size() - 1 - t];
    }"""
    (found,) = asspace.check_source(source, filename="k.cu", isolated=True).diagnostics
    assert found.notes[0].message.endswith("in a group of 512")


def test_a_kernel_that_reduces_a_warp_for_each_row_has_rows_of_one_warp():
    source = """namespace cg = cooperative_groups;
    __global__ void k(const float *in, float *out, int rows) {
      auto warp = cg::tiled_partition<32>(cg::this_thread_block());
      int row = blockIdx.x * 8 + threadIdx.y;
      if (row < rows) {
        float sum = cg::reduce(warp, in[row * 32 + warp.thread_rank()], cg::plus<float>());
        if (warp.thread_rank() == 0) out[row] = sum;
      }
    }"""
    assert outcome(source) == ""


@pytest.mark.parametrize(("second", "expected"), [("SECOND_START", "undecided"), ("FIRST_START", "local-race")])
def test_sections_of_a_pool_at_unknown_constants_are_not_taken_to_overlap(second, expected):
    source = f"""__global__ void k(float *g, int n) {{
      extern __shared__ float pool[];
      float *first = pool + FIRST_START, *second = pool + {second}, sum = 0;
      first[threadIdx.x] = g[threadIdx.x];
      for (int i = 0; i < n; i++) sum += second[i];
      g[threadIdx.x] = sum;
    }}
    void run(float *g, int n, int bytes) {{ k<<<1, 128, bytes>>>(g, n); }}"""
    assert outcome(source).rstrip("?") == expected


@pytest.mark.parametrize(("steps", "expected"), [(30_000, ""), (150, "lockstep-assumption?")])
def test_a_templates_warning_stands_only_if_the_search_of_its_instance_was_cut_short(monkeypatch, steps, expected):
    monkeypatch.setattr(budget, "WALK_STEPS", steps)
    rounds = "s[t] = g[i]; __syncthreads(); g[i] = s[0]; __syncthreads();" * 100
    source = f"""template <bool SWAPS> __global__ void k(float *g, int n) {{
      __shared__ float s[128];
      int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
      if constexpr (SWAPS) {{ s[t] = g[i]; g[i] = s[t ^ 1]; __syncthreads(); }}
      if (n) {{ {rounds} }}
    }}
    void run(float *g, int n) {{ k<false><<<4, 128>>>(g, n); }}"""
    assert outcome(source) == expected
